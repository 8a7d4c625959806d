import fc from "fast-check";
import { expect, it } from "vitest";
import { hasEnded } from "../../src/core/state.js";
import { branch, call, chain, gate, map, plan, repeat, work } from "../support/plans.js";
import { ann, Simulation } from "./simulation.js";

/** A small generator of its own, so that one number from fast-check stands for a whole plan and its history. */
function dice(seed) {
  let state = seed;
  return (sides) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (state >>> 8) % sides;
  };
}

function randomPlan(roll) {
  let count = 0;
  const children = {};
  const some = (most, make) => Array.from({ length: 1 + roll(most) }, make);
  const step = (depth, inMap) => {
    const id = `s${count++}`;
    const inner = (mapped) => some(2, () => step(depth + 1, mapped));
    const kind = depth > 2 ? 9 : roll(10);
    if (kind === 0 && !inMap)
      return map(id, roll(4), inner(true), {
        onError: roll(3) ? "collect" : "fail",
        concurrency: [1, 2, undefined][roll(3)],
      });
    if (kind === 1) return branch(id, ["a", "b", "c"][roll(3)], { a: inner(inMap), b: inner(inMap) });
    if (kind === 2) {
      children[id] = plan(graph(3, depth + 1), { name: id, onFailure: roll(3) ? [] : [work(`s${count++}`)] });
      return call(id, id);
    }
    if (kind < 5 && !inMap) return gate(id);
    return work(id, { retries: roll(2), idempotent: roll(2) === 0 });
  };
  const graph = (most, depth) => {
    const steps = some(most, () => step(depth, false));
    return steps.map((one, index) => {
      const needs = steps.slice(0, index).flatMap(({ id }) => (roll(3) === 0 ? [] : [id]));
      if (one.kind !== "gate" || needs.length === 0) return { ...one, needs };
      const target = needs[roll(needs.length)];
      return roll(3)
        ? gate(one.id, { needs, reviseTo: target, maxRevisions: 2 })
        : repeat(one.id, target, `steps.${target}.good`, { needs });
    });
  };
  const steps = graph(7, 0);
  return plan(steps, {
    children,
    maxParallel: 1 + roll(4),
    onFailure: roll(3) ? [] : chain(work("undo"), work("alert")),
  });
}

/** The keys of all that a step waits for, through every step that holds it. */
function needsOf(root, key) {
  const find = (steps, prefix) => {
    for (const step of steps) {
      const own = prefix + step.id;
      const item = key.startsWith(`${own}[`) && key.slice(0, key.indexOf("/", own.length) + 1);
      const child = key.startsWith(`${own}/`) && root.children[step.call];
      const inner =
        (own === key && []) ||
        (item && find(step.do, item)) ||
        (child && find([...child.steps, ...child.onFailure], `${own}/`)) ||
        find(step.cases?.flatMap((option) => option.steps) ?? [], prefix);
      if (inner) return [...inner, ...step.needs.map((need) => prefix + need)];
    }
  };
  return find([...root.steps, ...root.onFailure], "");
}

function checkSafety(sim) {
  const steps = [...sim.inFlight.values()].filter(({ kind }) => kind === "step");
  expect(steps.length).toBeLessThanOrEqual(sim.plan.maxParallel);
  for (const key of [...steps.map((task) => task.key), ...sim.openGates.map((open) => open.step)]) {
    for (const need of needsOf(sim.plan, key)) {
      const state = sim.states.get(need);
      expect(state?.status, `${key} started before ${need}`).toBe("done");
      if (state.kind !== "gate") continue;
      expect(sim.gates.get(state.gate.token), `${key} passed ${need}`).toMatchObject({
        round: state.round,
        decision: { choice: "approve" },
      });
    }
  }
}

function act(sim, roll, luck) {
  const keys = sim.running;
  const gates = sim.openGates;
  const chance = roll(100);
  if (luck.left > 0 && chance < 9) {
    luck.left -= 1;
    if (chance < 4) sim.crash();
    else if (chance < 5) sim.send({ type: "cancel", by: ann });
    else if (chance < 6) sim.pass(60_000);
    else if (chance < 7) sim.resume();
    else replayOldEvent(sim, roll);
  } else if (gates.length > 0 && (keys.length === 0 || roll(3) === 0)) {
    const { step, allow } = gates[roll(gates.length)];
    expect(sim.decide(step, roll(2) ? "approve" : allow[roll(allow.length)], { feedback: "change" })).toBeUndefined();
  } else {
    expect(keys, `the run is ${sim.run.status} with nothing to wait for`).not.toEqual([]);
    const key = keys[roll(keys.length)];
    if (roll(8) === 0) sim.fail(key);
    else sim.finish(key, { outputs: { good: roll(2) === 0 }, out: roll(4) ? undefined : key });
  }
}

/** A late result or an old button must change no step. */
function replayOldEvent(sim, roll) {
  const before = JSON.stringify([...sim.states]);
  const task = sim.started[roll(sim.started.length || 1)];
  if (task?.kind === "step" && sim.inFlight.get(task.key) !== task)
    sim.send({ type: "finished", task, outcome: { ok: true } });
  for (const { status, step, token } of sim.gates.values()) {
    if (status !== "open") expect(sim.decide(step, "approve", { token })).toBe("superseded");
  }
  expect(JSON.stringify([...sim.states])).toBe(before);
}

it.each([true, false])("random runs end, keep their order and pass no unapproved gate (reloading: %s)", (reloads) => {
  const ends = new Set();
  const property = fc.property(fc.integer({ min: 1, max: 2 ** 31 }), (seed) => {
    const roll = dice(seed);
    const sim = new Simulation(randomPlan(roll), { reloads });
    const luck = { left: 4 };
    for (let resumes = 0; resumes < 3; resumes++) {
      for (let events = 0; !hasEnded(sim.run.status); events++) {
        expect(events).toBeLessThan(5000);
        checkSafety(sim);
        act(sim, roll, luck);
      }
      ends.add(sim.run.status);
      expect([sim.running, sim.openGates, sim.run.wakeAt]).toEqual([[], [], undefined]);
      const statuses = [...sim.states.values()].map(({ status }) => status);
      expect(statuses.filter((status) => status === "running" || status === "waiting")).toEqual([]);
      if (sim.run.status === "done") expect(statuses).not.toContain("failed");
      const isFinal = ["done", "rejected", "expired"].includes(sim.run.status);
      if (sim.run.status !== "cancelled") expect(sim.resume()).toBe(isFinal ? "not-resumable" : undefined);
      else sim.resume();
    }
    const attempts = sim.started
      .filter(({ kind }) => kind === "step")
      .map(({ key, round, attempt }) => `${key} ${round} ${attempt}`);
    expect(new Set(attempts).size, "an attempt was started twice").toBe(attempts.length);
  });
  fc.assert(property, { seed: 1, numRuns: Number(process.env.CUEGATE_RUNS ?? 500), endOnFailure: true });
  expect([...ends].sort()).toEqual(["cancelled", "done", "expired", "interrupted", "partial-failed", "rejected"]);
});
