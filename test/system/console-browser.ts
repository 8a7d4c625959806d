import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { clientOf } from "../http/server.js";
import { cuegate } from "../support/command.js";
import { makeHome } from "../support/home.js";
import { assertIsolated } from "../support/isolated.js";
import { chromiumOptions } from "./console-launch.js";

let browser: Browser;
beforeAll(async () => {
  assertIsolated();
  browser = await chromium.launch(chromiumOptions());
});
afterAll(() => browser?.close());

export async function startBot(home) {
  const bot = cuegate(home, ["start"]);
  await expect.poll(bot.output).toMatch(/http:\S+sign-in\/\S+\s/);
  return { bot, link: /http:\S+sign-in\/\S+/.exec(bot.output())[0] };
}

/** A page in a browser profile of its own. The test fails if the page throws. */
export async function newPage(options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, locale: "en-GB", ...options });
  context.setDefaultTimeout(30_000);
  const page = await context.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  onTestFinished(async () => {
    await context.close();
    expect(errors).toEqual([]);
  });
  return page;
}

/** The built command on a scratch home, and a browser that has followed its sign-in link. */
export async function openConsole(files = {}, { config = {}, ...pageOptions } = {}) {
  const home = makeHome({ "cuegate.yaml": { http: { port: 0 }, ...config }, ...files });
  const { bot, link } = await startBot(home);
  const url = new URL(link).origin;
  const token = readFileSync(join(home, "http-token"), "utf8").trim();
  const page = await newPage(pageOptions);
  const requests = [];
  const violations = [];
  page.on("request", (request) => requests.push(request.url()));
  page.on(
    "console",
    (message) => /Content Security Policy|Trusted/.test(message.text()) && violations.push(message.text()),
  );
  await page.goto(link);
  await page.waitForURL(`${url}/#/`);
  const button = (name) => page.getByRole("button", { name, exact: true });
  return {
    ...{ home, bot, link, url, token, page, requests, violations, button },
    api: clientOf(url, token),
    context: (place) => page.goto(`${url}/#${place}`),
    sees: (text, within = page) => within.getByText(text).filter({ visible: true }).first().waitFor(),
    confirm: (name) => page.getByRole("dialog").getByRole("button", { name, exact: true }).click(),
    tab: (name) => page.locator(".tabs").getByRole("link", { name }).click(),
    /** Waits for the status beside the page's title. */
    reaches: (status) => page.locator(".page-head").getByText(status, { exact: true }).waitFor(),
  };
}
