import { describe, expect, it } from "vitest";
import { agent, chain, gate, map, plan, ref, work } from "../support/plans.js";
import { ann, Simulation } from "./simulation.js";

describe("a step that waits for a slot", () => {
  it("is pending, and begins once the slot is reserved", () => {
    const sim = new Simulation(plan([agent("a"), agent("b")]), { slots: 1 });
    expect([sim.statuses, sim.inFlight.get("b").kind]).toEqual([{ a: "running", b: "pending" }, "slot"]);
    sim.slots = 1;
    sim.finish("b");
    expect(sim.inFlight.get("b")).toMatchObject({ kind: "step", attempt: 1 });
  });

  it("is not interrupted by a crash", () => {
    const sim = new Simulation(plan([agent("a")]), { slots: 0 });
    sim.slots = 1;
    expect(sim.crash().drain().run.status).toBe("done");
    expect([sim.timesRun("a"), sim.attempts]).toEqual([1, []]);
  });

  it("asks for room under its role's limit too", () => {
    const roles = { coder: { name: "coder", maxConcurrent: 2 } };
    const sim = new Simulation(plan([agent("a", { role: "coder" })], { roles }), { slots: 0 });
    expect(sim.inFlight.get("a").request).toEqual({ role: { name: "coder", limit: 2 } });
  });
});

describe("a step that waits to be tried again", () => {
  const failing = () => new Simulation(plan([work("a", { retries: 9 })]), { backoffMs: 1000 }).fail("a");

  it("waits twice as long each time, up to a minute", () => {
    const sim = failing();
    const pauses = [];
    while (sim.run.wakeAt) {
      pauses.push((sim.run.wakeAt - sim.now) / 1000);
      expect(sim.pass(sim.run.wakeAt - sim.now - 1).running).toEqual([]);
      sim.pass(1).fail("a");
    }
    expect(pauses).toEqual([1, 2, 4, 8, 16, 32, 60, 60, 60]);
  });

  it("is not interrupted by a crash, and keeps its time and its last error", () => {
    const sim = failing().pass(400).crash();
    expect([sim.run.status, sim.running]).toEqual(["running", []]);
    expect(sim.pass(600).inFlight.get("a")).toMatchObject({ attempt: 2, lastError: "broke" });
  });

  it("keeps its turn, so that a map does not open more items meanwhile", () => {
    const each = map("each", 9, [work("x", { retries: 1 })]);
    const sim = new Simulation(plan([each], { maxParallel: 2 }), { backoffMs: 1000 });
    expect(sim.fail("each[0]/x").fail("each[1]/x").running).toEqual([]);
  });

  it("ends at once when the run is cancelled", () => {
    const sim = failing();
    sim.send({ type: "cancel", by: ann });
    expect([sim.run.status, sim.run.wakeAt, sim.states.get("a").waits]).toEqual(["cancelled", undefined, undefined]);
  });
});

describe("a request for permission", () => {
  const asking = () => {
    const sim = new Simulation(plan([agent("a")]));
    return [sim, sim.request("a", "rm -r build")];
  };

  it("goes to the conversation that asked, and the first answer wins", () => {
    const [sim, token] = asking();
    expect(sim.notices("permission")).toMatchObject([{ conversation: "telegram:-5", topic: `permission:${token}` }]);
    expect([sim.permit(token, "deny"), sim.permit(token, "allow")]).toEqual([undefined, "superseded"]);
    expect(sim.waits.get(token)).toMatchObject({ status: "decided", decision: { choice: "deny", by: ann } });
    expect([sim.run.status, sim.timesRun("a")]).toEqual(["running", 1]);
  });

  it.each([
    ["expired", "an hour has passed", (sim) => sim.pass(3_600_000)],
    ["withdrawn", "its attempt ends", (sim) => sim.finish("a")],
    ["withdrawn", "its process dies", (sim) => sim.crash()],
  ])("is %s when %s", (status, _, happen) => {
    const [sim, token] = asking();
    happen(sim);
    expect(sim.rewrites.findLast(({ topic }) => topic === `permission:${token}`).notice.permission.status).toBe(status);
    expect(sim.permit(token, "allow")).toBe("superseded");
  });

  it("cannot be answered as a gate, nor a gate as it", () => {
    const sim = new Simulation(plan([agent("a"), gate("ok")]));
    const token = sim.request("a", "ls");
    expect(sim.decide("a", "approve", { token })).toBe("superseded");
    expect(sim.permit(sim.openGates[0].token, "allow")).toBe("superseded");
  });
});

it("a task is plain data, with the values that its step refers to and no others", () => {
  const steps = chain(work("a"), work("b"), agent("c", { prompt: [ref("steps.a.result")] }));
  const task = new Simulation(plan(steps)).finish("a").finish("b").inFlight.get("c");
  expect(structuredClone(task).values.steps).toEqual({ a: { result: "a", status: "done" } });
});

it("the log tells each status once, in order", () => {
  const sim = new Simulation(plan(chain(work("a", { retries: 1 }), gate("ok")))).fail("a").finish("a");
  sim.decide("ok", "approve");
  expect(sim.activity.map(({ step, status }) => `${step || "run"} ${status}`).join(", ")).toBe(
    "run running, a running, a pending, a running, a done, ok waiting, run waiting, ok done, run done",
  );
});
