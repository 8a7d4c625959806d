import { describe, expect, test } from "vitest";
import { checkTelegram } from "../../adapters/telegram/check.js";
import { startTelegram } from "../../adapters/telegram/start.js";
import { companion } from "../chat/contract/sessions.js";
import { counted, gate, openStage, script } from "../chat/stage.js";
import { workflow } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { startTelegramServer } from "../support/telegram-server.js";
import { telegramAdapter as telegram } from "./adapter.js";

const once = workflow("once-more", [counted("work")], { concurrency: "queue", description: "Does it again" });
const lister = workflow("files", [script("list", "grep -r '' uploads | sort")]);
const text = (name) => ({ name, bytes: Buffer.from(`in ${name}`) });
const methodsOf = ({ calls }) => calls.map(({ method }) => method);
const hears = (stage, words) =>
  until(() => stage.logged.find((line) => line.includes(words)), `the log to say ${words}`);
const confirmed = ({ updates }) =>
  until(() => updates.isPolled() && updates.unconfirmed().length === 0, "a confirmation");

describe.concurrent("Telegram", () => {
  test("at its real pace, a burst in one chat and across many breaks no flood limit", async (context) => {
    const paced = { open: () => startTelegramServer({ floodLimits: true }), connect: (app) => startTelegram(app) };
    const stage = await openStage(paced, context, once);
    const groups = Array.from({ length: 40 }, () => stage.driver.group());
    for (let count = 0; count < 3; count++) await stage.say("/once_more");
    for (const group of groups) await stage.say("/wf gates", stage.bob, group);
    await stage.sees("work 3");
    for (const group of groups) await stage.sees("No gate", group);
    expect(stage.driver.writes.filter(({ status }) => status !== 200)).toEqual([]);
  });

  test("after an idle week, an update with a lower id still runs", async (context) => {
    const stage = await openStage(telegram, context, once);
    await stage.ask("/once_more", "work 1");
    await confirmed(stage.driver);
    await stage.restart();
    stage.driver.updates.restartIds(17);
    await stage.ask("/once_more", "work 2");
    expect(await stage.runIds()).toHaveLength(2);
  });

  test("an update that was confirmed during a slow download outlasts SIGKILL", async (context) => {
    const stage = await openStage(telegram, context, lister, { built: true });
    const { ann, bob, driver } = stage;
    driver.settings.beforeDownload = () => new Promise(() => {});
    await stage.say("/files", ann, ann.address, [text("a.txt")]);
    await confirmed(driver);
    await stage.ask("/wf gates", "No gate", bob);
    driver.settings.beforeDownload = async () => {};
    await stage.restart();
    await stage.sees("uploads/a.txt:in a.txt");
    expect(await stage.runIds()).toEqual(["files-0001"]);
  });

  test("a press does not wait for a download in the same chat", async (context) => {
    const stage = await openStage(telegram, context, { ...lister, ...workflow("ship", [gate("review")]) });
    const { ann, driver } = stage;
    await stage.say("/ship");
    const card = await stage.card();
    const approved = stage.reaches("ship-0001", "done");
    driver.settings.beforeDownload = () => approved;
    await stage.say("/files", ann, ann.address, [text("a.txt")]);
    await stage.press(card, "Approve");
    expect((await stage.sees("in a.txt")).text).toContain("files-0001 · done");
  });

  test.for([true, false])(
    "gates, bindings and notify follow a group's upgrade (announced: %s)",
    async (announced, context) => {
      let group = "";
      const { files, options } = companion();
      const stage = await openStage(
        telegram,
        context,
        ({ driver }) => {
          driver.settings.privacy = false;
          group = driver.group();
          const tick = workflow("tick", [counted("tick")], { notify: group, triggers: [{ event: "tick" }] });
          return { ...files, ...tick, ...workflow("ship", [gate("review"), counted("finish")]) };
        },
        options,
      );
      const { ann, driver } = stage;
      await stage.ask("/wf bind pal", "now goes to pal", ann, group);
      await stage.ask("hello", "answer 1", ann, group);
      await stage.say("/ship", ann, group);
      await stage.card("", group);
      await stage.delivered();

      const upgraded = driver.migrate(ann, group, { announced });
      await stage.app.emit("tick");
      await stage.sees("tick 1", upgraded);
      const card = await stage.card("", upgraded);
      await stage.restart();
      await stage.press(card, "Approve");
      await stage.sees("finish 1", upgraded);
      await stage.app.emit("tick");
      await stage.sees("tick 2", upgraded);
      expect(await stage.ask("again", "answer 2", ann, upgraded)).toBe("answer 2 remembers 1");
      const turns = await stage.app.store.runs({ workflow: "pal", limit: 2 });
      expect(turns[0].run.workspace).toBe(turns[1].run.workspace);
      await stage.ask("/ship", "ship-0002", ann, upgraded);
      const ships = await stage.app.store.runs({ workflow: "ship", limit: 2 });
      expect(ships[0].run.workspace).toBe(ships[1].run.workspace);
    },
  );

  test("120 workflows get a smaller valid menu and a warning, and all still start", async (context) => {
    const many = Array.from({ length: 120 }, (_, number) =>
      workflow(`job-${number}`, [script("a", `echo ran ${number}`)], { description: "A long description. ".repeat(9) }),
    );
    const prepare = ({ settings }) => (settings.menuBytes = 3000);
    const stage = await openStage(telegram, context, Object.assign({}, ...many), { prepare });
    await hears(stage, "menu has room for");
    expect(stage.driver.commands().map(({ command }) => command)).toEqual(expect.arrayContaining(["wf", "job_0"]));
    expect(methodsOf(stage.driver)).not.toContain("deleteMyCommands");
    await stage.ask("/wf run job-99", "ran 99");
    await stage.ask("/wf list", "job-99");
  });

  test("the menu follows the files", async (context) => {
    const stage = await openStage(telegram, context);
    stage.write(once);
    const entry = await until(
      () => stage.driver.commands().find(({ command }) => command === "once_more"),
      "a command",
    );
    expect(entry.description).toBe("Does it again");
  });

  test("/start pairs and greets, and in private anything else gets a hint", async (context) => {
    const stage = await openStage(telegram, context, once, { config: { admins: [] } });
    await stage.ask(`/start ${await stage.app.chat.pairingCode()}`, "Paired", stage.root);
    await stage.ask("/start", "Hello, Root", stage.root);
    await stage.ask("hello", "That starts nothing");
    await stage.ask("/once_mor", "Did you mean /wf run once-more?");
    const refusals = [await stage.ask("/once_more", /./, stage.eve), await stage.ask("/nothing", /./, stage.eve)];
    expect(refusals[0]).toBe(refusals[1]);
  });

  test("bots, a channel's posts, other bots' commands and chatter are ignored", async (context) => {
    const stage = await openStage(telegram, context, once, { prepare: ({ settings }) => (settings.privacy = false) });
    const { ann, driver } = stage;
    const group = driver.group();
    const command = `/once_more@${driver.me.username}`;
    driver.post(ann, group, { text: command, from: { id: Number(ann.id), is_bot: true, first_name: "Bot" } });
    driver.post(ann, group, { text: command, sender_chat: { id: -1, type: "channel" }, is_automatic_forward: true });
    for (const text of ["/once_more@other_bot", "/weather", "hello"]) driver.post(ann, group, { text });
    await stage.ask("/wf gates", "No gate", ann, group);
    expect([stage.texts(group).length, await stage.runIds()]).toEqual([1, []]);
  });

  test("an anonymous admin's command starts nothing, and is told why", async (context) => {
    const stage = await openStage(telegram, context, once);
    const { ann, driver } = stage;
    const group = driver.group();
    driver.post(ann, group, { text: `/once_more@${driver.me.username}`, sender_chat: { id: -1, type: "group" } });
    await stage.sees("under your own name", group);
    expect(await stage.runIds()).toEqual([]);
  });

  test("under privacy mode, bind says what the bot hears, replies reach the session, and it types", async (context) => {
    const { files, options } = companion(() =>
      until(() => methodsOf(stage.driver).includes("sendChatAction"), "typing"),
    );
    const stage = await openStage(telegram, context, files, options);
    const { ann, driver } = stage;
    const topic = driver.thread();
    await stage.ask("/wf bind pal", "only replies", ann, topic);
    driver.post(ann, topic, { text: "hello", reply_to_message: { message_id: 8, from: driver.me } });
    await stage.sees("answer 1", topic);
    await stage.restart();
    expect(await hears(stage, "privacy mode")).toContain("/setprivacy");
  });

  test("an album is one command with all its files, and one too big for a bot is named", async (context) => {
    const stage = await openStage(telegram, context, lister);
    const { ann } = stage;
    await stage.say("/files", ann, ann.address, [text("a.txt"), text("../b.txt")]);
    await stage.sees("uploads/a.txt:in a.txt\nuploads/b.txt:in ../b.txt");
    await stage.say("/files", ann, ann.address, [{ name: "big.bin", bytes: Buffer.alloc(21 * 2 ** 20) }]);
    await stage.sees(/"big.bin" could not be downloaded.*20 MB/);
    expect(await stage.runIds()).toEqual(["files-0001"]);
  });

  test("a missing file is asked for, and a reply brings it", async (context) => {
    const inputs = [{ name: "doc", type: "file", required: true }];
    const stage = await openStage(
      telegram,
      context,
      workflow("read", [script("cat", 'cat "$WF_INPUT_DOC"')], { inputs }),
    );
    const { ann, driver } = stage;
    await stage.say("/read");
    const { id } = await stage.sees("with a file");
    await stage.ask("here it comes", "reply to its message");
    driver.post(ann, ann.address, {
      ...driver.media(text("a.txt")),
      reply_to_message: { message_id: id, from: driver.me },
    });
    expect((await stage.sees("in a.txt")).text).toContain("read-0001 · done");
  });

  test("refused markup is sent again as plain text, and a late toast does not undo a decision", async (context) => {
    const stage = await openStage(telegram, context, workflow("ship", [gate("review"), counted("finish")]));
    stage.driver.inject({ kind: "error", status: 400, containing: "Ship it?" });
    stage.driver.settings.answerWithinMs = -1;
    await stage.say("/ship");
    await stage.press(await stage.card(), "Approve");
    await stage.sees("finish 1");
    expect(methodsOf(stage.driver)).not.toContain("sendRichMessage");
  });

  test("a bad token, a webhook and an outage are each named, never with the token, and outlived", async (context) => {
    const stage = await openStage(telegram, context, once);
    const { ann, driver } = stage;
    const settings = driver.config([ann]).telegram;
    await driver.outage();
    await hears(stage, "cannot be reached");
    await driver.restore();
    stage.write({ "cuegate.yaml": { telegram: { ...settings, token: "1:wrong-token-for-tests" } } });
    await hears(stage, "refused the bot token");
    stage.write({ "cuegate.yaml": { telegram: settings } });
    await stage.ask("/once_more", "work 1");
    driver.settings.webhook = "https://example.com/hook";
    await stage.ask("/wf gates", "No gate");
    await hears(stage, "has a webhook");
    expect((await checkTelegram(settings, {})).map(({ level }) => level)).toEqual(["ok", "error", "warning"]);
    expect(methodsOf(driver)).not.toContain("deleteWebhook");
    expect(stage.logged.join()).not.toMatch(/loopback-only-token|wrong-token/);
  });
});
