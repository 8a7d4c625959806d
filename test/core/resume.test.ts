import { describe, expect, it } from "vitest";
import { agent, chain, gate, map, plan, work } from "../support/plans.js";
import { Simulation } from "./simulation.js";

describe("after a crash", () => {
  it("runs an idempotent step again by itself", () => {
    const sim = new Simulation(plan(chain(work("a"), work("b", { idempotent: true })))).finish("a").crash().drain();
    expect([sim.run.status, sim.timesRun("a"), sim.timesRun("b")]).toEqual(["done", 1, 2]);
  });

  it("is interrupted by any other step, and a resume keeps what finished", () => {
    const sim = new Simulation(plan([map("each", 9, [work("x")], { concurrency: 2 })])).finish("each[0]/x").crash();
    expect([sim.run.status, sim.running, sim.view.failures]).toEqual(["interrupted", [], []]);
    sim.resume();
    expect(sim.running).toEqual(["each[1]/x", "each[2]/x"]);
    expect([sim.drain().run.status, sim.timesRun("each[0]/x")]).toEqual(["done", 1]);
  });

  it("keeps a gate open beside an interrupted branch", () => {
    const steps = [work("slow"), gate("ok"), work("join", { needs: ["slow", "ok"] })];
    const sim = new Simulation(plan(steps)).crash();
    expect([sim.run.status, sim.notices("gate").length]).toEqual(["waiting", 1]);
    sim.decide("ok", "approve");
    expect(sim.run.status).toBe("interrupted");
    sim.resume();
    expect([sim.drain().run.status, sim.notices("gate").length]).toEqual(["done", 1]);
  });
});

describe("resume", () => {
  const gated = plan(chain(agent("draft"), gate("review", { reviseTo: "draft" }), work("ship")));
  const failedAfterApproval = () => {
    const sim = new Simulation(gated).drain();
    sim.decide("review", "approve");
    return sim.fail("ship");
  };

  it("keeps an approval when nothing above it changes", () => {
    const sim = failedAfterApproval();
    sim.resume();
    expect(sim.running).toEqual(["ship"]);
  });

  it.each([
    ["a step above it runs again", { from: "draft" }],
    ["the files it showed have changed", { changedGates: ["review"] }],
  ])("reopens an approved gate when %s", (_, event) => {
    const sim = failedAfterApproval();
    sim.resume(event);
    expect([sim.drain().run.status, sim.timesRun("ship")]).toEqual(["waiting", 1]);
  });

  it("never passes an unapproved gate", () => {
    const sim = new Simulation(gated).drain();
    expect(sim.resume({ from: "ship" })).toBe("not-resumable");
    sim.send({ type: "cancel", by: { id: "operator" } });
    sim.resume({ from: "ship" });
    expect([sim.drain().run.status, sim.timesRun("ship")]).toEqual(["waiting", 0]);
  });

  it("still gives the feedback to a redraft that failed", () => {
    const sim = new Simulation(gated).drain();
    sim.decide("review", "revise", { feedback: "shorter" });
    sim.fail("draft").resume();
    expect(sim.inFlight.get("draft")).toMatchObject({ feedback: "shorter", previous: "draft" });
  });

  it("retries only the failed items of a map, and then what used its outputs", () => {
    const sim = new Simulation(plan(chain(map("each", 3, [work("x")]), work("sum"))));
    sim.fail("each[1]/x").drain().resume();
    expect(sim.running).toEqual(["each[1]/x"]);
    expect(sim.drain().view).toMatchObject({ status: "done", failures: [] });
    expect([sim.timesRun("each[0]/x"), sim.timesRun("sum")]).toEqual([1, 2]);
  });

  it("needs a known step to run a done run again", () => {
    const sim = new Simulation(plan(chain(work("a"), work("b")))).drain();
    expect([sim.resume(), sim.resume({ from: "c" }), sim.resume({ from: "b" })]).toEqual([
      "not-resumable",
      "unknown-step",
      undefined,
    ]);
    expect(sim.running).toEqual(["b"]);
  });
});
