import { describe, expect, it } from "vitest";
import { agent, call, chain, gate, map, plan, ref, wait, work } from "../support/plans.js";
import { ann, Simulation } from "./simulation.js";

describe("a gate that was turned down is not asked again by the resume of a waiting run", () => {
  it("when its clean-up was interrupted while another item's gate is open", () => {
    const sim = new Simulation(plan([map("each", 2, [gate("review", { onReject: [work("undo")] })])]));
    sim.decide("each[0]/review", "reject");
    expect(sim.crash().run.status).toBe("waiting");

    sim.resume();
    expect(sim.openGates.map(({ step }) => step)).toEqual(["each[1]/review"]);
    sim.finish("each[0]/undo").drain().decide("each[1]/review", "approve");
    expect([sim.run.status, sim.states.get("each").count.rejected]).toEqual(["done", 1]);
  });

  it("when its clean-up is in a wait as the run takes up an edit", () => {
    const flow = plan([gate("review", { onReject: chain(wait("pause", { length: ["5000"] }), work("undo")) })]);
    const sim = new Simulation(flow);
    sim.decide("review", "reject");

    sim.resume({ latest: { plan: flow } });
    expect(sim.openGates).toEqual([]);
    expect(sim.pass(5000).finish("undo").run.status).toBe("rejected");
  });
});

it("gives a child's onFailure the error of that child, and not of another item's", () => {
  const tell = work("tell", { with: { text: { template: [ref("run.error")] } } });
  const children = { part: plan([work("do")], { name: "part", onFailure: [tell] }) };
  const sim = new Simulation(plan([map("each", 2, [call("child", "part")])], { children }));
  sim.fail("each[0]/child/do", "no disk").pass(1).fail("each[1]/child/do", "no network");

  expect(sim.inFlight.get("each[1]/child/tell").values.error).toBe("each[1]/child/do: no network");
  expect(sim.lookupAt("each[1]/child/tell")(ref("run.error"))).toBe("each[1]/child/do: no network");
});

describe("a run in which only the clean-up succeeded has failed outright", () => {
  const children = {
    alert: plan([work("tell")], { name: "alert" }),
    part: plan([work("do")], { name: "part", onFailure: [work("tell")] }),
  };

  it.each([
    ["a child under onFailure", "do", plan([work("do")], { onFailure: [call("child", "alert")], children })],
    ["a map under onFailure", "do", plan([work("do")], { onFailure: [map("each", 1, [work("tell")])] })],
    ["a child's own onFailure", "child/do", plan([call("child", "part")], { children })],
  ])("%s", (_, failing, flow) => {
    const { run } = new Simulation(flow).fail(failing).drain();
    expect([run.status, run.failedOutright]).toEqual(["partial-failed", true]);
  });

  it("a gate's onTimeout", () => {
    const sim = new Simulation(plan([map("each", 1, [gate("review", { onTimeout: [work("tell")] })])]));
    const { run } = sim.pass(60_000).drain();
    expect([run.status, run.failedOutright]).toEqual(["partial-failed", true]);
  });
});

describe("the observations that a quiet run has held back", () => {
  const trigger = { source: "cron", time: "2030-01-01T00:00:00Z" };
  const observed = ({ key }) => ({ observation: { label: key, as: "inline", text: key } });
  const start = (body) =>
    new Simulation(plan([map("each", 2, body)], { quiet: true, notify: ["telegram:-7"] }), {
      trigger,
      audience: ["telegram:-7"],
    });
  const readers = (sim) => sim.notices("observation").map(({ notice, conversation }) => [notice.step, conversation]);

  it.each([
    ["was rejected", (sim) => sim.decide("each[1]/review", "reject")],
    ["was never decided", (sim) => sim.pass(60_000)],
  ])("go to the admins, and not to notify, for an item that %s", (_, turnDown) => {
    const sim = start([agent("draft"), gate("review")]).drain(observed);
    sim.decide("each[0]/review", "approve");
    turnDown(sim);
    expect(readers(sim.drain())).toEqual([
      ["each[0]/draft", "telegram:-7"],
      ["each[1]/draft", "telegram:9"],
    ]);
  });

  it("go to notify for a failed item where there is no review", () => {
    const sim = start([agent("draft"), work("send")]);
    sim.finish("each[1]/draft", observed({ key: "text" })).fail("each[1]/send");
    expect(readers(sim.drain())).toEqual([["each[1]/draft", "telegram:-7"]]);
  });
});

describe("a gate whose clean-up was cancelled is not asked again on resume", () => {
  it.each([
    ["rejected", "onReject", (sim) => sim.decide("review", "reject")],
    ["expired", "onTimeout", (sim) => sim.pass(60_000)],
  ])("when it was %s", (status, list, turnDown) => {
    const sim = new Simulation(plan([gate("review", { [list]: chain(work("note"), work("undo")) })]));
    turnDown(sim);
    sim.finish("note").send({ type: "cancel", by: ann });
    expect(sim.drain().run.status).toBe("cancelled");

    sim.resume();
    expect([sim.openGates, sim.running]).toEqual([[], ["undo"]]);
    expect([sim.drain().run.status, sim.timesRun("note")]).toEqual([status, 1]);
  });

  it("but one that was cancelled while it was open is", () => {
    const sim = new Simulation(plan([gate("review", { onReject: [work("undo")] })]));
    sim.send({ type: "cancel", by: ann });
    sim.drain().resume();
    expect(sim.openGates).toHaveLength(1);
  });
});

describe("a child in which only some items of a map failed", () => {
  const start = (steps, more) => {
    const children = { part: plan(steps, { name: "part", onFailure: [work("tell")] }) };
    return new Simulation(plan([call("child", "part", more), call("other", "part")], { children }));
  };
  const each = (more) => [map("each", 2, [work("do")], more)];

  it("runs its onFailure, with that item's error, and no other child does", () => {
    const sim = start(each()).fail("child/each[0]/do", "no disk").finish("child/each[1]/do");
    expect(sim.inFlight.get("child/tell").values.error).toBe("child/each[0]/do: no disk");
    expect([sim.drain().run.status, sim.timesRun("other/tell")]).toEqual(["partial-failed", 0]);

    sim.resume();
    expect([sim.drain().run.status, sim.timesRun("child/tell")]).toEqual(["done", 1]);
  });

  it.each([
    [0, "the map", each({ continuesOnError: true }), {}],
    [1, "the step that calls it", each(), { continuesOnError: true }],
  ])("runs it %i times when %s goes on after an error", (times, _, steps, more) => {
    const sim = start(steps, more).fail("child/each[0]/do").drain();
    expect([sim.run.status, sim.timesRun("child/tell")]).toEqual(["done", times]);
  });
});
