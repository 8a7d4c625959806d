import { SetupError } from "../config/home.js";
import type { HookEvent } from "../core/notice.js";
import type { Json } from "../definition/plan.js";
import type { ExtraWrites } from "../engine/store-port.js";
import type { EventOrigin } from "./triggers-port.js";

const EVENT_NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.:/-]{0,199}$/u;

/** What to commit so that an event is stored. */
export function eventCommit(
  name: string,
  payload: Json,
  { key, source = "library", ...where }: EventOrigin,
  depth = 0,
): ExtraWrites {
  if (!EVENT_NAME.test(name)) {
    throw new SetupError(
      `${JSON.stringify(name.slice(0, 80))} is not an event name. Use letters, digits and dots, such as deploy.finished.`,
    );
  }
  const event: HookEvent = { name, time: new Date().toISOString(), source, payload, ...where, depth };
  return { key: key === undefined ? undefined : `emit:${key}`, events: [event] };
}
