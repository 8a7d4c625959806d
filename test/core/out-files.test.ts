import { expect, it } from "vitest";
import { agent, call, chain, map, plan, ref, work } from "../support/plans.js";
import { Simulation } from "./simulation.js";

const run = (steps, more) => new Simulation(plan(steps, more)).drain((task) => ({ out: task.out?.path }));
const written = (sim) => sim.started.flatMap(({ out }) => out?.path ?? []);
const children = (...out) => ({ children: { child: plan([agent("draft", { out })], { name: "child" }) } });

it("run.key differs for each item, at any depth", () => {
  const inner = plan([map("parts", 2, [agent("draft", { out: [ref("run.key"), ".md"] })])], { name: "child" });
  const sim = run([map("each", 2, [call("one", "child")])], { children: { child: inner } });
  expect(written(sim).sort()).toEqual(["0-0", "0-1", "1-0", "1-1"].map((key) => `flow-0001-${key}.md`));
});

it("of two items whose children name one file, only the first writes it", () => {
  const sim = run([map("each", 2, [call("one", "child")], { concurrency: 1 })], children("report.md"));
  expect([written(sim), sim.run.status]).toEqual([["report.md"], "partial-failed"]);
  expect(sim.run.error).toContain("each[0]/one/draft writes report.md too");
});

it("two steps side by side cannot write one file, however it is spelt", () => {
  const sim = run([agent("a", { out: ["./x.md"] }), agent("b", { out: ["sub/../x.md"] })]);
  expect(sim.statuses).toEqual({ a: "done", b: "failed" });
  expect(run([call("one", "child"), call("two", "child")], children("x.md")).run.status).toBe("partial-failed");
});

it("steps in order may write one file, in a child and under onFailure too", () => {
  const steps = chain(agent("a", { out: ["x.md"] }), call("one", "child"), agent("b", { out: ["x.md"] }), work("end"));
  const sim = new Simulation(plan(steps, { ...children("x.md"), onFailure: [agent("undo", { out: ["x.md"] })] }));
  sim.drain((task) => (task.key === "end" ? { ok: false, error: "broke" } : { out: task.out.path }));
  expect(sim.started.flatMap(({ out }) => out?.isOwn ?? [])).toEqual([false, true, true, true]);
});
