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
    bot.command("stock", (context) => context.reply("the host's stock"));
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

test("the host keeps shipped, disabled and unlisted names, and its other users hear nothing from us", async (context) => {
  const own = ["ship", "stock", "paused"].map((name) => workflow(name, [counted("ours")]));
  const stage = await openStage(hosted, context, Object.assign({}, ...own));
  await stage.ask("/wf disable paused", "paused", stage.root);
  await expect.poll(() => stage.driver.commands().map(({ command }) => command)).toEqual(["weather", "wf", "ship"]);
  for (const text of ["/report bees", "/checkup", "/paused"]) await stage.ask(text, `host got ${text}`);
  await stage.ask("/stock", "the host's stock");
  for (const text of ["/ship", "/wf list"]) await stage.ask(text, `host got ${text}`, stage.eve);
  expect(stage.driver.messages(stage.eve.address)).toHaveLength(2);
  expect(await stage.runIds()).toEqual([]);
});

test("app.run reports where it is told to, as the person named, and otherwise puts its gate to the admins", async (context) => {
  const restricted = workflow("theirs", [counted("finish")], { allow: ["telegram:1"] });
  const stage = await openStage(hosted, context, {
    ...workflow("ship", [gate("review"), counted("finish")]),
    ...restricted,
  });
  const { app, driver, root, bob } = stage;
  const cardIn = (where) => until(() => driver.messages(where).find(({ buttons }) => buttons.length > 1), "a card");
  const group = driver.group();
  await app.run("ship", {}, { conversation: group, user: { id: bob.address, name: "Bob" } });
  await driver.press(bob, await cardIn(group), "Approve");
  await until(() => driver.messages(group).some(({ text }) => text.includes("finish 1")), "the result");
  expect(driver.messages(root.address)).toEqual([]);

  await app.run("ship");
  expect((await cardIn(root.address)).text).toContain("ship-0002");
  await expect(app.run("theirs", {}, { user: bob.address })).rejects.toMatchObject({
    refusal: { refused: "not-allowed" },
  });
  await expect(app.run("ship", {}, { conversation: 1234 })).rejects.toThrow("PLATFORM:ID");
});
