import { describe, expect, test } from "vitest";
import { companion } from "../chat/contract/sessions.js";
import { gate, openStage, script } from "../chat/stage.js";
import { discordAdapter } from "../discord/adapter.js";
import { workflow } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { telegramAdapter } from "../telegram/adapter.js";
import { discordProblems, telegramProblems } from "./api-specs-schemas.js";

const artifact = (file) => ({ observe: { label: file, from: { file }, as: "artifact" } });
const inputs = [
  { name: "topic", required: true, description: "What it is about, said at a length that no label has room for" },
  { name: "doc", type: "file" },
  { name: "tone", enum: ["dry", "warm"] },
  ...["int", "float", "bool", "list"].map((type) => ({ name: type, type })),
];
const steps = [
  script("draw", 'cp "$HOME/chart.png" .', artifact("chart.png")),
  script("count", "seq 9 > rows.csv", artifact("rows.csv")),
  gate("review", { summary: "**Bold**, `code` and a [link](https://example.com)", reviseTo: "count" }),
];

/** Makes a bot use every kind of request that it has in common with the other platform's. */
async function exercise(adapter, context) {
  const { files, options } = companion(() => until(() => JSON.stringify(stage.driver.calls).match(/typing/), "typing"));
  const picture = Buffer.from("\x89PNG\r\n\x1a\n-pixels", "latin1");
  const all = { ...files, ...workflow("post", steps, { inputs }), "chart.png": picture };
  const stage = await openStage(adapter, context, all, options);
  const { ann, driver } = stage;
  const thread = driver.thread();
  await stage.say("/wf run post", ann, thread, [{ name: "doc.txt", bytes: Buffer.from("notes") }]);
  await driver.answer(ann, thread, "tides");
  await stage.press(await stage.card("", thread), "Revise");
  await driver.answer(ann, thread, "shorter");
  const card = await stage.card("round 2", thread);
  await stage.pressAndHear(card, "Approve", "not allowed", stage.eve);
  await stage.press(card, "Approve");
  await stage.sees("Approved by Ann", thread);
  await stage.ask("/wf bind pal", "now goes to pal");
  await stage.ask("hello", "answer 1");
  await stage.delivered();
  return { stage, thread };
}

describe.concurrent("what the adapters send", () => {
  test("fits Discord's OpenAPI file", async (context) => {
    const { stage, thread } = await exercise(discordAdapter, context);
    const { ann, bob, root, driver } = stage;
    const made = (route) => until(() => driver.calls.some((call) => call.route === route), route);
    await driver.complete(ann, thread, "wf run", "workflow", "po");

    // A slow start is deferred, and its gate is decided from a direct message once the thread is archived.
    driver.settings.beforeDownload = () => until(() => slow.response, "a deferral");
    const slow = await driver.invoke(ann, thread, "post", {
      topic: "tides",
      doc: { name: "a", bytes: Buffer.from("a") },
    });
    await stage.card("post-0002", thread);
    await stage.say("/wf gates", root, thread);
    await stage.delivered();
    driver.channel(thread).archived = true;
    await stage.say("/wf gates", root);
    await stage.press(await stage.card("post-0002", root.address), "Approve", root);
    await made("PATCH /channels/{channel_id}");

    // Enough workflows for a list of several messages, and an outbox message to someone who has not written yet.
    const fields = { description: "Long. ".repeat(20) };
    for (let index = 0; index < 20; index++) stage.write(workflow(`job-${index}`, [script("a", "echo ran")], fields));
    stage.write(workflow("post", steps, { description: "Edited" }));
    await stage.app.engine.setEnabled("pal", false);
    await stage.ask("/wf list", "write-and-review");
    await stage.app.engine.post({
      outbox: [{ conversation: bob.address, notice: { kind: "reply", message: { spans: [{ text: "hi" }] } } }],
    });
    await stage.sees("hi", bob.address);
    await made("PATCH /applications/{application_id}/commands/{command_id}");

    expect(driver.calls.flatMap(discordProblems)).toEqual([]);
    expect(new Set(driver.calls.map(({ route }) => route))).toEqual(
      new Set(driver.routes.filter((route) => !/^PUT|^GET \/(users|channels)/.test(route))),
    );
  });

  test("fits the list of Telegram's methods and types", async (context) => {
    const { calls } = (await exercise(telegramAdapter, context)).stage.driver;
    expect(calls.flatMap(telegramProblems)).toEqual([]);
    const methods = "getMe getUpdates getFile setMyCommands sendMessage sendPhoto sendDocument sendChatAction";
    expect(calls.map(({ method }) => method)).toEqual(
      expect.arrayContaining([...methods.split(" "), "editMessageText", "answerCallbackQuery"]),
    );
  });
});

describe("the check itself", () => {
  const send = "POST /channels/{channel_id}/messages";

  test.each([
    { route: "POST /channels/{channel_id}/shout" },
    { route: send, body: { content: "a", nonce: "n".repeat(26) } },
    { route: send, body: { content: "a", alowed_mentions: {} } },
    {
      route: send,
      body: { components: [{ type: 1, components: [{ type: 2, style: 1, custom_id: "c".repeat(101) }] }] },
    },
  ])("refuses Discord request %#", (call) => expect(discordProblems(call)).toHaveLength(1));

  test.each([
    { method: "sendShout", parameters: {} },
    { method: "sendMessage", parameters: { chat_id: 1 } },
    { method: "sendMessage", parameters: { chat_id: 1, text: "a", parsemode: "HTML" } },
    {
      method: "sendMessage",
      parameters: { chat_id: 1, text: "a", reply_markup: { inline_keyboard: [{ text: "a" }] } },
    },
  ])("refuses Telegram request %#", (call) => expect(telegramProblems(call)).toHaveLength(1));
});
