import fc from "fast-check";
import { expect, it } from "vitest";
import { hasEnded } from "../../src/core/state.js";
import { agent, ask, branch, call, chain, gate, map, plan, repeat, wait, work } from "../support/plans.js";
import { ann, bob, Simulation } from "./simulation.js";

/**
 * Gives the numbers that fast-check chose, one for each choice, and 0 once they run out. Every 0 picks the plainest
 * option, so shrinking the list shrinks the plan and its history.
 */
function choices(numbers) {
  let next = 0;
  return (sides) => (numbers[next++] ?? 0) % sides;
}

const numbers = (most) => fc.array(fc.nat(9999), { maxLength: most, size: "max" });

function randomPlan(roll) {
  let count = 0;
  const children = {};
  const some = (most, make) => Array.from({ length: 1 + roll(most) }, make);
  const step = (depth, inMap) => {
    const plain = plainStep(depth, inMap);
    const when = [undefined, undefined, undefined, undefined, ["true"], ["false"]][roll(6)];
    return { ...plain, when, continuesOnError: (roll(6) === 5 && plain.kind !== "gate") || undefined };
  };
  const personStep = (id) => {
    const kind = roll(8);
    const handler = () => (roll(3) < 2 ? undefined : [work(`s${count++}`)]);
    const alarms = roll(3) < 2 ? {} : { remindMs: 25_000, escalate: { afterMs: 30_000, to: ["telegram:7"] } };
    if (kind === 7) return wait(id, { length: ["500"] });
    if (kind === 6) return wait(id, { event: "ping", match: {} }, { timeoutMs: 30_000 });
    if (kind === 5) return ask(id, alarms);
    return gate(id, { ...alarms, approvals: kind === 4 ? 2 : undefined, onReject: handler(), onTimeout: handler() });
  };
  const plainStep = (depth, inMap) => {
    const id = `s${count++}`;
    const inner = (mapped) => some(2, () => step(depth + 1, mapped));
    const kind = depth > 2 ? roll(5) : roll(10);
    if (kind === 9 && !inMap)
      return map(id, roll(4), inner(true), {
        onError: ["collect", "collect", "fail"][roll(3)],
        concurrency: [undefined, 1, 2][roll(3)],
      });
    if (kind === 8) return branch(id, ["a", "b", "c"][roll(3)], { a: inner(inMap), b: inner(inMap) });
    if (kind === 7) {
      children[id] = plan(graph(3, depth + 1), { name: id, onFailure: roll(3) < 2 ? [] : [work(`s${count++}`)] });
      return call(id, id);
    }
    if (kind > 4) return personStep(id);
    return (roll(2) ? agent : work)(id, { retries: roll(2), idempotent: roll(2) === 1 });
  };
  const edits = (step) => (roll(2) ? [{ name: step, step, field: "result", type: "str" }] : undefined);
  const graph = (most, depth) => {
    const steps = some(most, () => step(depth, false));
    return steps.map((one, index) => {
      const needs = steps.slice(0, index).flatMap(({ id }) => (roll(3) === 0 ? [] : [id]));
      if (one.kind !== "gate" || needs.length === 0) return { ...one, needs };
      const target = needs[roll(needs.length)];
      return roll(3) < 2
        ? {
            ...one,
            needs,
            reviseTo: target,
            maxRevisions: 2,
            allow: ["approve", "revise", "reject"],
            edit: edits(target),
          }
        : repeat(one.id, target, `steps.${target}.good`, { needs });
    });
  };
  const steps = graph(7, 0);
  return plan(steps, {
    children,
    maxParallel: 1 + roll(4),
    onFailure: roll(3) < 2 ? [] : chain(work("undo"), work("alert")),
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
        find(
          [step.cases?.map((option) => option.steps), step.onReject, step.onTimeout].flat(2).filter(Boolean),
          prefix,
        );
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
      const isPassedOver = state?.isPassedOver && ["failed", "skipped"].includes(state.status);
      if (!isPassedOver) expect(state?.status, `${key} started before ${need}`).toBe("done");
      // Only its own `when` lets a run go by a gate that nobody approved.
      if (state.kind !== "gate" || (isPassedOver && state.status === "skipped")) continue;
      expect(sim.gates.get(state.gate.token), `${key} passed ${need}`).toMatchObject({
        round: state.round,
        decision: { choice: "approve" },
      });
      expect(new Set(state.outputs.approvedBy).size).toBe(state.gate.approvals ?? 1);
    }
  }
}

