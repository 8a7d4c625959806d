import { describe, expect, it } from "vitest";
import { agent, branch, call, chain, map, plan, ref, work } from "../support/plans.js";
import { ann, Simulation } from "./simulation.js";

describe("a graph of steps", () => {
  it("starts a step when its own dependencies settle, five at once", () => {
    const roots = ["a", "b", "c", "d", "e", "f"].map((id) => work(id));
    const sim = new Simulation(plan([...roots, work("after-a", { needs: ["a"] })]));
    expect(sim.running).toEqual(["a", "b", "c", "d", "e"]);
    sim.finish("a").finish("b");
    expect(sim.running).toEqual(["c", "d", "e", "f", "after-a"]);
    expect(sim.drain().run).toMatchObject({ status: "done", result: "after-a" });
  });

  it("skips all that depends on a failure, in any file order, while other branches go on", () => {
    const steps = [work("c", { needs: ["b"] }), work("b", { needs: ["a"] }), work("a"), work("other")];
    const sim = new Simulation(plan(steps)).fail("a").finish("other");
    expect(sim.statuses).toEqual({ a: "failed", b: "skipped", c: "skipped", other: "done" });
    expect(sim.run).toMatchObject({ status: "partial-failed", error: "a: broke", result: "other" });
    expect(sim.events.map(({ name }) => name)).toEqual(["run.started", "run.finished", "run.failed"]);
  });

  it("cascades through 2,000 steps without overflowing the stack", () => {
    const steps = chain(...Array.from({ length: 2000 }, (_, index) => work(`s${index}`)));
    expect(new Simulation(plan(steps)).fail("s0").statuses.s1999).toBe("skipped");
  });

  it("retries with the last error, and keeps each failed attempt", () => {
    const sim = new Simulation(plan([work("a", { retries: 2 })])).fail("a", "first").fail("a", "second");
    expect(sim.started.map(({ attempt, lastError }) => [attempt, lastError])).toEqual([
      [1, undefined],
      [2, "first"],
      [3, "second"],
    ]);
    expect(sim.fail("a", "third").run.status).toBe("partial-failed");
    expect(sim.attempts.map(({ state }) => state.error)).toEqual(["first", "second", "third"]);
  });

  it("runs onFailure in order after a failure, and not after success", () => {
    const failing = plan([work("a")], { onFailure: chain(work("undo"), work("alert")) });
    const sim = new Simulation(failing).fail("a");
    expect(sim.running).toEqual(["undo"]);
    expect(sim.drain().statuses).toEqual({ a: "failed", undo: "done", alert: "done" });
    expect(sim.view).toMatchObject({ status: "partial-failed", result: null });
    expect(new Simulation(failing).drain().statuses).toEqual({ a: "done" });
  });

  it("gives a script the steps upstream of it, and no others", () => {
    const steps = [
      work("a"),
      work("aside"),
      work("b", { needs: ["a"] }),
      map("m", 1, [work("c", { kind: "script" })], { needs: ["b"] }),
    ];
    const sim = new Simulation(plan(steps)).finish("aside").finish("a").finish("b");
    const upstream = sim.inFlight.get("m[0]/c").upstream;
    expect(upstream.map(({ id }) => id)).toEqual(["a", "b"]);
  });

  it("keeps its workspace after a cancel until the steps have stopped", () => {
    const sim = new Simulation(plan(chain(work("a"), work("b"))));
    const stopped = sim.inFlight.get("a");
    sim.send({ type: "cancel", by: ann });
    sim.send({ type: "finished", task: stopped, outcome: { ok: true, result: "late" } });
    expect([sim.run.status, sim.running]).toEqual(["running", [""]]);
    expect(sim.drain().view).toMatchObject({ status: "cancelled", result: null, endedBy: ann });
    expect(sim.statuses).toEqual({ a: "skipped", b: "skipped" });
    expect(sim.send({ type: "cancel", by: ann })).toBe("already-ended");
  });
});

