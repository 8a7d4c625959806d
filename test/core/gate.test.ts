import { describe, expect, it } from "vitest";
import { agent, branch, call, chain, gate, map, plan, ref, repeat, work } from "../support/plans.js";
import { ann, bob, Simulation } from "./simulation.js";

const reviewed = (more) =>
  plan(
    chain(work("facts"), agent("draft"), work("test"), gate("review", { reviseTo: "draft", ...more }), work("ship")),
  );

describe("a gate", () => {
  it("runs the target and all after it again on revise, and the first card cannot approve", () => {
    const sim = new Simulation(reviewed({ summary: [ref("steps.test.result")] })).drain();
    const [first] = sim.openGates;
    sim.decide("review", "revise", { feedback: "shorter" });
    const redraft = sim.inFlight.get("draft");
    expect(redraft).toMatchObject({ round: 2, feedback: "shorter", previous: "draft" });
    expect(sim.lookupAt("draft")(ref("steps.review.feedback"))).toBe("shorter");
    sim.drain(() => ({ result: "second" }));
    expect(["facts", "draft", "test"].map((id) => sim.timesRun(id))).toEqual([1, 2, 2]);
    expect(sim.openGates).toMatchObject([{ round: 2, summary: "second" }]);
    expect(sim.decide("review", "approve", { token: first.token })).toBe("superseded");
    sim.decide("review", "approve");
    expect(sim.drain().view.steps[3].outputs).toEqual({
      approvedBy: ["telegram:1"],
      choice: "approve",
      feedback: "shorter",
      revisions: ["shorter"],
      by: ann.id,
    });
  });

  it("revises again for the same text, until maxRevisions", () => {
    const sim = new Simulation(reviewed({ maxRevisions: 2 })).drain();
    expect(sim.decide("review", "revise", { feedback: "  " })).toBe("needs-feedback");
    for (const _ of [1, 2]) {
      sim.decide("review", "revise", { feedback: "again" });
      sim.drain();
    }
    expect(sim.timesRun("draft")).toBe(3);
    expect(sim.decide("review", "revise", { feedback: "again" })).toBe("choice-not-offered");
  });

  it("sets the out files aside on reject, with no result and no resume", () => {
    const sim = new Simulation(reviewed()).drain(({ key }) => (key === "draft" ? { out: "report.md" } : {}));
    sim.decide("review", "reject");
    expect(sim.inFlight.get("").discard).toEqual(["report.md"]);
    expect(sim.drain().view).toMatchObject({ status: "rejected", result: null });
    expect([sim.timesRun("ship"), sim.resume(), sim.resume({ from: "ship" })]).toEqual([
      0,
      "not-resumable",
      "not-resumable",
    ]);
  });

  it("refuses a decision after the deadline, even before the timer fires", () => {
    const sim = new Simulation(reviewed()).drain();
    expect(sim.run.wakeAt).toBe(sim.now + 60_000);
    sim.now += 61_000;
    expect(sim.decide("review", "approve")).toBe("expired");
    expect(sim.pass(0).run.status).toBe("expired");
    expect(sim.rewrites.findLast(({ notice }) => notice.gate).notice.gate.status).toBe("expired");
  });

  it("records an operator's override", () => {
    const operator = { id: "operator", operator: true };
    const sim = new Simulation(reviewed({ approvers: [ann.id, bob.id], notInitiator: true })).drain();
    expect(sim.openGates).toMatchObject([{ approvers: [ann.id, bob.id], barred: ann.id }]);
    sim.decide("review", "approve", { by: operator, override: true });
    expect([...sim.gates.values()][0].decision).toMatchObject({ by: operator, override: true });
  });

  it.each([
    ["its own readers", { to: ["discord:7"] }, { user: ann, conversation: "telegram:-5" }, ["discord:7"]],
    ["the group that asked", { approvers: [bob.id] }, { user: ann, conversation: "telegram:-5" }, ["telegram:-5"]],
    [
      "approvers too, from a private chat",
      { approvers: [bob.id] },
      { user: ann, conversation: ann.id },
      [ann.id, bob.id],
    ],
    ["approvers, when nobody asked", { approvers: [bob.id] }, {}, [bob.id]],
    ["admins, and never notify's audience", {}, {}, ["telegram:9"]],
  ])("goes to %s", (_, more, trigger, readers) => {
    const sim = new Simulation(plan([gate("review", more)]), { trigger, audience: ["telegram:-100"] });
    expect(sim.notices("gate").map(({ conversation }) => conversation)).toEqual(readers);
  });

  it("tells a script's output and data from an agent's words", () => {
    const summary = ["Run ", ref("steps.plan.result"), " since ", ref("steps.why.result"), ref("steps.why.path")];
    const sim = new Simulation(plan(chain(work("plan"), agent("why"), gate("review", { summary }))));
    sim
      .finish("plan", { result: "rm *a*", exact: true })
      .finish("why", { result: "**old**", outputs: { path: "_x_" } });
    expect(sim.openGates[0].summary).toBe("Run rm *a* since **old**_x_");
    expect(sim.openGates[0].parts.filter(({ exact }) => exact).map(({ text }) => text)).toEqual(["rm *a*", "_x_"]);
  });

  it("asks again in a new round when a file has changed, and the old card approves nothing", () => {
    const sim = new Simulation(plan(chain(gate("review", { summaryFrom: { glob: ["amount"] } }), work("pay"))));
    const [first] = sim.finish("review", { files: [{ name: "amount", hash: "ten", size: 2 }] }).openGates;
    sim.decide("review", "approve", { changed: ["amount"] });
    sim.finish("review", { files: [{ name: "amount", hash: "more", size: 5 }] });
    expect(sim.openGates).toMatchObject([{ round: 2, changed: ["amount"], files: [{ hash: "more" }] }]);
    expect([sim.decide("review", "approve", { token: first.token }), sim.timesRun("pay")]).toEqual(["superseded", 0]);
    sim.decide("review", "approve");
    expect(sim.running).toEqual(["pay"]);
  });

  it("revises from inside a switch to a step outside it", () => {
    const route = branch("route", "x", { x: [gate("review", { reviseTo: "draft" })] });
    const sim = new Simulation(plan(chain(agent("draft"), route))).drain();
    sim.decide("review", "revise", { feedback: "more" });
    expect(sim.lookupAt("draft")(ref("steps.review.feedback"))).toBe("more");
    expect(sim.drain().openGates).toMatchObject([{ round: 2 }]);
  });

  it("hands feedback to the agents inside a map that it revises", () => {
    const sim = new Simulation(plan(chain(map("each", 2, [agent("x")]), gate("review", { reviseTo: "each" })))).drain();
    sim.decide("review", "revise", { feedback: "formal" });
    expect([...sim.inFlight.values()]).toMatchObject([0, 1].map(() => ({ round: 2, feedback: "formal" })));
  });

  it("stops a step of the old round, ignores its late result, and withdraws another open gate", () => {
    const after = { needs: ["draft"] };
    const steps = [
      work("draft"),
      work("slow", after),
      gate("one", { ...after, reviseTo: "draft" }),
      gate("two", after),
    ];
    const sim = new Simulation(plan(steps)).finish("draft");
    const stale = sim.inFlight.get("slow");
    sim.decide("one", "revise", { feedback: "x" });
    expect([sim.running, sim.openGates]).toEqual([["draft"], []]);
    sim.finish("draft").send({ type: "finished", task: stale, outcome: { ok: true } });
    expect(sim.statuses.slow).toBe("running");
  });

  it("keeps a branch's progress while its sibling is revised", () => {
    const loop = chain(agent("draft"), gate("review", { reviseTo: "draft" }));
    const sim = new Simulation(plan([work("held"), ...loop, work("join", { needs: ["held", "review"] })])).finish(
      "draft",
    );
    sim.decide("review", "revise", { feedback: "x" });
    sim.finish("held").finish("draft", { result: "v2" }).decide("review", "approve");
    const lookup = sim.lookupAt("join");
    expect([lookup(ref("steps.held.result")), lookup(ref("steps.draft.result"))]).toEqual(["held", "v2"]);
  });
});

