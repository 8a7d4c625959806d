import { installTools } from "../support/isolated.js";

/** Playwright drives only a Firefox of its own, and Puppeteer any. */
export default function install() {
  return installTools("puppeteer", { "puppeteer-core": "24.43.1" });
}
