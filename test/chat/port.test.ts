import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { workflow } from "../support/app.js";
import { writeFiles } from "../support/home.js";
import { openPlatform } from "./bare-platform.js";
import { gate, script } from "./stage.js";

const ship = workflow("ship", [script("draft", "echo draft"), gate("review", { reviseTo: "draft" })]);
const privately = { forms: true, notices: true };

test("a platform without edits gets a short message for a start and for a decision", async () => {
  const { say, sees, receive } = await openPlatform(ship);
  await say("/ship");
  const { buttons } = await sees("Ship it?");
  await receive({ kind: "press", action: buttons[0].action });
  expect((await sees("Approved by Ann")).buttons).toBeUndefined();
});

test("what is not ours passes on to a host", async () => {
  const { say, receive } = await openPlatform(ship);
  const reactions = ["hello", "/start", "/help", "/weather", "/start campaign", "/wfx"].map((text) => say(text));
  reactions.push(receive({ kind: "press", action: "theirs" }));
  expect((await Promise.all(reactions)).map(({ handled }) => handled)).not.toContain(true);
});

test("forms ask for five inputs at a time, and only their own person may fill them", async () => {
  const inputs = [..."abcdef"].map((name) => ({ name, required: true }));
  const { app, say, receive } = await openPlatform(workflow("six", [script("go", "true")], { inputs }));
  const fill = ({ action, fields }, more) => {
    const values = Object.fromEntries(fields.map(({ name, label }) => [name, label.toUpperCase()]));
    return receive({ kind: "form", action, values, ...privately, ...more });
  };
  const { form } = await say("/wf run six", privately);
  expect((await fill(form, { sender: { id: "irc:bob", authorised: true } })).notice).toContain("someone else");
  expect((await fill((await fill(form)).form)).notice).toBe("Started six-0001.");
  expect((await fill(form)).notice).toContain("no longer open");
  expect((await app.engine.view("six-0001")).inputs).toEqual({ a: "A", b: "B", c: "C", d: "D", e: "E", f: "F" });
});

test("two files of one name fill their own inputs", async () => {
  const inputs = ["old", "new"].map((name) => ({ name, type: "file", required: true }));
  const steps = [script("join", 'cat "$WF_INPUT_OLD" "$WF_INPUT_NEW"')];
  const { receive, sees } = await openPlatform(workflow("diff", steps, { inputs }));
  const file = (text) => ({ name: "a.txt", read: async () => Buffer.from(text) });
  await receive({ kind: "invoke", workflow: "diff", values: {}, files: { new: file("after"), old: file("before ") } });
  expect((await sees("before after")).text).toContain("done");
});

test("a message or an attachment over its limit is refused by name, unread", async () => {
  const { app, say } = await openPlatform(ship);
  const attachments = [{ name: "big.zip", size: 26 * 2 ** 20, read: () => Promise.reject(new Error("read")) }];
  expect((await say("/ship", { attachments, ...privately })).notice).toContain('"big.zip" is over the limit of 25 MiB');
  expect((await say(`/ship ${"x".repeat(2 ** 20)}`, privately)).notice).toContain("limit of 1 MiB");
  expect(await app.store.runs({ limit: 1 })).toEqual([]);
});

test("a file over the platform's limit is named with where to find it", async () => {
  const observe = { label: "Data", from: { file: "data.csv" }, as: "artifact" };
  const { say, sees } = await openPlatform(workflow("dump", [script("dump", "seq 999 > data.csv", { observe })]));
  await say("/dump");
  const { text, file } = await sees("over this chat's limit");
  expect([readFileSync(text.split("Find it at ")[1], "utf8").endsWith("999\n"), file]).toEqual([true, undefined]);
});