function act(sim, roll, luck) {
  const keys = sim.running;
  const gates = sim.openGates;
  const chance = 99 - roll(100);
  const permission = [...sim.waits.values()].find(({ kind, status }) => kind === "permission" && status === "open");
  const listening = [...sim.waits.values()].filter(({ kind, status }) => kind === "event" && status === "open");
  sim.slots = roll(4) < 3 ? Number.POSITIVE_INFINITY : 0;
  if (luck.left > 0 && chance < 14) {
    luck.left -= 1;
    if (chance < 4) crash(sim);
    else if (chance < 5) sim.send({ type: "cancel", by: ann });
    else if (chance < 7) sim.pass(60_000);
    else if (chance < 8) sim.resume();
    else if (chance < 11) replayOldEvent(sim, roll);
    else if (sim.inFlight.get(keys[0])?.kind === "step") sim.request(keys[0], "rm -r");
  } else if (permission && roll(2) === 1) {
    expect(sim.permit(permission.token, "allow")).toBeUndefined();
  } else if (gates.length > 0 && (keys.length === 0 || roll(3) === 2)) {
    decide(sim, gates[roll(gates.length)], roll);
  } else if (listening.length > 0 && roll(4) === 3) {
    const answer = { kind: "event", event: ping(sim, roll) };
    expect([undefined, "superseded"]).toContain(sim.send({ type: "answer", token: listening[0].token, answer }));
  } else if (keys.length === 0) {
    expect(sim.run.wakeAt, `the run is ${sim.run.status} with nothing to wait for`).toBeDefined();
    sim.pass(sim.run.wakeAt - sim.now);
  } else {
    const key = keys[roll(keys.length)];
    if (roll(8) === 7 && sim.inFlight.get(key).kind !== "slot") sim.fail(key);
    else if (sim.inFlight.get(key).kind === "search") sim.finish(key, { event: roll(3) ? undefined : ping(sim, roll) });
    else sim.finish(key, { outputs: { good: roll(2) === 0 }, out: roll(4) < 3 ? undefined : key });
  }
}

function decide(sim, { step, allow, asks, editable, round, approvedBy = [] }, roll) {
  const by = approvedBy.some((one) => one.by.id === ann.id) ? bob : ann;
  const choice = asks ? "answer" : editable && roll(4) === 3 ? "edit" : allow[roll(2) && roll(allow.length)];
  const values = choice === "edit" ? { [editable[0].name]: `${editable[0].default} ${round}` } : undefined;
  expect(sim.decide(step, choice, { by, values, feedback: "change" })).toBeUndefined();
}

/** Now and then it is an event that the run has used already. */
const ping = (sim, roll) => ({
  id: (sim.run.usedEvents?.length ?? 0) + (roll(4) === 3 ? 0 : 1),
  storedAt: sim.now,
  event: { name: "ping", payload: {} },
});

/** A step that had not begun, such as one that waits for a slot or a retry, must not count as interrupted. */
function crash(sim) {
  const interrupted = () => [...sim.states.values()].filter((state) => state.interrupted).map(({ key }) => key);
  const begun = [...sim.inFlight.values()].filter(({ kind }) => kind === "step").map(({ key }) => key);
  const mayBe = [...interrupted(), ...begun];
  sim.crash();
  expect(mayBe).toEqual(expect.arrayContaining(interrupted()));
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
  const property = fc.property(numbers(300), numbers(500), (shape, history) => {
    const roll = choices(history);
    const sim = new Simulation(randomPlan(choices(shape)), { reloads, backoffMs: 10 });
    const luck = { left: 4 };
    for (let resumes = 0; resumes < 3; resumes++) {
      for (let events = 0; !hasEnded(sim.run.status); events++) {
        expect(events).toBeLessThan(5000);
        checkSafety(sim);
        act(sim, roll, luck);
      }
      ends.add(sim.run.status);
      expect([sim.running, sim.openGates, sim.run.wakeAt]).toEqual([[], [], undefined]);
      expect([...sim.states.values()].flatMap(({ waits = [] }) => waits)).toEqual([]);
      expect(sim.activity.findLast(({ type }) => type === "run").status).toBe(sim.run.status);
      const statuses = [...sim.states.values()].map(({ status }) => status);
      expect(statuses.filter((status) => status === "running" || status === "waiting")).toEqual([]);
      const failed = [...sim.states.values()].filter((state) => state.status === "failed" && !state.isPassedOver);
      // What failed inside a step that goes on after errors, or in an item that was turned down, stays recorded.
      if (sim.run.status === "done")
        expect(failed.filter(({ key }) => sim.plan.steps.some(({ id }) => id === key))).toEqual([]);
      expect(new Set(sim.run.usedEvents).size).toBe(sim.run.usedEvents?.length ?? 0);
      const isFinal = ["done", "rejected", "expired"].includes(sim.run.status);
      if (sim.run.status !== "cancelled") expect(sim.resume()).toBe(isFinal ? "not-resumable" : undefined);
      else sim.resume();
    }
    const attempts = sim.started
      .filter(({ kind }) => kind === "step")
      .map(({ key, round, attempt }) => `${key} ${round} ${attempt}`);
    expect(new Set(attempts).size, "an attempt was started twice").toBe(attempts.length);
  });
  fc.assert(property, { seed: 1, numRuns: Number(process.env.CUEGATE_RUNS ?? 500) });
  expect([...ends].sort()).toEqual(["cancelled", "done", "expired", "interrupted", "partial-failed", "rejected"]);
});
