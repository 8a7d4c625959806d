import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { REVIEWED } from "../http/server.js";
import { workflow } from "../support/app.js";
import { makeHome } from "../support/home.js";
import { startBot } from "./console-browser.js";
import install from "./console-firefox.install.js";
import { onPath } from "./console-launch.js";

test("in Firefox a run is started, revised and approved, and a workflow is edited", async () => {
  const files = workflow("post", REVIEWED, { inputs: [{ name: "topic" }] });
  const home = makeHome({ "cuegate.yaml": { http: { port: 0 } }, ...files });
  const { link } = await startBot(home);
  const puppeteer = createRequire(join(await install(), "package.json"))("puppeteer-core");
  const browser = await puppeteer.launch({
    browser: "firefox",
    executablePath: onPath("firefox-esr"),
    timeout: 90_000,
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.setViewport({ width: 1280, height: 1200 });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  const press = (text) =>
    page.locator(`::-p-xpath(//button[normalize-space()="${text}" and not(@aria-disabled="true")])`).click();
  const sees = (text) => page.waitForSelector(`::-p-text(${text})`);

  await page.goto(link);
  await page.locator('[aria-label="Run post"]').click();
  await page.locator("dialog textarea").fill("otters");
  await press("Start");
  await page.waitForSelector(".graph .node");
  await press("Revise");
  await page.locator(".gate textarea").fill("warmer");
  await press("Send back");
  await sees("Draft warmer");
  await press("Approve");
  await page.waitForSelector(".page-head .pill.good");
  await sees("otters");

  await page.locator('nav a[href="#/workflows"]').click();
  await page.locator('a[title="Edit post"]').click();
  await page.waitForFunction(() => document.querySelector(".code")?.shadowRoot?.querySelector(".cm-line"));
  await page.click(".code");
  await page.keyboard.press("End");
  await page.keyboard.type(" # checked");
  await press("Save");
  await expect.poll(() => readFileSync(join(home, "workflows/post.yaml"), "utf8")).toContain("# checked");
  expect(errors).toEqual([]);
});
