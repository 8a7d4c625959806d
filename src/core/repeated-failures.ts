import { audienceFor, isUnasked } from "./audience.js";
import type { Machine } from "./machine.js";
import type { Notice } from "./notice.js";
import type { Failure, Run } from "./state.js";

/** For each workflow and admin, the failure that they were last told of. */
const TOLD = "failures-told";
const COMPARED_LENGTH = 2000;
const TIMES = /\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d(\.\d+)?/g;

/**
 * Whether nobody waits for word of the run, so that its failure is news only if it differs from the last. Someone who
 * started it in the console, resumed it or decided one of its gates does wait.
 */
export function isUnwatched({ run, steps }: Machine): boolean {
  if (!isUnasked(run.trigger) || run.trigger.user?.operator || run.resumes) return false;
  return ![...steps.values()].some((state) => "gate" in state && state.gate?.decision);
}

/** Tells each admin of the failure, unless it is the one that they last heard of. */
export function tellFailureOnce(machine: Machine, notice: Notice, failures: Failure[]): void {
  const { run, changes } = machine;
  // Each run's errors may hold its own id and the time, and still be the same failure.
  const cause = [run.error, ...failures.map(({ step, key, error }) => `${step} ${key} ${error}`)].join("\n");
  const value = cause.replaceAll(run.id, "").replace(TIMES, "").slice(0, COMPARED_LENGTH);
  for (const { conversation, key } of hearers(machine)) {
    changes.outbox.push({ conversation, notice, run: run.id, unless: { space: TOLD, key, value } });
    changes.records.push({ space: TOLD, key, value });
  }
  changes.records.push(failing(run));
}

/** After a success, the same failure is news again. */
export function forgetFailure(machine: Machine): void {
  if (!isUnasked(machine.run.trigger)) return;
  for (const { key } of [...hearers(machine), failing(machine.run)])
    machine.changes.records.push({ space: TOLD, key, value: undefined });
}

/** The record that stands from an unwatched failure of a workflow until its next success. */
export function failing({ workflow }: Run): { space: string; key: string; value: string } {
  return { space: TOLD, key: workflow, value: "failing" };
}

function hearers({ run, plan }: Machine): { conversation: string; key: string }[] {
  const conversations = new Set(audienceFor(run, plan, { about: "failure" }));
  return [...conversations].map((conversation) => ({ conversation, key: `${run.workflow} ${conversation}` }));
}
