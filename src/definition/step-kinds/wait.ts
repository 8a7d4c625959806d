import * as z from "zod/mini";
import { readTime } from "../../system/read-time.js";
import { readDuration } from "../compile/fields.js";
import type { Unit } from "../compile/unit.js";
import { templateAt } from "../compile/unit.js";
import { readConditions } from "../conditions.js";
import { later } from "../document/read.js";
import { checkEventName, eventPattern } from "../events.js";
import { data, duration, filled, may } from "../field-types.js";
import type { Reference, WaitStep } from "../plan.js";
import { loneReference, readArguments } from "../references.js";
import { commonFields } from "./common-fields.js";
import type { StepContext, StepKind } from "./step-kind-port.js";

/** As a gate's, so that a run whose event never comes does not hold its workspace for ever. */
const DEFAULT_TIMEOUT_MS = 7 * 86_400_000;
const WAYS = ["for", "until", "event"] as const;

const schema = z.object({
  kind: z.literal("wait"),
  ...commonFields,
  for: may(duration, "A length of time, such as 4h"),
  until: may(filled, 'A time, as ISO 8601 or in words such as "tomorrow 9:00"'),
  event: may(eventPattern(), "An event's name"),
  match: later(may(data, "Conditions on the event, as a hook has them. They may hold references")),
});

export const waitKind: StepKind<WaitStep, typeof schema> = {
  schema,
  compile,
  outputs: ({ on }): ReturnType<StepKind["outputs"]> =>
    "event" in on ? { payload: {}, event: { type: "string" } } : {},
  graph: ({ on }) => ({ shape: "slanted", detail: "event" in on ? on.event : undefined }),
  isPause: true,
  isPassedOverForResult: true,
};

function compile({ unit, node, fields, base }: StepContext<typeof schema>): WaitStep | undefined {
  const { place } = node;
  const [way, other] = WAYS.filter((one) => place.get(one).exists);
  if (!way || other) {
    return (other ? place.get(other).key : place).error(
      'a wait has one of "for", "until" and "event"',
      "such as for: 4h",
    );
  }
  if (way === "event") {
    checkEventName(place.get("event"));
    readConditions(place.get("match"), { takesReferences: true });
    const match = readArguments(place.get("match"), (text) => templateAt(unit, text, node));
    const timeoutMs = base.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    return { ...base, kind: "wait", timeoutMs, on: { event: fields.event ?? "", match } };
  }
  for (const extra of [place.get("match"), place.get("timeout")].filter(({ exists }) => exists)) {
    extra.key.error(`"${extra.name}" is for a wait on an event`);
  }
  const template = templateAt(unit, place.get(way), node);
  if (template.every((part) => typeof part === "string")) {
    const reading = way === "until" ? readTime(template.join(""), Date.now(), "UTC") : undefined;
    if (reading && "problem" in reading) place.get(way).error(reading.problem);
    if (way === "for") readDuration(place.get(way));
  }
  if (way === "until") markAskedTime(unit, loneReference(template));
  return { ...base, kind: "wait", on: way === "for" ? { length: template } : { until: template } };
}

/** So that an answer which is no time is asked for again, and does not fail the wait once the person has gone. */
function markAskedTime(unit: Unit, reference: Reference | undefined): void {
  const [id = "", name] = reference?.root === "steps" ? reference.path : [];
  const step = unit.nodes.get(id)?.step;
  const field = step?.kind === "ask" ? step.fields.find((one) => one.name === name) : undefined;
  if (field) field.isTime = true;
}
