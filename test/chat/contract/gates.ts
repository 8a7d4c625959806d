import { expect, test } from "vitest";
import { workflow } from "../../support/app.js";
import { agentOf, counted, gate, openStage, script } from "../stage.js";

export function gatesContract(adapter) {
  const ship = (more = {}) => workflow("ship", [counted("count"), gate("review", more), counted("finish")]);

  /** A busy machine may not show a card before so short a deadline, so then a longer one is tried. */
  async function briefGate(context) {
    const stage = await openStage(adapter, context);
    for (let number = 1; ; number++) {
      const run = `ship-000${number}`;
      stage.write(ship({ timeout: number ** 2 }));
      await stage.say("/wf run ship");
      const card = await stage.sees(`Ship it?\n${run}`);
      if (card.buttons.length > 0) return { stage, card, run };
    }
  }

  test("approving continues the run that asked, and gives one result", async (context) => {
    const stage = await openStage(adapter, context, ship());
    await stage.say("/wf run ship");
    const card = await stage.card("Ship it?");
    expect(card.buttons.map(({ label }) => label)).toEqual(["Approve", "Reject"]);
    await stage.press(card, "Approve");
    await stage.sees(({ text, buttons }) => /Ship it\?.*Approved by/s.test(text) && buttons.length === 0);
    await stage.sees("finish 1");
    await stage.pressAndHear(card, "Reject", "already approved");
    expect(await stage.runIds()).toEqual(["ship-0001"]);
    expect(stage.runsOf("count")).toBe(1);
    expect(stage.texts().filter((text) => text.includes("finish 1"))).toHaveLength(1);
  });

  test("Revise runs the draft and its check again, and the first card cannot approve", async (context) => {
    const review = gate("review", { reviseTo: "draft", summary: "{{steps.check.result}}" });
    const steps = [counted("draft"), counted("check", { dependsOn: ["draft"] }), review];
    const stage = await openStage(adapter, context, workflow("ship", steps));
    await stage.say("/wf run ship");
    const first = await stage.card("check 1");
    await stage.press(first, "Revise");
    await stage.driver.answer(stage.ann, stage.ann.address, "add x=1, it's “better”");
    await stage.card("check 2");
    await stage.pressAndHear(first, "Approve", "already sent back");
    await stage.pressAndHear(first, "Revise", "already sent back");
    const [decided, open] = await stage.app.store.gates({ run: "ship-0001" });
    expect([decided.decision.feedback, open.status]).toEqual(["add x=1, it's “better”", "open"]);
    expect([stage.runsOf("draft"), stage.runsOf("check")]).toEqual([2, 2]);
  });

  test("a press after the deadline is refused, and the card says that the gate expired", async (context) => {
    const { stage, card, run } = await briefGate(context);
    await stage.reaches(run, "expired");
    await stage.pressAndHear(card, "Approve", "expired before this decision");
    await stage.sees(({ text, buttons }) => /Ship it\?.*Expired/s.test(text) && buttons.length === 0);
    expect(stage.runsOf("finish")).toBe(0);
  });

  test("when a press races the deadline, the card and the store agree", async (context) => {
    const { stage, card, run } = await briefGate(context);
    const [{ expiresAt }] = await stage.app.store.gates({ run });
    setTimeout(() => stage.press(card, "Approve"), expiresAt - Date.now() - 3);
    const isApproved = (await stage.sees(new RegExp(`${run} · (done|expired)`))).text.includes("· done");
    await stage.delivered();
    expect((await stage.sees(/Ship it\?.*(Expired|Approved)/s)).text).toContain(isApproved ? "Approved" : "Expired");
    await stage.reaches(run, isApproved ? "done" : "expired");
    expect(stage.runsOf("finish")).toBe(Number(isApproved));
  });

  test("typed decisions revise and reject, and ordinary text decides nothing", async (context) => {
    const stage = await openStage(adapter, context, ship({ reviseTo: "count" }));
    await stage.say("/wf run ship");
    await stage.card();
    for (const text of ["approve", "yes", "2"]) await stage.say(text);
    await stage.ask("/wf approve ship-9", 'no run called "ship-9"');
    await stage.say("/wf revise ship-0001 once more");
    await stage.card("round 2");
    await stage.say("/wf reject ship-0001 not today");
    expect((await stage.sees(/ship-0001 · rejected · by/)).text).toContain("not today");
    expect([stage.runsOf("count"), stage.runsOf("finish")]).toEqual([2, 0]);
    await stage.ask("/wf status ship-0001", "✗ Ship it? · rejected");
  });

  test("the card of a cancelled run says so", async (context) => {
    const stage = await openStage(adapter, context, ship());
    await stage.say("/wf run ship");
    await stage.card();
    await stage.say("/wf cancel ship-0001");
    await stage.sees("Withdrawn: the run was cancelled");
  });

  test("with two gates open, a typed decision has to say which", async (context) => {
    const gates = ["legal", "brand"].map((id) => gate(id, { title: `Ask ${id}`, independent: true }));
    const stage = await openStage(adapter, context, workflow("ship", gates));
    await stage.say("/wf run ship");
    await stage.card("Ask legal");
    await stage.card("Ask brand");
    await stage.ask("/wf approve ship-0001", /gate=legal.*gate=brand/s);
    await stage.say("/wf approve ship-0001 gate=brand");
    await stage.sees(/Ask brand.*Approved/s);
    expect((await stage.app.engine.view("ship-0001")).gates.map(({ step }) => step)).toEqual(["legal"]);
  });

  test("/wf gates shows an open card again, and that card works", async (context) => {
    const stage = await openStage(adapter, context, ship());
    await stage.ask("/wf gates", "No gate is open");
    await stage.say("/wf run ship");
    const first = await stage.card();
    await stage.ask("/wf gates", "ship-0001 · Ship it?");
    await stage.press(await stage.sees(({ id, buttons }) => id !== first.id && buttons.length === 2), "Approve");
    expect((await stage.reaches("ship-0001", "done")).result).toBe("finish 1");
  });

  test("text that looks like broken markup stays readable, with working buttons", async (context) => {
    const pieces = ["a_b", "2 * 3", "Array<string>", "&", "</b>", "let x = 1"];
    const summary = `${pieces.slice(0, -1).join(", ")}\n\n\`\`\`js\nlet x = 1`;
    const stage = await openStage(adapter, context, ship({ title: "Is a<b & c_d?", summary }));
    await stage.say("/wf run ship");
    const card = await stage.card("Is a<b & c_d?");
    for (const piece of pieces) expect(card.text).toContain(piece);
    await stage.press(card, "Approve");
    await stage.sees("finish 1");
  });

  test("a long summary is attached whole, and its card stays one message", async (context) => {
    const summary = Array.from({ length: 900 }, (_, line) => `Finding ${line}.`).join("\n");
    const stage = await openStage(adapter, context, ship({ summary }));
    await stage.say("/wf run ship");
    expect((await stage.card("Finding 0.")).text).toContain("attached file");
    const { files } = await stage.sees(({ files }) => files.length > 0);
    expect(Buffer.from(files[0].bytes).toString()).toBe(summary);
  });

  test("an agent's request for permission is allowed or denied with buttons", async (context) => {
    const agent = agentOf(async (_turn, { askPermission }) => {
      return `first ${await askPermission("run make")}, second ${await askPermission("run make clean")}`;
    });
    const steps = [{ id: "build", kind: "agent", prompt: "Build" }, script("tell", "echo $WF_STEP_BUILD_RESULT")];
    const stage = await openStage(adapter, context, workflow("make", steps), { agents: { default: agent } });
    await stage.say("/wf run make");
    const first = await stage.sees("run make");
    await stage.press(first, "Allow");
    await stage.press(await stage.sees("run make clean"), "Deny");
    await stage.sees("first true, second false");
    expect(await stage.pressAndHear(first, "Deny", "no longer open")).toContain("request");
  });
}
