import { expect, test } from "vitest";
import { gate, held, openStage, script } from "../chat/stage.js";
import { openApp, workflow } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { cuegate, cuegateJson } from "../support/command.js";
import { writeFiles } from "../support/home.js";
import { telegramAdapter } from "../telegram/adapter.js";

const onEvent = { triggers: [{ event: "go" }] };
const gateStatus = async ({ app }) => (await app.store.gates({ run: "ship-0001" }))[0].status;
const configure = (stage, allowed, admins) =>
  stage.write({ "cuegate.yaml": { http: false, admins, ...stage.driver.config(allowed) } });

test.for([{}, { approvers: ["admins"] }])(
  "an ex-admin decides and sees nothing, at a gate with %j",
  async (rules, context) => {
    const stage = await openStage(telegramAdapter, context, workflow("ship", [gate("review", rules)], onEvent));
    const { root, bob } = stage;
    await stage.app.emit("go");
    const card = await stage.card("", root.address);
    configure(stage, [root], [bob.address]);
    await stage.pressAndHear(card, "Approve", "Only its approvers", root);
    for (const verb of ["approve", "status", "cancel"]) await stage.ask(`/wf ${verb} ship-0001`, "no run called", root);
    expect(await gateStatus(stage)).toBe("open");
    await stage.say("/wf gates", bob);
    await stage.press(await stage.card("", bob.address), "Approve", bob);
    await stage.reaches("ship-0001", "done");
  },
);

test("an approver who is taken out of the file no longer decides its open gates, at any depth", async (context) => {
  const child = (approver) => workflow("sign", [gate("review", { approvers: [approver.address] })]);
  const each = { id: "each", kind: "map", over: ["a"], do: [{ id: "child", kind: "workflow", call: "sign" }] };
  const stage = await openStage(telegramAdapter, context, ({ bob }) => ({
    ...workflow("ship", [each]),
    ...child(bob),
  }));
  const { ann, bob } = stage;
  await stage.say("/wf run ship");
  const card = await stage.card("", bob.address);
  stage.write(child(ann));
  await stage.pressAndHear(card, "Approve", "Only its approvers", bob);
  await stage.say("/wf approve ship-0001");
  await stage.reaches("ship-0001", "done");
});

test.for([
  ["in private", ({ root }) => ({ approvers: [root.address] }), ({ bob }) => bob.address],
  ["in a group", () => ({}), ({ driver }) => driver.group()],
])("an approver who is added to the file asks %s for its open gate, and can decide it", async (row, context) => {
  const [, before, whereAsked] = row;
  const ship = (rules) => workflow("ship", [gate("review", rules)]);
  const stage = await openStage(telegramAdapter, context, (people) => ship(before(people)));
  const { bob } = stage;
  await stage.say("/wf run ship");
  await stage.sees("Open until");
  stage.write(ship({ approvers: [bob.address] }));
  await stage.ask("/wf gates", /Open gates|No gate/, bob, whereAsked(stage));
  await stage.delivered();
  expect(stage.texts(bob.address).join()).toContain("For you to decide");
  await stage.press(await stage.card("", bob.address), "Approve", bob);
  await stage.reaches("ship-0001", "done");
});

test("someone whom a gate was escalated to finds it from a group", async (context) => {
  const files = ({ bob }) => workflow("ship", [gate("review", { escalate: { after: 1, to: [bob.address] } })]);
  const stage = await openStage(telegramAdapter, context, files);
  await stage.say("/wf run ship");
  await stage.card("", stage.bob.address);
  const group = stage.driver.group();
  expect(await stage.ask("/wf gates", /Open gates|No gate/, stage.bob, group)).toContain("ship-0001");
  expect(await stage.ask("/wf gates", /Open gates|No gate/, stage.ann, group)).toContain("No gate");
});

test("a removed person is sent nothing more of a run that they started", async (context) => {
  const steps = [held("wait"), gate("review", { summary: "the payroll" })];
  const stage = await openStage(telegramAdapter, context, workflow("ship", steps));
  await stage.ask("/wf run ship", "ship-0001");
  configure(stage, [stage.bob], [stage.root.address]);
  stage.release();
  await stage.reaches("ship-0001", "waiting");
  await stage.delivered();
  expect(stage.texts().join()).not.toContain("the payroll");
});

test("an ex-admin who may still use the bot is sent nothing more of a run that nobody asked for", async (context) => {
  const steps = [held("wait"), script("tell", "echo the payroll")];
  const stage = await openStage(telegramAdapter, context, workflow("ship", steps, onEvent));
  await stage.app.emit("go");
  await stage.sees("ship-0001", stage.root.address);
  configure(stage, [stage.root], []);
  stage.release();
  await stage.reaches("ship-0001", "done");
  await stage.delivered();
  expect(stage.texts(stage.root.address).join()).not.toContain("the payroll");
});

test("cuegate people lists who may act, and removing a pairing works at once", async (context) => {
  const stage = await openStage(telegramAdapter, context, {}, { config: { admins: [] } });
  const { home, ann, bob, root } = stage;
  await stage.ask(`/wf pair ${await stage.app.chat.pairingCode()}`, "Paired", root);
  await stage.ask("/wf list", "checkup", root);
  expect(await cuegateJson(home, ["people"])).toEqual([
    { id: root.address, name: "Root", isAdmin: true, grantedBy: ["pairing"] },
    ...[ann, bob].map(({ address }) => ({ id: address, isAdmin: false, grantedBy: ["telegram.allow"] })),
  ]);
  const listed = await cuegate(home, ["people", "remove", ann.address]);
  expect(listed).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('"telegram.allow" in cuegate.yaml') });
  expect((await cuegate(home, ["people", "remove", root.address])).exitCode).toBe(0);
  await stage.ask("/wf list", "not allowed", root);
});

test("a message that is an event starts only what its sender may start", async (context) => {
  const files = ({ ann }) =>
    workflow("ship", [gate("review")], { allow: [ann.address], triggers: [{ event: "message.received" }] });
  const stage = await openStage(telegramAdapter, context, files);
  await stage.say("hello", stage.bob);
  await until(async () => (await stage.app.store.records("hook-log")).length > 0, "the event's row");
  await stage.say("hello", stage.ann);
  expect((await stage.reaches("ship-0001", "waiting")).trigger.user.id).toBe(stage.ann.address);
  expect((await cuegate(stage.home, ["hooks"])).stdout).toContain(
    `${stage.bob.address}, who caused the event, may not`,
  );
});

test("each of 100 messages at once to a bound workflow starts a run, or is accounted for", async (context) => {
  const stage = await openStage(telegramAdapter, context, workflow("note", [gate("review")], { quiet: true }));
  await stage.ask("/wf bind note", "now goes to note");
  for (let number = 1; number <= 100; number++) await stage.say(`note ${number}`);
  const reported = () =>
    stage.texts().reduce((sum, text) => sum + Number(/(\d+) messages? from Ann/.exec(text)?.[1] ?? 0), 0);
  await until(async () => (await stage.runIds()).length + reported() === 100, "every message to be accounted for");
  expect(stage.texts().join("\n")).toMatch(/limit of 60 commands a minute.*• note 60\n/s);
});

test("an admin who is taken out of the config is none at the very next operation", async () => {
  const app = await openApp({ "cuegate.yaml": { admins: ["telegram:1"] } });
  const former = app.operations.as({ user: { id: "telegram:1" }, authorised: true });
  expect(await former.authorize("administer")).toBeUndefined();
  writeFiles(app.config.home, { "cuegate.yaml": { admins: [] } });
  expect(await former.authorize("administer")).toMatchObject({ refused: "not-allowed" });
});
