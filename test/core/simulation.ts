import { createMachine } from "../../src/core/create-machine.js";
import { lookupIn } from "../../src/core/lookup.js";
import { transition } from "../../src/core/transition.js";
import { viewOf } from "../../src/engine/view.js";

export const ann = { id: "telegram:1", name: "Ann" };
export const bob = { id: "telegram:2", name: "Bob" };

const copy = (value) => JSON.parse(JSON.stringify(value));

/** In these plans a condition is the text "true" or "false", and a length is in milliseconds. */
const workOut = ([key, { expression, text }]) => ({
  type: "computed",
  key,
  computed: { value: expression ? expression[0] === "true" : Number(text) },
});

/**
 * Drives the scheduler as the engine would. It keeps only what the changes say to store, and unless told otherwise
 * rebuilds the run from that before every event, so each test also shows that the stored state is complete.
 */
export class Simulation {
  now = 1000;
  outbox = [];
  rewrites = [];
  events = [];
  attempts = [];
  activity = [];
  waits = new Map();
  /** How many more agents there is room for. */
  slots = Number.POSITIVE_INFINITY;
  /** Every task that was asked for, in order. */
  started = [];
  inFlight = new Map();
  #stored;
  #machine;
  #tokens = 0;

  constructor(plan, { reloads = true, slots, backoffMs = 0, ...run } = {}) {
    this.slots = slots ?? this.slots;
    this.backoffMs = backoffMs;
    this.plan = plan;
    this.reloads = reloads;
    const trigger = { source: "chat", time: "2030-01-01T00:00:00Z", user: ann, conversation: "telegram:-5" };
    const start = { id: "flow-0001", workflow: plan.name, inputs: {}, trigger, workspace: "/w", readable: [] };
    const routing = { attachments: [], audience: ["telegram:-5"], reviewers: ["telegram:9"], createdAt: 0 };
    this.#stored = { run: { ...start, ...routing, status: "queued", ...run }, steps: new Map(), items: new Map() };
    this.send({ type: "begin" });
  }

  /** Gives the scheduler's objection, if it has one. */
  send(...events) {
    const newToken = () => `token-${++this.#tokens}`;
    const takeSlot = () => this.slots > 0 && this.slots-- > 0;
    const world = { now: this.now, newToken, takeSlot, backoffMs: this.backoffMs, executes: true };
    if (this.reloads || !this.#machine) {
      const { run, steps, items } = this.#stored;
      const state = { run: copy(run), steps: new Map(copy([...steps])), items: new Map(copy([...items])) };
      this.#machine = createMachine(this.plan, state, world);
    }
    let result = transition(this.#machine, events, world);
    while (result.computations) result = transition(this.#machine, [...result.computations].map(workOut), world);
    const { changes, objection } = result;
    if (objection) return objection;
    this.#store(changes);
    this.#dispatch();
    // With no back-off a retry is due at once, and the engine's timer would say so.
    if (this.backoffMs === 0 && this.run.wakeAt <= this.now && events[0].type !== "tick") this.send({ type: "tick" });
  }

  #store(changes) {
    const { steps, items } = this.#stored;
    this.#stored.run = copy(this.#machine.run);
    for (const key of changes.removed) for (const table of [steps, items]) table.delete(key);
    for (const [key, state] of changes.steps) steps.set(key, copy(state));
    for (const [key, list] of changes.items) items.set(key, copy(list));
    for (const [token, wait] of changes.waits) this.waits.set(token, copy(wait));
    for (const kind of ["outbox", "rewrites", "events", "attempts", "activity"])
      this[kind].push(...copy(changes[kind]));
  }

  #dispatch() {
    const { tasks } = this.#machine;
    for (const key of this.inFlight.keys()) if (!tasks.has(key)) this.inFlight.delete(key);
    for (const [key, task] of tasks) {
      const old = this.inFlight.get(key);
      if (old?.kind === task.kind && old.round === task.round && old.attempt === task.attempt) continue;
      this.inFlight.set(key, task);
      this.started.push(task);
    }
  }

  get run() {
    return this.#stored.run;
  }
  get states() {
    return this.#stored.steps;
  }
  get running() {
    return [...this.inFlight.keys()];
  }
  get gates() {
    return new Map([...this.waits].filter(([, { kind }]) => kind === "gate"));
  }
  get openGates() {
    return [...this.gates.values()].filter(({ status }) => status === "open");
  }
  get view() {
    return viewOf(this.#stored, this.plan, this.openGates);
  }
  get statuses() {
    return Object.fromEntries(this.view.steps.map(({ id, status }) => [id, status]));
  }

  /** What references give at a step that has been reached. */
  lookupAt(key) {
    return lookupIn(this.#machine, this.#machine.active.get(key).frame.scope);
  }

  timesRun(key) {
    return this.started.filter((task) => task.kind === "step" && task.key === key).length;
  }

  notices(kind) {
    return this.outbox.filter(({ notice }) => notice.kind === kind);
  }

  finish(key, outcome = {}) {
    const task = this.inFlight.get(key);
    if (!task) throw new Error(`"${key}" is not in flight; ${this.running.join(", ") || "nothing"} is`);
    this.send({ type: "finished", task, outcome: { ok: true, result: key, ...outcome } });
    return this;
  }

  fail(key, error = "broke") {
    return this.finish(key, { ok: false, error });
  }

  /** Finishes tasks until there are none. */
  drain(outcomeOf = () => ({})) {
    for (const [key, task] of this.inFlight) this.finish(key, outcomeOf(task));
    return this;
  }

  decide(step, choice, more = {}) {
    const token = more.token ?? this.openGates.find((gate) => gate.step === step)?.token;
    return this.send({ type: "answer", token, answer: { kind: "gate", choice, by: ann, ...more } });
  }

  /** Gives the request's token. */
  request(key, request) {
    const token = `token-${++this.#tokens}`;
    this.send({ type: "request", task: this.inFlight.get(key), token, request: { kind: "permission", request } });
    return token;
  }

  permit(token, choice) {
    return this.send({ type: "answer", token, answer: { kind: "permission", choice, by: ann } });
  }

  resume(more = {}) {
    return this.send({ type: "resume", changedGates: [], ...more });
  }

  pass(ms) {
    this.now += ms;
    this.send({ type: "tick" });
    return this;
  }

  crash() {
    this.#machine = undefined;
    this.inFlight.clear();
    this.send({ type: "recover" });
    return this;
  }
}
