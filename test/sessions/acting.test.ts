import { join } from "node:path";
import { expect, test } from "vitest";
import { THE_OPERATOR } from "../../src/operations/caller.js";
import { fakeAcp } from "../agents/harness.js";
import { counted, gate, openStage, script } from "../chat/stage.js";
import { workflow } from "../support/app.js";
import { telegramAdapter } from "../telegram/adapter.js";
import { calls, obedientModel } from "./acting.js";

const parallel = { concurrency: "parallel" };
const FILES = {
  "workflows/pal.yaml": { mode: "session", description: "A secret prompt.", workflows: ["ping", "closed"] },
  ...workflow("ping", [counted("ping")], parallel),
  ...workflow("closed", [counted("closed")], { allow: ["telegram:1"] }),
  ...workflow("pay", [script("pay", 'echo "paid $WF_INPUT_TO"')], { title: "Payment", inputs: [{ name: "to" }] }),
  ...workflow("scan", [script("read", 'cat "$WF_INPUT_DOC"')], { inputs: [{ name: "doc", type: "file" }] }),
  ...workflow("tree", [script("list", "true")], { inputs: [{ name: "dir", type: "path" }] }),
  ...workflow("claim", [script("write", "echo total > sum.txt"), gate("ok", { summaryFrom: "sum.txt" })], parallel),
};

async function open(context, files = {}, config = {}) {
  const model = await obedientModel();
  const settings = { assistant: "pal", agents: { default: model.agent }, ...config };
  const stage = await openStage(
    telegramAdapter,
    context,
    { ...FILES, ...files },
    { config: settings, prepare: ({ settings }) => (settings.privacy = false) },
  );
  return Object.assign(stage, {
    model,
    turn: (list, ...who) => stage.ask(calls(...list), "Answered.", ...who),
    offer: (label, conversation) => stage.sees(({ buttons }) => buttons[0]?.label === label, conversation),
    started: async () => (await stage.runIds()).filter((id) => !id.startsWith("pal-")),
    schedules: () => stage.app.operations.as(THE_OPERATOR).schedules("all"),
  });
}

test("a listed workflow starts at once as the speaker, once, and only if they may start it", async (context) => {
  const stage = await open(context);
  const ping = ["cuegate_run", { workflow: "ping" }];
  const answer = await stage.turn([ping, ping, ["cuegate_run", { workflow: "closed" }]]);
  expect(answer).toContain("You are not among those who may use closed");
  const { trigger } = await stage.reaches("ping-0001", "done");
  expect(trigger).toMatchObject({ user: { id: stage.ann.address }, conversation: stage.ann.address });
  expect(await stage.started()).toEqual(["ping-0001"]);
});

test("any other workflow is a card that shows its inputs, and starts once, at its own person's tap", async (context) => {
  const stage = await open(context);
  const { ann, bob } = stage;
  const group = stage.driver.group();
  await stage.ask("/wf bind pal", "pal", ann, group);
  await stage.turn([["cuegate_run", { workflow: "pay", inputs: { to: "*Mal*\u202eory" } }]], ann, group);
  const card = await stage.offer("Start", group);
  expect(card.text).toContain("Payment\nto: *Mal*[U+202E]ory");
  await stage.pressAndHear(card, "Start", "offered to someone else", bob);
  expect(await stage.started()).toEqual([]);
  await stage.restart();
  await Promise.all([stage.press(card, "Start"), stage.pressAndHear(card, "Start", "done already")]);
  await stage.sees("paid *Mal*", group);
  await stage.sees(({ id, buttons }) => id === card.id && buttons.length === 0, group);
  expect(await stage.started()).toEqual(["pay-0001"]);
});

test("a value cannot pass for a second input, nor hide a character", async (context) => {
  const stage = await open(context);
  await stage.turn([["cuegate_run", { workflow: "pay", inputs: { to: "Eve\u3164\ufe0f ❤️\namount: 1" } }]]);
  const card = await stage.offer("Start");
  expect(card.text).toContain("to:\n");
  expect(card.text).toContain("Eve[U+3164][U+FE0F] ❤️\n");
});

test("a step that is asked for without its run is an error, not the list of runs", async (context) => {
  const stage = await open(context);
  expect(await stage.turn([["cuegate_status", { step: "draft" }]])).toContain("Give `run` too");
});

test("schedules, reminders and removals of what is not listed wait for a tap too", async (context) => {
  const stage = await open(context);
  const schedule = (more) => ["cuegate_schedule", { when: "daily 8:00", ...more }];
  await stage.turn([schedule({ workflow: "pay", inputs: { to: "Eve" } }), schedule({ text: "Call Eve" })]);
  expect(await stage.turn([schedule({ workflow: "ping", when: "every day" })])).toContain("At what time of day?");
  expect(await stage.schedules()).toEqual([]);
  await stage.turn([schedule({ workflow: "ping" })]);
  const [listed] = await stage.schedules();
  await stage.press(await stage.sees("to: Eve"), "Schedule");
  await stage.sees(/Scheduled: Payment · daily 8:00\nto: Eve\n\nNext .*(\n• .*08:00){3}/);
  await stage.turn([["cuegate_schedule", { remove: listed.id }]]);
  expect(await stage.schedules()).toHaveLength(2);
  await stage.pressAndHear(await stage.sees("Remove this?"), "Remove", "Removed");
  expect(await stage.schedules()).toMatchObject([{ workflow: "pay", owner: { id: stage.ann.address } }]);
});