describe("a gate in a child workflow", () => {
  const children = { child: plan(chain(agent("make"), gate("ok"), work("use")), { name: "child" }) };
  const mapped = plan(chain(map("each", 3, [call("sub", "child")]), work("end")), { children });

  it("ends the parent when it is rejected", () => {
    const sim = new Simulation(plan(chain(call("sub", "child"), work("end")), { children })).drain();
    sim.decide("sub/ok", "reject");
    expect(sim.drain().run.status).toBe("rejected");
  });

  it("under a map leaves out only its item, whose files are set aside", () => {
    const sim = new Simulation(mapped).drain(({ key }) => ({ out: `${key[5]}.md` }));
    sim.decide("each[1]/sub/ok", "reject");
    expect(sim.inFlight.get("each[1]/sub").discard).toEqual(["1.md"]);
    for (const index of [0, 2]) sim.decide(`each[${index}]/sub/ok`, "approve");
    expect(sim.drain().view).toMatchObject({ status: "done", failures: [] });
    expect(sim.view.steps[0].outputs).toHaveLength(2);
  });

  it("under a map asks again on a resume, if the rejected item's files could not be set aside", () => {
    const sim = new Simulation(mapped).drain();
    sim.decide("each[1]/sub/ok", "reject");
    sim.fail("each[1]/sub", "the disk is full");
    for (const index of [0, 2]) sim.decide(`each[${index}]/sub/ok`, "approve");
    expect(sim.drain().run.status).toBe("partial-failed");
    sim.resume();
    expect(sim.drain().openGates).toMatchObject([{ step: "each[1]/sub/ok", round: 2 }]);
  });

  it("under a map of a migrated run fails its item, which a resume makes again", () => {
    const each = { ...map("each", 3, [call("sub", "child")]), failsOnReject: true };
    const sim = new Simulation(plan(chain(each, work("end")), { children })).drain(({ key }) => ({
      out: `${key[5]}.md`,
    }));
    sim.decide("each[1]/sub/ok", "reject");
    expect(sim.inFlight.get("each[1]/sub").discard).toEqual(["1.md"]);
    for (const index of [0, 2]) sim.decide(`each[${index}]/sub/ok`, "approve");
    expect(sim.drain().view.failures).toEqual([{ step: "each", key: "1", error: "ok: rejected by Ann" }]);
    sim.resume();
    expect(sim.running).toEqual(["each[1]/sub/make"]);
    expect(sim.drain().openGates).toMatchObject([{ step: "each[1]/sub/ok", round: 2 }]);
  });
});

