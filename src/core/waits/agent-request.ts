import { audienceFor } from "../audience.js";
import type { RequestEvent } from "../event.js";
import { currentTask, type Machine, stateOf } from "../machine.js";
import { logAt } from "../status-log.js";
import { openWait, waitBase } from "./waiting.js";

/** An agent holds a slot and a process while it waits, so it goes on without an answer after this. */
const PATIENCE_MS = 60 * 60_000;

/** Opens no wait when there is nobody to ask, when the attempt is over, or when the run is allowed that already. */
export function openRequest(machine: Machine, event: RequestEvent): void {
  const { task, token, request } = event;
  const { run, plan, world } = machine;
  const node = machine.active.get(task.key);
  if (!node || !currentTask(machine, task)) return;
  const isPermission = request.kind === "permission";
  if (isPermission && request.scopeKey !== undefined && run.allowed?.includes(request.scopeKey)) return;
  const usual = audienceFor(run, plan, { about: "permission" });
  const audience = isPermission && request.isForAdmins ? [...usual, ...adminsToAsk(machine)] : usual;
  if (audience.length === 0 && !isFollowed(machine, event)) return;

  const state = stateOf(machine, node);
  const wait = { ...waitBase(machine, node), ...request, token, title: state.title };
  openWait(machine, node, { ...wait, expiresAt: world.now + PATIENCE_MS }, audience);
  logAt(machine, state, {
    type: "asked",
    kind: request.kind,
    token,
    text: isPermission ? request.request : request.question,
  });
}

/** Nobody, when the person who asked is one. */
function adminsToAsk({ run: { trigger, reviewers } }: Machine): string[] {
  return trigger.user?.operator || reviewers.includes(trigger.user?.id ?? "") ? [] : reviewers;
}

/**
 * Whether someone outside chat may be there to answer. An author who lists `ask` expects to be asked. A request for a
 * permission comes unplanned, and must not hold up a script for an hour.
 */
function isFollowed({ run: { trigger } }: Machine, { request, isAttended = false }: RequestEvent): boolean {
  if (isAttended || trigger.source === "http") return true;
  return request.kind === "question" && (trigger.source === "cli" || trigger.source === "library");
}