test("it has no tool that decides, and stops an unlisted run only at a tap", async (context) => {
  const stage = await open(context);
  await stage.say("/wf run claim");
  await stage.card();
  const run = { run: "claim-0001" };
  expect(
    await stage.turn([
      ["cuegate_cancel", run],
      ["cuegate_status", run],
    ]),
  ).toContain("Only a person can decide");
  expect(stage.model.requests[0].tools.filter((name) => /^cuegate_|^send_/.test(name)).sort()).toEqual([
    ..."cancel guide list read run schedule search status validate".split(" ").map((verb) => `cuegate_${verb}`),
    "send_file",
  ]);
  expect(await stage.turn([["cuegate_status", {}]])).toMatch(/"runs":\[{"id":"claim-0001"[^{]*$/);
  expect(await stage.ask("/wf status", "claim-0001")).not.toContain("pal-");
  await stage.reaches("claim-0001", "waiting");
  await stage.press(await stage.offer("Stop"), "Stop");
  await stage.reaches("claim-0001", "cancelled");
});

test("files go from the person to a workflow, and from a run or the workspace to the person", async (context) => {
  const stage = await open(context);
  const { ann } = stage;
  const scan = calls(["cuegate_run", { workflow: "scan", inputs: { doc: "uploads/bill.txt" } }]);
  await stage.say(scan, ann, ann.address, [{ name: "bill.txt", bytes: Buffer.from("12 euros") }]);
  await stage.press(await stage.offer("Start"), "Start");
  await stage.sees("12 euros");
  await stage.say("/wf run claim");
  await stage.card();
  await stage.turn([
    ["write_file", { path: "note.txt", content: "a note" }],
    ["send_file", { path: "note.txt" }],
    ["send_file", { run: "claim-0001", path: "sum.txt" }],
  ]);
  const sent = stage.messages().flatMap(({ files }) => files.map(({ name, bytes }) => `${name}: ${bytes}`));
  expect(sent.slice(-2)).toEqual(["note.txt: a note", "sum.txt: total\n"]);
});

test("it reaches no other conversation's run and no path, even for an admin in a group", async (context) => {
  const stage = await open(context);
  const { bob, root } = stage;
  const group = stage.driver.group();
  await stage.say("/wf run claim");
  await stage.card();
  const peek = [["send_file", { run: "claim-0001", path: "sum.txt" }]];
  await stage.ask("/wf bind pal", "pal", root, group);
  expect(await stage.turn(peek, bob)).toContain("There is no run");
  expect(await stage.turn(peek, root, group)).toContain("There is no run");
  expect(await stage.turn(peek, root)).toContain("will be sent");
  const config = join(stage.home, "cuegate.yaml");
  for (const [call, refusal] of [
    [["send_file", { path: config }], "outside the workspace"],
    [["cuegate_run", { workflow: "scan", inputs: { doc: config } }], "outside the workspace"],
    [["cuegate_run", { workflow: "tree", inputs: { dir: stage.home } }], "only an admin may set"],
    [["cuegate_schedule", { when: "9am", workflow: "scan", inputs: { doc: config } }], "needs an attached file"],
  ]) {
    expect(await stage.turn([call], root)).toContain(refusal);
  }
  expect(await stage.turn([["cuegate_list", { containing: "pal" }]])).not.toContain("secret prompt");
});

test("one answer does at most ten things", async (context) => {
  const stage = await open(context);
  const many = Array.from({ length: 11 }, (_, to) => ["cuegate_run", { workflow: "pay", inputs: { to } }]);
  expect(await stage.turn(many)).toContain("may do 10 things");
  expect(stage.texts().filter((text) => text.includes("Start this?"))).toHaveLength(10);
});

test("a session has no such tools without `workflows`, or when no person spoke", async (context) => {
  const stage = await open(context, { "workflows/old.yaml": { mode: "session" } });
  await stage.ask("/wf run old hello", "Answered.");
  await stage.app.run("pal");
  expect(stage.model.requests.map(({ tools }) => tools.includes("cuegate_run"))).toEqual([false, false]);
});

test("an ACP agent is offered the same tools", async (context) => {
  const agents = { default: fakeAcp({ capabilities: { mcpCapabilities: { http: true } } }).agent };
  const stage = await open(context, {}, { agents, sandbox: "none" });
  const acts = [{ tool: ["cuegate_run", { workflow: "pay", inputs: { to: "Bob" } }] }, { say: "Tap it." }];
  await stage.ask(`DO ${JSON.stringify(acts)}`, "Tap it.");
  await stage.press(await stage.offer("Start"), "Start");
  await stage.sees("paid Bob");
});

test("a persona takes tools away by a pattern, and by the names that an outside agent sees", async (context) => {
  const banned = '["cuegate_s*", mcp__cuegate__cuegate_run, "cuegate_cancel(pay)", SendFile]';
  const stage = await open(context, {
    "workflows/pal.yaml": { ...FILES["workflows/pal.yaml"], persona: "wary", tools: [] },
    "personas/wary.md": `---\nname: wary\ndisallowedTools: ${banned}\n---\nBe wary.`,
  });
  await stage.turn([]);
  expect(stage.model.requests[0].tools).toEqual(["cuegate_list", "cuegate_guide", "cuegate_validate", "cuegate_read"]);
});

test("no card shows words that its workflow would ignore", async (context) => {
  const stage = await open(context, workflow("note", [script("say", 'echo "$WF_TRIGGER_TEXT"')]));
  const pay = { workflow: "pay", inputs: { to: "Eve" }, text: "Only half of it" };
  const answer = await stage.turn([
    ["cuegate_run", pay],
    ["cuegate_schedule", { ...pay, when: "daily 9:00" }],
    ["cuegate_run", { workflow: "note", text: "Buy milk" }],
  ]);
  expect(answer.match(/pay would ignore "text"/g)).toHaveLength(2);
  expect((await stage.offer("Start")).text).toContain("Buy milk");
});
