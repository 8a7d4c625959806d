// The platforms have names that only the proxy knows.
import { expect, test } from "vitest";
import { checkDiscord } from "../../adapters/discord/check.js";
import { checkSlack } from "../../adapters/slack/check.js";
import { checkTelegram } from "../../adapters/telegram/check.js";
import { openStage, script } from "../chat/stage.js";
import { discordAdapter } from "../discord/adapter.js";
import { slackAdapter } from "../slack/adapter.js";
import { workflow } from "../support/app.js";
import { telegramAdapter } from "../telegram/adapter.js";
import { closedPort, httpProxy } from "./proxy-server.js";

const show = workflow("show", [script("a", 'cat "$WF_INPUT_DOC"')], { inputs: [{ name: "doc", type: "file" }] });

async function behindProxy(adapter, context, prepare = () => {}) {
  const routes = {};
  const proxy = await httpProxy(routes);
  const files = ({ ann, driver }) => {
    const section = driver.config([ann])[driver.platform];
    const { port, pathname } = new URL(section.apiRoot);
    routes["api.test"] = Number(port);
    const config = { [driver.platform]: { ...section, apiRoot: `http://api.test${pathname}` } };
    return { ...show, "cuegate.yaml": config, ".env": `ALL_PROXY=${proxy.address}` };
  };
  const stage = await openStage(adapter, context, files, { prepare });
  const send = (text) =>
    stage.say("/show", stage.ann, stage.ann.address, [{ name: "a.txt", bytes: Buffer.from(text) }]);
  return { stage, send, asked: proxy.asked };
}

test("Telegram's calls and downloads go through the proxy that .env names", async (context) => {
  const { stage, send, asked } = await behindProxy(telegramAdapter, context);
  await send("by proxy");
  await stage.sees("by proxy");
  expect(asked).toContainEqual(expect.stringContaining("GET http://api.test/file/"));
});

test("Discord's calls and its gateway go through the proxy, also when the session is resumed", async (context) => {
  const { stage, send, asked } = await behindProxy(discordAdapter, context, ({ settings }) => {
    settings.gatewayUrl = "ws://api.test";
  });
  stage.driver.gateway.drop(4000);
  await send("by proxy");
  await stage.sees("by proxy");
  expect(stage.driver.gateway.logins.map(({ kind }) => kind)).toEqual(["identify", "resume"]);
  expect(asked.filter((line) => line === "CONNECT api.test:80")).toHaveLength(2);
});

test("Slack's calls, its socket and its files go through the proxy", async (context) => {
  const { stage, send, asked } = await behindProxy(slackAdapter, context, ({ workspace }) => {
    workspace.origin = "http://api.test";
  });
  await send("by proxy");
  await stage.sees("by proxy");
  expect(asked).toEqual(
    expect.arrayContaining(["CONNECT api.test:80", expect.stringContaining("GET http://api.test/files/")]),
  );
});

test.for([checkTelegram, checkDiscord, checkSlack])("a proxy that is down is named, with its fix", async (check) => {
  const env = { HTTPS_PROXY: `127.0.0.1:${await closedPort()}` };
  expect(await check({ token: "1:secret", appToken: "xapp-1", apiRoot: "https://api.test" }, env)).toEqual([
    { level: "error", message: expect.stringContaining("from HTTPS_PROXY"), fix: expect.stringContaining("unset") },
  ]);
});