describe("what is posted", () => {
  const observed = work("a", { observe: { label: ["A"], as: "inline" } });
  const outcome = (text) => ({ result: text, observation: { label: "A", as: "inline", text } });

  it("does not post a result twice", () => {
    const sim = new Simulation(plan([observed])).finish("a", outcome("news"));
    expect(sim.outbox.map(({ notice }) => notice.kind)).toEqual(["observation", "ended"]);
    expect(sim.notices("ended")[0].notice.result).toBeUndefined();
    expect(sim.run.result).toBe("news");
  });

  it("says nothing for a quiet run with an empty result, and all of it for one with a finding", () => {
    const quiet = plan([observed], { quiet: true });
    expect(new Simulation(quiet).finish("a", outcome("")).outbox).toEqual([]);
    const kinds = new Simulation(quiet).finish("a", outcome("disk full")).outbox.map(({ notice }) => notice.kind);
    expect(kinds).toEqual(["observation", "ended"]);
  });
});

describe("a budget", () => {
  const usage = { inputTokens: 60, outputTokens: 50 };
  const budgeted = plan(chain(agent("a"), agent("b"), agent("c")), { budget: { tokens: 200 } });

  it("stops the run once it is used up, and a resume grants it again", () => {
    const sim = new Simulation(budgeted).finish("a", { usage });
    expect(sim.inFlight.get("b").budgets).toMatchObject([{ tokens: 90 }]);
    sim.finish("b", { usage });
    expect(sim.run).toMatchObject({ status: "partial-failed", error: "the budget of 200 tokens is used up" });
    sim.resume();
    expect(sim.finish("c", { usage }).run).toMatchObject({ status: "done", usage: { inputTokens: 180 } });
  });

  it("lets a run be done when its last step uses it up", () => {
    expect(new Simulation(budgeted).finish("a").finish("b", { usage }).finish("c", { usage }).run.status).toBe("done");
  });
});

describe("a switch", () => {
  const routed = (more) =>
    plan(
      chain(
        work("kind"),
        branch("route", ref("steps.kind.ok"), { true: [work("yes")], 3: [work("three")] }, more),
        work("end"),
      ),
    );

  it("compares as text, and skips the other cases without blocking anything", () => {
    const sim = new Simulation(routed()).finish("kind", { outputs: { ok: true } }).finish("yes");
    const lookup = sim.lookupAt("end");
    expect([lookup(ref("steps.route.result")), lookup(ref("steps.three.result"))]).toEqual(["yes", undefined]);
    expect(sim.drain().statuses).toEqual({ kind: "done", route: "done", yes: "done", three: "skipped", end: "done" });
    expect(sim.run.status).toBe("done");
  });

  it("fails with no match, unless it has a default", () => {
    const other = { outputs: { ok: "maybe" } };
    expect(new Simulation(routed()).finish("kind", other).run.error).toMatch(/route: no case matches "maybe"/);
    expect(new Simulation(routed({ default: [] })).finish("kind", other).running).toEqual(["end"]);
  });
});

describe("a child workflow", () => {
  const child = plan([work("inner")], {
    name: "child",
    inputs: [{ name: "n", type: "int", required: true }],
    onFailure: [work("undo")],
  });
  const parent = (n) => plan([call("sub", "child", { with: { n: { literal: n } } })], { children: { child } });

  it("gets typed inputs and gives its result", () => {
    const sim = new Simulation(parent("7"));
    expect(sim.lookupAt("sub/inner")(ref("input.n"))).toBe(7);
    expect(sim.drain().run).toMatchObject({ status: "done", result: "sub/inner" });
  });

  it("fails on a wrong input", () => {
    expect(new Simulation(parent("x")).run.error).toBe('sub: child: the input "n" must be a whole number, not "x"');
  });

  it("runs its own onFailure before it fails", () => {
    const sim = new Simulation(parent(1)).fail("sub/inner");
    expect(sim.running).toEqual(["sub/undo"]);
    expect(sim.drain().run.error).toBe("sub: inner: broke");
  });
});
