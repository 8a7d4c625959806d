import * as z from "zod/mini";
import { quoted } from "../../system/shorten.js";
import { schemaOf, valuesOf } from "../compile/check-references.js";
import { templateAt } from "../compile/unit.js";
import type { Place } from "../document/place.js";
import { later, reportType } from "../document/read.js";
import { filled, stepList } from "../field-types.js";
import { type JsonObject, listsIn, type SwitchStep } from "../plan.js";
import { loneReference } from "../references.js";
import { suggest } from "../suggest.js";
import { commonFields } from "./common-fields.js";
import type { OutputFields, OutputScope, StepContext, StepKind } from "./step-kind-port.js";

const schema = z.object({
  kind: z.literal("switch"),
  ...commonFields,
  on: filled,
  cases: later(z.record(z.string(), stepList())),
  default: later(z.optional(stepList())),
});

export const switchKind: StepKind<SwitchStep, typeof schema> = {
  schema,
  compile,
  outputs,
  branches: ({ cases }) => [...cases.map(({ value }) => value), "default"],
  graph: () => ({ shape: "diamond" }),
};

function compile({ unit, node, base, readList }: StepContext<typeof schema>): SwitchStep {
  const { place } = node;
  const [subject, listed] = [place.get("on"), place.get("cases")];
  const on = templateAt(unit, subject, node);
  if (listed.exists && listed.entries().length === 0) reportType(listed, "a mapping of values to steps");
  if (subject.text && !subject.text.includes("{{") && on.every((part) => typeof part === "string")) {
    const hint = 'write a reference, such as "{{input.kind}}"';
    subject.error("this refers to nothing, so the same case would always be chosen", hint);
  }
  const cases = listed.entries().map((entry) => ({ value: entry.name, steps: readList(entry) }));
  const hasDefault = place.entries().some(({ name }) => name.toLowerCase() === "default");
  const step: SwitchStep = {
    ...base,
    kind: "switch",
    on,
    cases,
    default: hasDefault ? readList(place.get("default")) : undefined,
  };
  unit.deferredChecks.push(() => {
    const known = schemaOf(unit, loneReference(on));
    for (const one of cases) one.value = asRendered(one.value, known);
    checkCases(step, listed, known);
  });
  return step;
}

/** A number reads as 1, however its case spells it. */
const asRendered = (value: string, { type }: JsonObject): string =>
  type === "number" && value !== "" ? String(Number(value)) : value;

/** When the possible values are known, each case must be one of them, and each of them must have a case. */
function checkCases(step: SwitchStep, listed: Place, known: JsonObject): void {
  const values = valuesOf(known);
  if (!values) return;
  for (const { name, key } of listed.entries()) {
    if (name !== "" && !values.includes(asRendered(name, known)))
      key.error(`the value is never ${quoted(name)}`, suggest(name, values));
  }
  const missing = values.filter((value) => !step.cases.some((one) => one.value === value));
  if (missing.length > 0 && !step.default)
    listed.key.error(`no case handles ${missing.map(quoted).join(", ")}`, "add a case, or default: []");
}

function outputs(step: SwitchStep, { outputsOfList }: OutputScope): OutputFields {
  const options = listsIn(step).map(outputsOfList);
  if (options.includes(undefined)) return undefined;
  // Cases may give one field different types.
  return Object.fromEntries(options.flatMap((fields) => Object.keys(fields ?? {}).map((name) => [name, {}])));
}
