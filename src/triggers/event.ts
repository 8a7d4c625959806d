import { SetupError } from "../config/home.js";
import type { HookEvent } from "../core/hook-event.js";
import type { Json } from "../definition/plan.js";
import { EVENTS_KEPT_MS, type ExtraWrites } from "../operations/operations-port.js";
import { quoted } from "../system/shorten.js";
import type { EventOrigin } from "./triggers-port.js";

/** Any name that a trigger can listen for, but one that the command line would take for an option. */
export const EVENT_NAME = /^(?!-)[^\s*\p{Cc}\p{Cs}]{1,200}$/u;
export const EVENT_NAME_RULE = "Use up to 200 characters with no space or *, such as deploy.finished";

/** These come all day whether or not anything listens, so it is no news when nothing does. */
export const isRoutine = (name: string): boolean => /^(run|gate|ask|claude|openclaw)\.|^message\.received$/.test(name);

export const isTooOld = ({ time }: HookEvent): boolean => Date.now() - Date.parse(time) > EVENTS_KEPT_MS;

/** What to commit so that an event is stored. */
export function eventCommit(
  name: string,
  payload: Json,
  { key, source = "library", ...where }: EventOrigin,
  depth = 0,
): ExtraWrites {
  if (!EVENT_NAME.test(name)) {
    throw new SetupError(`${quoted(name)} is not an event name. ${EVENT_NAME_RULE}.`);
  }
  const event: HookEvent = { name, time: new Date().toISOString(), source, payload, ...where, depth };
  return { key: key === undefined ? undefined : `emit:${key}`, events: [event] };
}