describe("a repeat", () => {
  const feedback = [ref("steps.judge.why")];
  const looped = plan(
    chain(agent("write"), agent("judge"), repeat("again", "write", "steps.judge.good", { feedback })),
  );

  it("goes back with feedback until the output holds", () => {
    const sim = new Simulation(looped).drain(({ round }) => ({ outputs: { good: round === 3, why: `no ${round}` } }));
    expect(sim.started.filter(({ key }) => key === "write").map((task) => task.feedback)).toEqual([
      undefined,
      "no 1",
      "no 2",
    ]);
    expect(sim.run).toMatchObject({ status: "done", result: "judge" });
  });

  it("fails after its last round", () => {
    const sim = new Simulation(looped).drain(() => ({ outputs: { good: false } }));
    expect([sim.timesRun("write"), sim.run.error]).toEqual([
      3,
      'again: judge.good was "false", not true, after 3 rounds',
    ]);
  });

  it("has all its rounds again after a later gate revises", () => {
    const sim = new Simulation(plan(chain(...looped.steps, gate("review", { reviseTo: "write" }))));
    const thirdTime = ({ round }) => ({ outputs: { good: round % 3 === 0 } });
    sim.drain(thirdTime).decide("review", "revise", { feedback: "x" });
    expect([sim.drain(thirdTime).run.status, sim.timesRun("write")]).toEqual(["waiting", 6]);
  });
});
