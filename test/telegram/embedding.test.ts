import { Bot } from "grammy";
import { expect, test } from "vitest";
import { telegram } from "../../adapters/telegram/index.js";
import { keep, PASTE } from "../chat/contract/messages.js";
import { counted, gate, openStage } from "../chat/stage.js";
import { workflow } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { startTelegramServer } from "../support/telegram-server.js";

const hosted = {
  open: () => startTelegramServer(),
  async connect(app, { token, apiRoot }) {
    const bot = new Bot(token, { client: { apiRoot } });
    bot.use(telegram(app, bot));
    bot.on("message:text", (context) => context.reply(`host got ${context.message.text}`));
    await bot.api.setMyCommands([{ command: "weather", description: "The host's own" }]);
    const polling = bot.start();
    return { close: () => bot.stop().then(() => polling) };
  },
};

test("as middleware it runs workflows, passes on the rest, and keeps the host's commands", async (context) => {
  const files = { ...workflow("ship", [gate("review"), counted("finish")]), ...workflow("weather", [counted("ours")]) };
  const stage = await openStage(hosted, context, files);
  const commands = () => stage.driver.commands().map(({ command }) => command);
  await until(() => commands().includes("ship"), "our commands");
  expect(stage.driver.commands()[0]).toEqual({ command: "weather", description: "The host's own" });
  await stage.say("/ship");
  await stage.press(await stage.card(), "Approve");
  await stage.sees("finish 1");
  for (const text of ["hello", "/start", "/weather"]) await stage.ask(text, `host got ${text}`);
  await stage.ask("hi", "host got hi", stage.eve);
  expect(await stage.runIds()).toEqual(["ship-0001"]);
  expect(stage.texts()).not.toContain("host got /ship");
});

test("a host that takes updates one by one gets no piece of our paste, and all of a forward", async (context) => {
  const stage = await openStage(hosted, context, keep);
  const { driver, ann } = stage;
  driver.paste(ann, ann.address, `/keep ${PASTE}`);
  expect((await stage.reaches("keep-0001", "done")).inputs.text).toBe(PASTE);
  driver.forward(ann, ann.address, { text: "/keep this" });
  await stage.sees("host got /keep this");
  expect(stage.texts().filter((text) => text.startsWith("host got"))).toHaveLength(1);
});
