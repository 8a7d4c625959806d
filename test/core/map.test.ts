import { describe, expect, it } from "vitest";
import { chain, gate, map, plan, ref, work } from "../support/plans.js";
import { Simulation } from "./simulation.js";

const failing =
  (...keys) =>
  ({ key }) =>
    keys.includes(key) ? { ok: false, error: "broke" } : {};

describe("a map", () => {
  it("collects failed items, runs later steps, and lists the failures on a gate", () => {
    const sim = new Simulation(
      plan(chain(map("each", ["a", "b", "c"], [work("x"), work("y")]), gate("ok"), work("z"))),
    );
    sim.drain(failing("each[1]/x"));
    const failures = [{ step: "each", key: "b", error: "broke" }];
    expect(sim.openGates[0].failures).toEqual(failures);
    sim.decide("ok", "approve");
    expect(sim.drain().view).toMatchObject({ status: "partial-failed", failures, result: "z" });
    expect(sim.view.steps[0]).toMatchObject({
      status: "done",
      count: { total: 3, done: 2, failed: 1 },
      outputs: ["each[0]/y", "each[2]/y"],
    });
  });

  it("fails when every item fails, and with onError: fail opens no more items", () => {
    expect(new Simulation(plan([map("each", 1, [work("x")])])).fail("each[0]/x").statuses.each).toBe("failed");
    const strict = new Simulation(plan([map("each", 9, [work("x")], { onError: "fail", concurrency: 2 })]));
    strict.drain(failing("each[0]/x"));
    expect([strict.statuses.each, strict.started.length]).toEqual(["failed", 2]);
  });

  it("shares the run's slots and keeps to its own concurrency", () => {
    expect(new Simulation(plan([work("a"), map("each", 20, [work("x")])])).running).toHaveLength(5);
    expect(new Simulation(plan([map("each", 20, [work("x")], { concurrency: 2 })])).running).toHaveLength(2);
  });

  it.each([
    ["the collect step", { collect: "a" }, { a: { result: "first" }, b: { outputs: { n: 1 } } }, "first"],
    ["else the last outputs", {}, { a: { outputs: { n: 1 } }, b: { out: "b.md" } }, { n: 1 }],
    ["else the last out path", {}, { a: { out: "a.md" }, b: {} }, "a.md"],
    ["else the last result", {}, { a: {}, b: { result: "last" } }, "last"],
  ])("gives for each item %s", (_, more, outcomes, value) => {
    const body = ["a", "b"].map((id) => work(id, { kind: "agent" }));
    const sim = new Simulation(plan([map("each", 1, body, more)])).drain(({ step }) => outcomes[step.id]);
    expect(sim.view.steps[0].outputs).toEqual([value]);
  });

  it("keeps a value literal in a glob, and gives each file's parts", () => {
    const over = { glob: [ref("input.dir"), "/*.md"] };
    const sim = new Simulation(plan([map("each", 0, [work("x")], { over })]), { inputs: { dir: "a[1]*" } });
    expect(sim.inFlight.get("each").glob).toBe("a\\[1\\]\\*/*.md");
    sim.finish("each", { items: { files: [{ path: "d/n.md", name: "n.md", stem: "n", relative: "n.md" }] } });
    const lookup = sim.lookupAt("each[0]/x");
    expect([lookup(ref("item")), lookup(ref("item.stem"))]).toEqual(["d/n.md", "n"]);
  });

  it("is done at once with no items, and refuses too many or no list", () => {
    expect(new Simulation(plan([map("each", [], [work("x")])])).run).toMatchObject({ status: "done", result: "[]" });
    expect(new Simulation(plan([map("each", 50_001, [work("x")])])).run.error).toMatch(/limit for a map is 50000/);
    const over = { list: { literal: 4 } };
    expect(new Simulation(plan([map("each", 0, [work("x")], { over })])).run.error).toBe(
      'each: a map needs a list, not "4"',
    );
  });

  it("stops its items when its own timeout passes", () => {
    const sim = new Simulation(plan([map("each", 9, [work("x")], { timeoutMs: 5000 })])).pass(5000);
    expect([sim.run.error, sim.running]).toEqual(["each: timed out after 5 s", []]);
  });

  it("changes only a few states for each item, however large it is", () => {
    const sim = new Simulation(plan([map("each", 20_000, [work("x")])]), { reloads: false });
    expect(sim.finish("each[0]/x").states.size).toBe(7);
  });
});
