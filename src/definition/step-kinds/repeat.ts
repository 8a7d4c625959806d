import * as z from "zod/mini";
import { goBackTo, schemaOf, valuesOf } from "../compile/check-references.js";
import { templateAt } from "../compile/unit.js";
import type { Place } from "../document/place.js";
import { later } from "../document/read.js";
import { filled, may, positive, scalar, text } from "../field-types.js";
import type { JsonObject, RepeatStep } from "../plan.js";
import { loneReference } from "../references.js";
import { asText } from "../render.js";
import { commonFields } from "./common-fields.js";
import type { StepContext, StepKind } from "./step-kind-port.js";

const schema = z.object({
  kind: z.literal("repeat"),
  ...commonFields,
  from: filled,
  until: filled,
  equals: later(z.optional(scalar)),
  feedback: z.optional(text),
  max: may(positive, "Rounds before it fails"),
});

export const repeatKind: StepKind<RepeatStep, typeof schema> = {
  schema,
  compile,
  outputs: () => ({ feedback: { type: "string" }, rounds: { type: "integer" } }),
  graph: ({ from }) => ({ shape: "diamond", back: { to: from, label: "repeat" } }),
  isCheckpoint: true,
  isPassedOverForResult: true,
  isRefusedInMap: true,
  earlyFields: ["feedback"],
};

function compile({ unit, node, fields, base }: StepContext<typeof schema>): RepeatStep | undefined {
  const { place } = node;
  const { from, max = 3 } = fields;
  if (from) unit.deferredChecks.push(() => goBackTo(unit, node, place.get("from")));
  const feedback = fields.feedback ? templateAt(unit, place.get("feedback"), node) : undefined;
  const until = loneReference(templateAt(unit, place.get("until"), node));
  if (fields.until && !until) {
    const hint = 'for example "{{steps.review.approved}}", with "equals" for another value than true';
    place.get("until").error('"until" must be one reference', hint);
  }
  if (!from || !until) return undefined;
  const equals = place.get("equals").json(true) ?? true;
  unit.deferredChecks.push(() => refuseImpossible(place.get("until"), schemaOf(unit, until), asText(equals)));
  return { ...base, kind: "repeat", from: from.trim(), until, equals, feedback, max };
}

function refuseImpossible(until: Place, known: JsonObject, wanted: string): void {
  const values = valuesOf(known);
  const isNumber = known.type === "integer" || known.type === "number";
  const canHold = values ? values.includes(wanted) : !isNumber || Number.isFinite(Number(wanted));
  if (!canHold)
    until.error(`this is never ${wanted}`, `set "equals" to ${values ? `one of ${values.join(", ")}` : "a number"}`);
}
