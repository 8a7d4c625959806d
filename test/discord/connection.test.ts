import { describe, expect, test } from "vitest";
import { createBackOff } from "../../adapters/discord/back-off.js";
import { checkDiscord } from "../../adapters/discord/check.js";
import { counted, openStage } from "../chat/stage.js";
import { workflow } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { startDiscordServer } from "../support/discord-server.js";
import { discordAdapter } from "./adapter.js";

const once = workflow("once", [counted("work")], { concurrency: "queue" });
const logs = (stage, words) => until(() => stage.logged.some((line) => line.includes(words)), words);

describe.concurrent("the connection", () => {
  test.for([4000, undefined])(
    "after a close with code %s it resumes, and gets what it missed",
    async (code, context) => {
      const stage = await openStage(discordAdapter, context, once);
      const { ann, driver } = stage;
      driver.gateway.drop(code);
      driver.post(ann, ann.address, "/wf run once");
      await stage.sees("work 1");
      await stage.ask("/wf run once", "work 2");
      expect(driver.gateway.logins.map(({ kind }) => kind)).toEqual(["identify", "resume"]);
    },
  );

  test("a bot that starts while Discord is down connects when it is back", async (context) => {
    const stage = await openStage(discordAdapter, context, once);
    await stage.stop();
    await stage.driver.outage();
    await stage.start({ awaitReady: false });
    await logs(stage, "Discord cannot be reached");
    await stage.driver.restore();
    await stage.driver.ready();
    await stage.ask("/wf run once", "work 1");
  });

  test("a token that was reset is reported, and its successor is taken up without a restart", async (context) => {
    const files = ({ ann, driver }) => ({
      ...once,
      "cuegate.yaml": { discord: { apiRoot: driver.apiRoot, allow: [ann.id] } },
      ".env": `DISCORD_BOT_TOKEN=${driver.token}`,
    });
    const stage = await openStage(discordAdapter, context, files);
    const { driver } = stage;
    driver.settings.token = "a.new.token";
    driver.gateway.drop(4004);
    await logs(stage, "Discord refused the bot token");
    stage.write({ ".env": "DISCORD_BOT_TOKEN=a.new.token" });
    await driver.ready();
    await stage.ask("/wf run once", "work 1");
  });

  test("with no logins left today it does not log in, since that would cost the token", async (context) => {
    const stage = await openStage(discordAdapter, context);
    stage.driver.settings.loginsLeft = 0;
    await stage.stop();
    await stage.start({ awaitReady: false });
    await logs(stage, "Not enough sessions");
    expect(stage.driver.gateway.logins).toHaveLength(1);
  });

  test.for([0, 1000, 119_000, 120_000])("connections that last %i ms make under 1,000 logins a day", (lastsMs) => {
    let now = 0;
    let logins = 0;
    for (const backOff = createBackOff(() => now); now < 86_400_000; logins++) {
      backOff.connected();
      now += lastsMs;
      now += backOff.next();
    }
    expect(logins).toBeLessThan(1000);
  });
});

test("doctor checks the token, the intent, the servers and the endpoint, and opens no session", async (context) => {
  const server = await startDiscordServer();
  context.onTestFinished(server.close);
  const { discord } = server.config([]);
  const problems = async (more = {}) =>
    (await checkDiscord({ ...discord, ...more }, {})).flatMap(({ level, message }) => (level === "ok" ? [] : message));
  expect(await problems()).toEqual([]);
  server.settings.messageContent = false;
  server.settings.application = { approximate_guild_count: 0, interactions_endpoint_url: server.apiRoot };
  expect((await problems()).join()).toMatch(/Without the Message Content intent.*in no server.*web address/);
  expect(await problems({ token: "wrong" })).toEqual(["Discord refused the bot token."]);
  server.settings.application = { id: undefined };
  expect((await problems()).join()).toContain("not from Discord's API");
  await server.outage();
  expect((await problems()).join()).toMatch(/cannot be reached.*(ECONNRE|closed)/);
  expect(server.gateway.logins).toEqual([]);
});
