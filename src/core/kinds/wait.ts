import type { Template, WaitStep } from "../../definition/plan.js";
import { renderArguments, renderText } from "../../definition/render.js";
import { compute } from "../computation.js";
import { conclude, controlStep } from "../conclude.js";
import type { Objection } from "../event.js";
import { fail } from "../frame.js";
import { findState, lookupIn } from "../lookup.js";
import { type Machine, type Node, save, setTask, stateOf, taskBase } from "../machine.js";
import type { StepRules, WaitRules } from "../rules-port.js";
import type { EventWait, StoredEvent } from "../wait.js";
import { closeWait, openWait, replaceWait, waitBase } from "../waits/waiting.js";

/** With one of these conditions, the author has chosen whose messages or runs a wait may read. */
const SAYS_WHOSE = /^(payload\.)?(user|conversation|channel|run|workflow)(_id)?(_is|_is_not)?$/;

export const waitRules: StepRules<"wait"> = {
  enter: controlStep(enterWait),
  receive(machine, node, _task, outcome) {
    const state = stateOf(machine, node);
    const wait = state.waits?.find((one) => one.kind === "event");
    if (!wait) return;
    if (!outcome.ok) fail(machine, node, outcome.error);
    else if (outcome.event) {
      // Another wait of this run may have used it since the search began.
      if (useEvent(machine, node, wait, outcome.event)) searchEvents(machine, node, wait);
    } else if (wait.expiresAt === undefined) {
      closeWait(machine, state, { ...wait, status: "expired" });
      fail(machine, node, `the event ${wait.event} did not come in time`);
    } else {
      state.hasSearched = true;
      save(machine, state);
    }
  },
  steers: true,
};

export const timeWaitRules: WaitRules<"time"> = {
  parks: true,
  expire(machine, node, wait) {
    closeWait(machine, stateOf(machine, node), { ...wait, status: "expired" });
    conclude(machine, node, { result: new Date(wait.expiresAt).toISOString() });
  },
};

export const eventWaitRules: WaitRules<"event"> = {
  parks: true,
  answer: (machine, node, wait, { event }) => useEvent(machine, node, wait, event),
  /** An event may have been stored in time while no process was there to pass it on, so there is one last search. */
  expire(machine, node, wait) {
    const overdue = { ...wait, expiresAt: undefined };
    const state = stateOf(machine, node);
    if (state.kind === "wait") state.hasSearched = undefined;
    replaceWait(machine, node, overdue);
    searchEvents(machine, node, overdue);
  },
};

function enterWait(machine: Machine, node: Node<"wait">): void {
  const { on, timeoutMs = 0 } = node.step;
  const { waits: [open] = [], hasSearched } = stateOf(machine, node);
  if (open?.kind === "event" && !hasSearched) searchEvents(machine, node, open);
  if (open) return;
  if (!("event" in on)) {
    waitForTime(machine, node, on);
    return;
  }
  const match = renderArguments(on.match, lookupIn(machine, node.frame.scope));
  // The condition that differs from run to run is the one by which an event best finds its wait.
  const findBy = Object.keys(on.match).sort(
    (a, b) => Number("literal" in (on.match[a] ?? {})) - Number("literal" in (on.match[b] ?? {})),
  );
  const latest = machine.world.now + timeoutMs;
  const wait: EventWait = {
    ...waitBase(machine, node),
    kind: "event",
    event: on.event,
    match,
    findBy,
    conversation: findBy.some((name) => SAYS_WHOSE.test(name)) ? undefined : machine.run.trigger.conversation,
    latest,
    expiresAt: latest,
  };
  openWait(machine, node, wait);
  searchEvents(machine, node, wait);
}

function waitForTime(machine: Machine, node: Node<"wait">, on: Exclude<WaitStep["on"], { event: string }>): void {
  const { now } = machine.world;
  const isLength = "length" in on;
  const template = isLength ? on.length : on.until;
  const text = renderText(template, lookupIn(machine, node.frame.scope)).trim();
  const read = compute(machine, node, isLength ? "length" : "time", () =>
    isLength ? { kind: "length", text } : { kind: "time", text, saidAt: saidAt(machine, node, template) },
  );
  if (!read) return;
  if ("error" in read) {
    fail(machine, node, read.error);
    return;
  }
  const expiresAt = Number(read.value) + (isLength ? now : 0);
  if (expiresAt <= now) conclude(machine, node, { result: new Date(expiresAt).toISOString() });
  else openWait(machine, node, { ...waitBase(machine, node), kind: "time", expiresAt });
}

/** "Tomorrow" is the day after it was written, however long a gate has kept the run since. */
function saidAt(machine: Machine, { frame: { scope } }: Node, template: Template): number {
  const { run, world } = machine;
  const times = template.flatMap((part) => {
    if (typeof part === "string" || part.root === "config") return [];
    if (part.root === "steps") return [findState(machine, scope, part.path[0] ?? "")?.finishedAt ?? world.now];
    if (part.root === "item") return [mapStartOf(machine, scope.prefix) ?? world.now];
    return [machine.steps.get(scope.workflowPrefix.slice(0, -1))?.startedAt ?? run.createdAt];
  });
  return times.length > 0 ? Math.max(...times) : world.now;
}

const mapStartOf = ({ steps }: Machine, itemPrefix: string): number | undefined =>
  steps.get(itemPrefix.replace(/\[\d+\]\/$/, ""))?.startedAt;

/** The search runs once the wait is stored. An event that it misses is stored later still, and then finds the wait. */
function searchEvents(machine: Machine, node: Node, wait: EventWait): void {
  // Counting the searches keeps the outcome of one that began before the deadline from passing for the last.
  const attempt = stateOf(machine, node).attempt + (wait.expiresAt === undefined ? 1 : 0);
  setTask(machine, { ...taskBase(machine, node), attempt, kind: "search", wait, used: machine.run.usedEvents ?? [] });
}

function useEvent(machine: Machine, node: Node, wait: EventWait, event: StoredEvent): Objection | undefined {
  const { run } = machine;
  if (run.usedEvents?.includes(event.id) || event.storedAt > wait.latest) return "superseded";
  run.usedEvents = [...(run.usedEvents ?? []), event.id];
  closeWait(machine, stateOf(machine, node), { ...wait, status: "decided" });
  const { name, payload } = event.event;
  conclude(machine, node, { result: JSON.stringify(payload), exact: true, outputs: { payload, event: name } });
  return undefined;
}
