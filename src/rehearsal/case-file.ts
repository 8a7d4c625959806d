import * as z from "zod/mini";
import type { Trigger } from "../core/state.js";
import { withoutIndexes } from "../core/tree.js";
import type { Place } from "../definition/document/place.js";
import { later, read, readFields } from "../definition/document/read.js";
import { bindInputs } from "../definition/inputs.js";
import type { Json, JsonObject, Plan, Step } from "../definition/plan.js";
import { suggest } from "../definition/suggest.js";
import { checkGiven } from "./given.js";
import type { Signatures } from "./placeholders.js";
import { firstKeyAt, namesOfKey, stepsByPath } from "./step-names.js";

/** These change things that a scratch home has no copy of. */
const NEVER_REAL = ["send_message", "save_workflow_draft"];

const anything = (): z.ZodMiniOptional<z.ZodMiniUnknown> => later(z.optional(z.unknown()));
const wording = z.union([
  z.string(),
  z.object({ contains: z.array(z.string().check(z.minLength(1))).check(z.minLength(1)) }),
]);
const STATUSES = ["done", "failed", "partial-failed", "rejected", "expired"] as const;

export const fileSchema = z.object({ workflow: z.string(), cases: later(z.unknown()) });
const caseSchema = z.object({
  name: z.string(),
  inputs: anything(),
  trigger: z.optional(
    z.object({ text: z.optional(z.string()), user: z.optional(z.string()), payload: z.optional(z.unknown()) }),
  ),
  given: anything(),
  real: anything(),
  expect: anything(),
});
const expectSchema = z.object({
  status: z.optional(z.enum(STATUSES)),
  result: z.optional(wording),
  ran: anything(),
  skipped: anything(),
  prompts: anything(),
});

export type Wording = z.output<typeof wording>;

export interface Expectations {
  status?: (typeof STATUSES)[number];
  result?: Wording;
  ran: string[];
  skipped: string[];
  prompts: [step: string, Wording][];
}

export interface TestCase {
  name: string;
  line: number;
  inputs: JsonObject;
  trigger: Pick<Trigger, "text" | "payload"> & { user?: string };
  given: Map<string, Place>;
  real: string[];
  expect: Expectations;
}

/** Reads a file's cases. Each problem is reported at its place, in the file's diagnostics. */
export function readCases(list: Place, plan: Plan, capabilities: Signatures): TestCase[] {
  const steps = stepsByPath(plan);

  /** A bare id names every step that has it, in the workflow and in its children. */
  function stepsCalled(name: string, place: Place): Step[] {
    const found = [...steps].filter(([path]) => namesOfKey(path).includes(withoutIndexes(name)));
    if (found.length === 0) place.error(`${plan.name} has no step "${name}"`, suggest(name, [...steps.keys()]));
    else if (name !== withoutIndexes(name))
      checkIndexes(
        name,
        found.map(([path]) => firstKeyAt(path, steps)),
        place,
      );
    return found.map(([, step]) => step);
  }

  const namesAt = (place: Place): string[] =>
    place.items().map((item) => {
      stepsCalled(item.text ?? "", item);
      return item.text ?? "";
    });

  function readReal(place: Place, given: Place[]): string[] {
    for (const item of place.items()) {
      if (given.some(({ name }) => name === item.text))
        item.error(`"${item.text}" is under given too, so it would not be real`, "take it out of one of them");
      for (const step of stepsCalled(item.text ?? "", item)) {
        const call = step.kind === "capability" ? step.call : "";
        if (!["agent", "script", "capability"].includes(step.kind))
          item.error(`a ${step.kind} does no work of its own`);
        else if (plan.checkout) item.error("a test has no checkout for a real step to work in");
        else if (NEVER_REAL.includes(call))
          item.error(`${call} is never real in a test`, "check what it is given, under prompts");
      }
    }
    return place.items().map(({ text = "" }) => text);
  }

  function readExpectations(place: Place): Expectations {
    const { status, result } = place.exists ? readFields(place, expectSchema) : {};
    const prompts = mappingAt(place.get("prompts")).flatMap((entry): Expectations["prompts"] => {
      stepsCalled(entry.name, entry.key);
      const wanted = read(entry, wording);
      return wanted === undefined ? [] : [[entry.name, wanted]];
    });
    const [ran, skipped] = [namesAt(place.get("ran")), namesAt(place.get("skipped"))];
    const isEmpty = !place.get("status").exists && !place.get("result").exists;
    if (isEmpty && ran.length + skipped.length + place.get("prompts").entries().length === 0) {
      place.error("this case expects nothing, so it could never fail", "add expect: { status: done }");
    } else {
      for (const { key, name } of place.entries().filter(({ exists }) => !exists))
        key.error(`"${name}" is blank, so it checks nothing`, 'give it a value, such as "" for an empty result');
    }
    return { status, result, ran, skipped, prompts };
  }

  function readCase(place: Place): TestCase {
    const { name = "", trigger = {} } = readFields(place, caseSchema);
    const given = mappingAt(place.get("given"));
    for (const entry of given) {
      for (const step of stepsCalled(entry.name, entry.key)) checkGiven(entry, step, capabilities);
    }
    return {
      name,
      line: place.line,
      inputs: readInputs(place.get("inputs"), plan),
      trigger: { ...trigger, payload: trigger.payload as Json | undefined },
      given: new Map(given.map((entry) => [entry.name, entry])),
      real: readReal(place.get("real"), given),
      expect: readExpectations(place.get("expect")),
    };
  }

  if (list.exists && list.items().length === 0) list.error("there are no cases");
  return list.items().map(readCase);
}

/** A name that is no step's key would be given nothing, and would always count as skipped. */
function checkIndexes(name: string, firstKeys: string[], place: Place): void {
  if (firstKeys.includes(name.replace(/\[[1-9]\d*\]/g, "[0]"))) return;
  place.error(`no step has the key "${name}"`, `write it like ${firstKeys[0]}`);
}

function readInputs(place: Place, { inputs }: Plan): JsonObject {
  const written = Object.fromEntries(mappingAt(place).map((entry) => [entry.name, entry.text ?? entry.json()]));
  const { values, problems } = bindInputs(inputs, written);
  for (const { input, message } of problems) place.get(input).error(message);
  return values;
}

function mappingAt(place: Place): Place[] {
  if (place.exists && !place.isMap) place.error(`"${place.name}" must be a mapping`);
  return place.entries();
}