test("a typed decision that was sent before the card was shown does not count", async () => {
  const { app, say, sees } = await openPlatform(ship);
  const sentAt = Date.now() - 1;
  await say("/ship");
  await sees("Ship it?");
  expect((await say("/wf approve ship-0001", { sentAt, ...privately })).notice).toContain("Read its card");
  expect((await app.engine.view("ship-0001")).status).toBe("waiting");
});

test("a button's action does not reach another conversation's run", async () => {
  const { app, say, sees, receive } = await openPlatform(ship);
  await say("/ship");
  await sees("Ship it?");
  const { notice } = await receive({
    kind: "press",
    action: "cg:c:ship-0001",
    conversation: "irc:other",
    ...privately,
  });
  expect([notice, (await app.engine.view("ship-0001")).status]).toEqual([
    'There is no run called "ship-0001" in the history.',
    "waiting",
  ]);
});

test("strangers cannot fill a conversation's queue, and a token is never echoed", async () => {
  const token = "4242:loopback-only-token";
  const { app, say } = await openPlatform(ship, { env: { TELEGRAM_BOT_TOKEN: token } });
  for (let stranger = 0; stranger < 20; stranger++) await say("/wf list", { sender: { id: `irc:${stranger}` } });
  expect(await app.store.outbox({ conversation: "irc:room" })).toHaveLength(5);
  expect((await say(`/wf run ${token}`, privately)).notice).not.toContain(token);
});

test("a token that a script prints or saves does not reach chat", async () => {
  const token = "4242:loopback-only-token";
  const observe = { label: "Copy", from: { file: "copy.txt" }, as: "inline" };
  const review = gate("review", { summaryFrom: "copy.txt" });
  const steps = [script("leak", 'tee copy.txt < "$HOME/.env"', { observe }), review];
  const { say, sees, sent } = await openPlatform({ ...workflow("leak", steps), ".env": `TELEGRAM_BOT_TOKEN=${token}` });
  await say("/leak");
  expect((await sees("Ship it?")).text).toContain("TELEGRAM_BOT_TOKEN=");
  expect(sent.map(({ text, file }) => `${text} ${Buffer.from(file?.bytes ?? "")}`).join()).not.toContain(token);
});

test("a quiet workflow says that it started, and nothing more", async () => {
  const { app, say, sees } = await openPlatform(workflow("watch", [script("look", "true")], { quiet: true }));
  await say("/watch");
  await sees("only when it has something to say");
  await app.engine.follow("watch-0001");
  expect(await app.store.outbox({ conversation: "irc:room" })).toHaveLength(1);
});

test("a workflow without inputs takes text only if it reads it", async () => {
  const { say, sees } = await openPlatform({
    ...ship,
    ...workflow("echo", [script("echo", 'echo "<$WF_TRIGGER_TEXT>"')]),
  });
  expect((await say("/ship now", privately)).notice).toContain("Usage: /wf run ship");
  await say("/echo a=1 'b");
  await sees("<a=1 'b>");
});

test("autocomplete offers what the asker may use, and the menu follows files and switches", async () => {
  const theirs = workflow("shipyard", [script("a", "true")], { allow: ["irc:bob"] });
  const { app, from, say } = await openPlatform({ ...ship, ...theirs, ...workflow("airship", [script("a", "true")]) });
  await say("/ship");
  expect(await app.chat.suggest(from, "workflow", "SHIP")).toEqual(["ship", "airship"]);
  expect(await app.chat.suggest(from, "run", "")).toEqual(["ship-0001"]);
  expect(await app.chat.suggest({ ...from, conversation: "irc:other" }, "run", "")).toEqual([]);

  let menu = [];
  app.chat.watchMenu((entries) => (menu = entries.map((entry) => entry.workflow)));
  await expect.poll(() => menu).toContain("ship");
  await app.engine.setEnabled("ship", false);
  await expect.poll(() => menu).not.toContain("ship");
  writeFiles(app.config.home, workflow("fresh", [script("a", "true")]));
  await expect.poll(() => menu).toContain("fresh");
});
