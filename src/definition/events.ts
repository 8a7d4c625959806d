import * as z from "zod/mini";
import type { Place } from "./document/place.js";
import { OWN_EVENTS } from "./plan.js";
import { fold, slipsBetween, suggest } from "./suggest.js";

/** What a trigger, a hook or a wait listens for. */
export const eventPattern = (): z.ZodMiniString<string> =>
  z.string().check(
    z.regex(/^(\*|[^\s*]+(\.\*)?)$/, {
      error: 'this must be an event\'s name, such as run.failed, a prefix such as run.*, or "*"',
    }),
  );

/** Anyone may send any name, so this is no error. But an alert on `run.faild` would stay silent when it is needed. */
export function checkEventName(place: Place): void {
  const name = place.text ?? "";
  if (name.includes("*") || OWN_EVENTS.some((own) => own === name)) return;
  const [family] = /^(run|gate|ask)\./i.exec(name) ?? [];
  const meant = OWN_EVENTS.filter(
    (own) => slipsBetween(fold(name), own) <= 1 || (family && own.startsWith(family.toLowerCase())),
  );
  if (meant.length > 0) place.warn(`Cuegate sends no event called "${name}"`, suggest(name, meant));
}
