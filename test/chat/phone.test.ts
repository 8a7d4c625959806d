import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseMarkdown } from "../../src/chat/markdown/parse.js";
import { plain } from "../../src/chat/markdown/write.js";
import { withDataAsLists } from "../../src/chat/present/data-list.js";
import { wordsFor } from "../../src/chat/words/words.js";
import { fillInCard } from "../support/answering.js";
import { workflow } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { telegramAdapter } from "../telegram/adapter.js";
import { gate, held, openStage, script } from "./stage.js";

const open = (context, files, options?) => openStage(telegramAdapter, context, files, options);

describe("data", () => {
  const shown = (...parts) => plain(parseMarkdown(withDataAsLists(parts, wordsFor({ language: "en" }))));
  const exact = (text) => ({ text, exact: true });

  test("is a list, with its digits and marks as they were", () => {
    const json = '{"due_date": "3 May", "amount": 12.50, "paid": false, "run": "rm *.a *.b", "lines": [{"n": 1}, "x"]}';
    expect(shown(exact(json))).toBe(
      "• Due date: 3 May\n• Amount: 12.50\n• Paid: No\n• Run: rm *.a *.b\n• Lines:\n   ◦ #1\n      ◦ N: 1\n   ◦ x",
    );
  });

  test.each(['{"a": 1, "a": 2}', "[]", "[1, 2", '{"a": {"b": {"c": {"d": 1}}}}'])("%s stays as it is", (json) => {
    expect(shown(exact(json))).toBe(json);
  });

  test("stays JSON in an author's fence", () => {
    expect(shown({ text: "```\n", exact: false }, exact('{"a": 1}'), { text: "\n```", exact: false })).toBe('{"a": 1}');
  });
});

test("a table is a grid only while it fits a phone's 40 columns", () => {
  const shown = (width) => plain(parseMarkdown(`| A | B |\n|---|---|\n| x | ${"y".repeat(width - 3)} |`));
  expect(shown(40)).toContain(`x  ${"y".repeat(37)}`);
  expect(shown(41)).toBe(`A: x\n   B: ${"y".repeat(38)}`);
});

