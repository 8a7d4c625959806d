import type { HookEvent } from "../core/hook-event.js";
import type { Trigger } from "../core/state.js";
import { dig, renderText } from "../definition/render.js";
import type { HookLogEntry } from "../operations/administration.js";
import type { Caller } from "../operations/caller.js";
import type { InterfaceServices } from "../operations/operations-port.js";
import { audienceOfTrigger } from "./alerts.js";
import type { Action } from "./hook.js";
import { lookupTrigger, startCommand } from "./start-command.js";

const MAX_DEPTH = 5;

export type Outcome = Pick<HookLogEntry, "outcome" | "detail" | "run">;

/** Does one action of a hook. `key` is its inbox key, so that doing it again after a crash changes nothing. */
export async function perform(
  services: InterfaceServices,
  action: Action,
  event: HookEvent,
  key: string,
): Promise<Outcome> {
  const { operations, log } = services;
  if (action.type === "none") return { outcome: "skipped", detail: action.reason };
  if (action.type === "workflow") return start(services, action, event, key);
  const lookup = lookupTrigger(triggerOf(event, true));
  if (action.type === "log") {
    const detail = renderText(action.message, lookup);
    log[action.level]({ event: event.name }, detail);
    return { outcome: "fired", detail };
  }
  const text = operations.withoutSecrets(renderText(action.text, lookup));
  if (!text.trim()) return { outcome: "skipped", detail: "the message is empty" };
  const named = [...action.to, ...(action.reply && event.conversation ? [event.conversation] : [])];
  const to = named.length > 0 ? named : undefined;
  const audience = await audienceOfTrigger(operations, { about: "message", to, notify: [] });
  if (audience.length === 0) {
    return { outcome: "failed", detail: 'the message has nowhere to go: give it a "to", or add an admin' };
  }
  await operations.commit({
    key,
    outbox: audience.map((conversation) => ({ conversation, notice: { kind: "message", text, files: [] } })),
  });
  return { outcome: "fired", detail: `sent a message to ${audience.join(", ")}` };
}

async function start(
  services: InterfaceServices,
  { workflow, inputs, reply }: Extract<Action, { type: "workflow" }>,
  event: HookEvent,
  key: string,
): Promise<Outcome> {
  const { operations, catalog } = services;
  if (event.depth >= MAX_DEPTH) {
    return { outcome: "failed", detail: `${workflow} was not started: the limit is ${MAX_DEPTH} chained hooks` };
  }
  if (event.source === "engine" && dig(event.payload, ["workflow"]) === catalog.find(workflow)?.name) {
    return { outcome: "skipped", detail: `${workflow} is not started by its own runs` };
  }
  const command = startCommand(workflow, inputs, triggerOf(event, true));
  const caller = operations.as(await callerBehind(services, event));
  // Even an admin who caused the event did not choose the values that it brings.
  const answer = await caller.send({ ...command, trigger: triggerOf(event, reply), trusted: false }, { key });
  if (!answer.refused) return { outcome: "fired", detail: `started ${answer.run.id}`, run: answer.run.id };
  if (answer.refused === "duplicate") return { outcome: "fired", detail: `started ${answer.run}`, run: answer.run };
  if (answer.refused === "not-allowed") {
    return { outcome: "skipped", detail: `${event.user?.id}, who caused the event, may not start ${workflow}` };
  }
  return { outcome: answer.refused === "disabled" ? "skipped" : "failed", detail: answer.message };
}

/** An event that a person caused starts only what that person may start now. */
async function callerBehind({ operations }: InterfaceServices, { user, source }: HookEvent): Promise<Caller> {
  if (!user) return {};
  // A host or a program that names the person has let them in by its own rules.
  const isVouchedFor = source !== "chat" && source !== "engine";
  return isVouchedFor ? { user, authorised: true } : { ...(await operations.absentCaller(user.id)), user };
}

/** A run answers in its trigger's conversation, so that is left out unless a reply was asked for. */
export function triggerOf({ name, time, payload, user, conversation, depth }: HookEvent, reply: boolean): Trigger {
  const text = dig(payload, ["text"]) ?? dig(payload, ["content"]);
  return {
    source: "event",
    event: name,
    time,
    payload,
    text: typeof text === "string" ? text : undefined,
    user,
    conversation: reply ? conversation : undefined,
    depth: depth + 1,
  };
}
