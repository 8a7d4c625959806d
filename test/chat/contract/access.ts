import { expect, test } from "vitest";
import { workflow } from "../../support/app.js";
import { counted, gate, held, openStage, script } from "../stage.js";
import { companion } from "./sessions.js";

export function accessContract(adapter) {
  const ship = (more = {}, fields = {}) =>
    workflow("ship", [counted("draft"), gate("review", { reviseTo: "draft", ...more }), counted("finish")], fields);

  test("only a named approver decides, the others are refused in private", async (context) => {
    const files = ({ ann, bob }) => ship({ approvers: [ann.address, bob.address], notInitiator: true });
    const stage = await openStage(adapter, context, files);
    const { ann, bob, root, eve, driver } = stage;
    const group = driver.group();
    await stage.say("/wf run ship", ann, group);
    const card = await stage.card("", group);
    await stage.pressAndHear(card, "Approve", "someone else has to decide", ann);
    await stage.pressAndHear(card, "Approve", "not allowed", eve);
    await stage.pressAndHear(card, "Revise", "Only its approvers", root);
    expect(stage.texts(group).join()).not.toMatch(/someone else has|not allowed|Only its/);
    await stage.ask("/wf status ship-0001", "waiting for a decision", bob);
    await stage.ask("/wf cancel ship-0001", "no run called", bob);
    await stage.press(card, "Approve", bob);
    await stage.sees("Approved by Bob", group);
    expect((await stage.app.store.gates({ run: "ship-0001" }))[0].decision.by.id).toBe(bob.address);
  });

  test("a stranger's command, button, form and answer are all refused", async (context) => {
    const stage = await openStage(adapter, context, ship());
    const { ann, eve, driver } = stage;
    const group = driver.group();
    await stage.say("/wf run ship", ann, group);
    const card = await stage.card("", group);
    await stage.ask("/wf approve ship-0001", "not allowed", eve, group);
    await stage.pressAndHear(card, "Approve", "not allowed", eve);
    await stage.pressAndHear(card, "Revise", "not allowed", eve);
    await stage.press(card, "Revise", ann);
    await stage.told(() => driver.answer(ann, group, "mine now", eve), "not allowed", eve, group);
    expect((await stage.app.store.gates({ run: "ship-0001" })).map(({ status }) => status)).toEqual(["open"]);
    await driver.answer(ann, group, "shorter");
    await stage.card("round 2", group);
  });

  test("a stranger learns nothing and starts nothing", async (context) => {
    const stage = await openStage(adapter, context, ship({}, { triggers: [{ message: ["ship"] }] }));
    const { eve, app } = stage;
    await stage.say("ship it", eve);
    const answers = [];
    for (const text of ["/wf run ship", "/wf run nothing", "/wf list"]) answers.push(await stage.ask(text, /./, eve));
    expect(new Set(answers)).toEqual(new Set([`You are not allowed to use this bot. Your id is ${eve.address}`]));
    expect(await app.chat.suggest({ sender: { id: eve.address }, conversation: eve.address }, "workflow", "")).toEqual(
      [],
    );
    expect(await stage.runIds()).toEqual([]);
  });

  test("the pairing code makes one admin, once and for good", async (context) => {
    const stage = await openStage(adapter, context, {}, { config: { admins: [] } });
    const { root, eve } = stage;
    const code = await stage.app.chat.pairingCode();
    await stage.restart();
    await stage.ask("/wf pair AAAA-BBBB-CCCC", "not valid", eve);
    await stage.ask(`/wf pair ${code.toLowerCase()}`, "Paired", root);
    await stage.ask(`/wf pair ${code}`, "not valid", eve);
    await stage.restart();
    await stage.ask("/wf list", "checkup", root);
    expect([await stage.app.engine.admins(), await stage.app.chat.pairingCode()]).toEqual([[root.address], undefined]);
  });

  test("a conversation sees only its own runs, and an admin sees all", async (context) => {
    const stage = await openStage(adapter, context, workflow("slow", [held("wait")]));
    const { bob, root } = stage;
    await stage.ask("/wf run slow", "slow-0001");
    await stage.ask("/wf status", "Nothing has run here", bob);
    for (const verb of ["status", "cancel", "resume", "approve", "resend"]) {
      await stage.ask(`/wf ${verb} slow-0001`, 'no run called "slow-0001"', bob);
    }
    await stage.ask("/wf status", "slow-0001 · running", root);
    await stage.ask("/wf cancel slow-0001", "Cancelling slow-0001", root);
    expect((await stage.sees("cancelled · by")).text).toContain("Root");
  });

  test("a workflow's allow narrows who lists, starts, cancels and decides it", async (context) => {
    const stage = await openStage(adapter, context, ({ ann }) => ship({}, { allow: [ann.address] }));
    const { ann, bob, driver } = stage;
    const group = driver.group();
    expect(await stage.ask("/wf list", "checkup", bob)).not.toContain("ship");
    await stage.ask("/wf run ship", "not among those", bob);
    await stage.say("/wf run ship", ann, group);
    await stage.pressAndHear(await stage.card("", group), "Approve", "not among those", bob);
    await stage.ask("/wf cancel ship-0001", "not among those", bob, group);
    expect((await stage.app.engine.view("ship-0001")).status).toBe("waiting");
  });

  test("a draft never reaches notify's audience, even when an admin asks there", async (context) => {
    let group = "";
    const stage = await openStage(adapter, context, ({ driver }) => {
      group = driver.group();
      return ship({ summary: "secret draft" }, { notify: group, triggers: [{ event: "go" }] });
    });
    const { ann, root } = stage;
    await stage.app.emit("go");
    await stage.card("secret draft", root.address);
    await stage.ask("/wf gates", "No gate is open", ann, group);
    await stage.ask("/wf approve ship-0001", "no open gate here", ann, group);
    await stage.ask("/wf approve ship-0001", /not been shown here.*in private/s, root, group);
    await stage.say("/wf approve ship-0001", root);
    await stage.sees("finish 1", group);
    expect(stage.texts(group).join()).not.toContain("secret draft");
  });

  test("only an admin sets a path", async (context) => {
    const inputs = [{ name: "dir", type: "path", required: true }];
    const stage = await openStage(adapter, context, workflow("look", [script("look", "echo looked")], { inputs }));
    await stage.ask(`/wf run look dir=${stage.home}`, "only an admin may set");
    await stage.ask("/wf run look", "only an admin may set");
    await stage.ask(`/wf run look dir=${stage.home}`, "looked", stage.root);
    expect(await stage.runIds()).toEqual(["look-0001"]);
  });

  test("past the rate limit one person is refused, and others are not", async (context) => {
    const stage = await openStage(adapter, context, ship(), { config: { limits: { commandsPerMinute: 2 } } });
    await stage.ask("/wf status", "Nothing has run");
    await stage.ask("/wf gates", "No gate");
    await stage.ask("/wf run ship", "limit of 2 commands a minute");
    await stage.ask("/wf status", "Nothing has run", stage.bob);
    expect(await stage.runIds()).toEqual([]);
  });

  test("each conversation has a session of its own", async (context) => {
    const { turns, files, options } = companion();
    const stage = await openStage(adapter, context, files, options);
    const { ann, bob, driver } = stage;
    const thread = driver.thread();
    await stage.ask("/wf run pal hello", "answer 1 remembers 0");
    await stage.ask("/wf run pal hello", "answer 2 remembers 0", ann, thread);
    await stage.ask("/wf run pal hello", "answer 3 remembers 1", bob, thread);
    expect(turns[0].workspace).not.toBe(turns[1].workspace);
  });
}