describe.concurrent("on a phone", () => {
  const frames = (count) => '  File "/srv/jobs/refunds/parse.py", line 3, in amount\n'.repeat(count);
  const failing = (id, text) => script(id, "cat >&2; exit 1", { stdin: text });

  test("a failed script's line names its cause, wherever in the output that is", async (context) => {
    const outputs = {
      python: `Traceback (most recent call last):\n${frames(4)}ValueError: n/a is no number`,
      node: `/srv/a.js:1\nthrow new TypeError(why)\n^\n\nTypeError: no rows\n${frames(4)}\nNode.js v24.16.0`,
      shell: `${"copying a file\n".repeat(20)}cp: the disk is full`,
    };
    const steps = Object.entries(outputs).map(([id, text]) => failing(id, text));
    const stage = await open(context, workflow("pay", steps));
    await stage.say("/pay");
    const ending = await stage.sees("3 failures");
    const card = await stage.sees(/✗ python.*✗ node.*✗ shell/s);
    for (const cause of ["ValueError: n/a is no number", "TypeError: no rows", "cp: the disk is full"]) {
      expect(ending.text).toContain(`: … ${cause}`);
      expect(card.text).toContain(` · … ${cause}`);
    }
  });

  test("an error that is too long for a run's last message keeps its cause", async (context) => {
    const stage = await open(context, workflow("pay", [failing("parse", `${frames(30)}ValueError: no number`)]));
    await stage.say("/pay");
    expect((await stage.sees("attached")).text).toContain("parse: … ValueError: no number");
  });

  test("a long result of an earlier step is attached, and leaves the error in the run's last text", async (context) => {
    const rows = script("rows", "seq 1000 2000", { title: "Fetch rows" });
    const stage = await open(context, workflow("pay", [rows, failing("post", "disk full")], { sequential: true }));
    await stage.say("/pay");
    const ending = await stage.sees(({ buttons }) => buttons[0]?.label.includes("Resume"));
    expect(ending.text).toMatch(/disk full\n\nLast finished step: Fetch rows\nIts result is in the attached file.$/);
    await stage.delivered();
    expect(stage.texts().join()).not.toContain("1001");
    expect(stage.messages().flatMap(({ files }) => files)).toMatchObject([{ name: "pay-0001-result.txt" }]);
  });

  test("a brief earlier result is named as such, and a last step's is the answer", async (context) => {
    const [bad, good] = [failing("post", "disk full"), script("rows", "echo 12 rows")];
    const stage = await open(context, { ...workflow("early", [good, bad]), ...workflow("late", [bad, good]) });
    await stage.say("/early");
    await stage.sees(/disk full\s+Last finished step: rows\s+12 rows/);
    await stage.say("/late");
    await stage.sees(/late-0001.*disk full\s+12 rows/s);
  });

  test("feedback is answered by the card and a typing indicator, and a typed revision by a line", async (context) => {
    const draft = script("draft", "if [ -e seen ]; then until [ -e go ]; do sleep 0.02; done; fi; touch seen");
    const stage = await open(context, workflow("ship", [draft, gate("review", { reviseTo: "draft" })]));
    const verdicts = () => stage.texts().filter((text) => text.includes("Sent back for changes by Ann"));
    await stage.say("/ship");
    await stage.press(await stage.card(), "Revise");
    await stage.driver.answer(stage.ann, stage.ann.address, "shorter");
    await stage.sees(/Sent back for changes by Ann\nshorter/);
    await until(() => stage.driver.calls.some(({ method }) => method === "sendChatAction"), "a typing indicator");
    writeFileSync(join((await stage.app.store.header("ship-0001")).run.workspace, "go"), "");
    await stage.card("round 2");
    expect(verdicts()).toHaveLength(1);
    await stage.say("/wf revise ship-0001 longer");
    await stage.card("round 3");
    expect(verdicts()).toHaveLength(3);
  });

  test("a question in a group has one pencil, which mentions the person asked", async (context) => {
    const stage = await open(
      context,
      workflow("ship", [script("draft", "true"), gate("review", { reviseTo: "draft" })]),
    );
    const group = stage.driver.group();
    await stage.say("/ship", stage.ann, group);
    await stage.press(await stage.card(undefined, group), "Revise");
    const { text, mentions } = await stage.sees("What should change?", group);
    expect([text.split("\n")[0], mentions.length]).toEqual(["✏️ Ship it?", 1]);
  });

  test("cards use titles and names, and a result leads with its content", async (context) => {
    const each = { id: "each", kind: "map", title: "Check them", over: ["a"], do: [gate("ok", { title: "Fine?" })] };
    const steps = [each, script("book", `echo '{"claim_id": 7}'`, { title: "Book it" })];
    const stage = await open(context, workflow("expense", steps, { title: "Expense claim" }));
    await stage.say("/expense");
    await stage.press(await stage.card("Fine?\nExpense claim #1 · from Ann · item 1"), "Approve");
    await stage.sees(/^• Claim id: 7\n\n✅ Expense claim #1 · done$/);
    await stage.sees("✓ Check them · 1/1\n✓ Book it");
    expect(stage.texts().join()).not.toMatch(/each|telegram:|expense-0001/);
  });

  test("a result that refers to a list is shown as one, and not read as Markdown", async (context) => {
    const steps = [script("find", `echo '{"paths": ["*a*", "_b_"]}'`, { outputs: { paths: "list" } })];
    const stage = await open(context, workflow("paths", steps, { result: "{{steps.find.paths}}" }));
    await stage.say("/paths");
    await stage.sees(/^• \*a\*\n• _b_\n\n✅ paths-0001 · done$/);
  });

  test("a run in which nothing succeeded has failed, and names its step by title", async (context) => {
    const stage = await open(context, workflow("ship", [script("s1", "exit 3", { title: "Pack it" })]));
    await stage.say("/ship");
    await stage.sees(/ship-0001 · failed\n\nPack it: /);
  });

  test("a wait shows its time or its event", async (context) => {
    const steps = [
      { id: "later", kind: "wait", until: "2099-05-03T09:00Z" },
      { id: "ci", kind: "wait", event: "ci.finished", independent: true },
    ];
    const stage = await open(context, workflow("ship", steps), { config: { timezone: "UTC" } });
    await stage.say("/ship");
    await stage.sees(/· waiting\n🕓 later · until May 3, 2099.* 09:00 UTC\n🕓 ci · waiting for ci.finished/);
  });

  test("/start is three lines and a button for each workflow that is not hidden", async (context) => {
    const files = {
      ...workflow("greet", [script("say", "echo hello $WF_INPUT_WHO")], {
        title: "Say hello",
        inputs: [{ name: "who", required: true }],
      }),
      ...workflow("inner", [script("say", "true")], { hidden: true }),
    };
    const stage = await open(context, files);
    await stage.say("/start");
    const welcome = await stage.sees("Hello, Ann");
    expect(welcome.text.split("\n")).toHaveLength(3);
    expect(JSON.stringify([welcome, await stage.ask("/list", "greet")])).not.toContain("inner");
    await stage.press(welcome, "Say hello");
    await stage.driver.answer(stage.ann, stage.ann.address, "Bob");
    await stage.sees("hello Bob");
  });

  test("a busy workspace names its holder only to those who may see it", async (context) => {
    const stage = await open(context, workflow("ship", [held("work")], { workspace: "shared" }));
    await stage.say("/ship");
    await stage.reaches("ship-0001", "running");
    expect(await stage.ask("/ship", "someone else's run", stage.bob)).not.toContain("0001");
    await stage.ask("/ship", "or cancel it");
    await stage.press(await stage.sees("or cancel it"), "Cancel ship-0001");
    await stage.reaches("ship-0001", "cancelled");
  });

  test("an admin who resumes someone else's run from a group hears the end in private", async (context) => {
    const stage = await open(context, workflow("ship", [script("work", 'ls "$HOME/released" >&2; echo shipped')]));
    await stage.say("/ship");
    await stage.reaches("ship-0001", "partial-failed");
    stage.release();
    const group = stage.driver.group();
    await stage.say("/wf resume ship-0001", stage.root, group);
    await stage.sees("shipped", stage.root.address);
    await stage.sees("shipped");
    expect(stage.texts(group).join()).not.toContain("shipped");
  });

  test("a time that cannot be read is asked for again, in Chinese too", async (context) => {
    const ask = { id: "when", kind: "ask", fields: [{ name: "time", required: true }] };
    const steps = [ask, { id: "later", kind: "wait", until: "{{steps.when.time}}" }];
    const stage = await open(context, workflow("post", steps), { config: { language: "zh" } });
    await stage.say("/post");
    stage.driver.reply(stage.ann, await stage.sees("❓"), "再说吧");
    stage.driver.reply(stage.ann, await stage.sees("“Time”需要时间"), "明天上午9点");
    await stage.sees("🕓 later · 等到");
  });

  test("a text too long for one message is offered whole, and its edit may come as a file", async (context) => {
    const steps = [script("draft", "seq 1 4000"), gate("review", { edit: ["draft"] })];
    const stage = await open(context, workflow("ship", steps));
    await stage.say("/ship");
    await fillInCard(stage.driver, stage.ann, await stage.card(), {
      Draft: { name: "a.txt", bytes: Buffer.from("1 *2*") },
    });
    expect(String((await stage.sees(({ files }) => files.length > 0)).files[0].bytes)).toMatch(/^1\n.*\n4000$/s);
    await stage.press(await stage.card("Draft: 1 *2*"), "Approve");
    expect((await stage.reaches("ship-0001", "done")).result).toBe("1 *2*");
  });

  test("a PNG is shown and also sent as it is, and a GIF is only sent as it is", async (context) => {
    const steps = [
      script("draw", "printf '\\211PNG' > a.png; printf GIF89a > b.gif"),
      gate("review", { summaryFrom: "*.*" }),
    ];
    const stage = await open(context, workflow("ship", steps));
    await stage.say("/ship");
    await stage.card();
    const sent = stage.messages().flatMap(({ files }) => files.map(({ name, image }) => `${name} ${image}`));
    expect(sent).toEqual(["a.png true", "a.png false", "b.gif false"]);
  });
});
