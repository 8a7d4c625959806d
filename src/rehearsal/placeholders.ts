import type { Chore, Outcome, StepTask, Success } from "../core/task.js";
import type { AnswerTo, Gate } from "../core/wait.js";
import {
  type Field,
  flatten,
  type Json,
  type JsonObject,
  type Plan,
  type Step,
  type Template,
} from "../definition/plan.js";
import { loneReference } from "../definition/references.js";
import { asText, referencesIn } from "../definition/render.js";
import type { CapabilitySignature } from "../definition/signature.js";
import { outputsOf } from "../definition/step-kinds/table.js";
import { expandGlob } from "../workspace/files.js";
import { standInItem } from "./describe-step.js";

export type Signatures = Record<string, CapabilitySignature>;

const LATER = "in 1 hour";
/** The `count`-th of the people who decide in a rehearsal. */
export const somebody = (count = 1): { id: string } => ({ id: `test:person${count}` });

/** What a step gives when nobody has said: values of the declared types, which let the run go on where they can. */
export function placeholderOf({ step, plan, out }: StepTask, capabilities: Signatures): Success {
  const mapsOver = (field: string): Step[] =>
    flatten(plan.steps).filter(
      (map) =>
        map.kind === "map" && referencesIn(map.over).some(({ path }) => path[0] === step.id && path[1] === field),
    );
  const steering = steeredBy(plan, step.id);
  const fieldValue = (field: string, schema: JsonObject): Json =>
    steering.find((use) => use.field === field)?.value ?? standIn(`<${field} of ${step.id}>`, schema, mapsOver(field));
  // What an embedder's capability returns is not declared, so the fields that steer the run stand for it.
  const declared =
    outputsOf(step, { children: {}, capabilities }) ?? Object.fromEntries(steering.map(({ field }) => [field, {}]));
  const fields = Object.entries(declared).map(([field, schema]) => [field, fieldValue(field, schema)]);
  const outputs = fields.length > 0 ? Object.fromEntries(fields) : undefined;
  return { ok: true, result: asText(fieldValue("result", {})), out: out?.path, outputs };
}

/** A chore writes nothing. A map's glob is given the files that are there, or else one that is made up. */
export async function placeholderOfChore(chore: Chore): Promise<Outcome> {
  if (chore.kind !== "expand") return { ok: true };
  const found = await expandGlob(chore.run, chore.glob).catch(() => []);
  const sample = { path: `<a file of ${chore.glob}>`, name: "<name>", stem: "<stem>", relative: "<relative>" };
  return { ok: true, items: { files: found.length > 0 ? found : [sample] } };
}

/** As many approvals as a gate needs, or an ask's defaults and first options. */
export function placeholderAnswers({ asks, approvals = 1 }: Gate): AnswerTo<"gate">[] {
  if (asks) return [{ kind: "gate", choice: "answer", by: somebody(), values: placeholderValues(asks) }];
  return Array.from({ length: approvals }, (_, index) => ({
    kind: "gate",
    choice: "approve",
    by: somebody(index + 1),
  }));
}

export function placeholderValues(fields: Field[]): JsonObject {
  const answerTo = ({ name, type, options, isTime }: Field): Json => {
    const one = options?.[0] ?? (isTime ? LATER : `<${name}>`);
    if (type === "list") return options?.length === 0 ? [] : [one];
    return options ? one : type === "bool" ? true : type === "int" || type === "float" ? 1 : one;
  };
  return Object.fromEntries(fields.map((field) => [field.name, field.default ?? answerTo(field)]));
}

/** The values of a step's fields that end a repeat, take a switch into its first case, or are a time or a person. */
function steeredBy({ steps }: Plan, id: string): { field: string; value: Json | undefined }[] {
  const all = flatten(steps);
  const lone = (template: Template | string, value: Json | undefined) =>
    [typeof template === "string" ? undefined : loneReference(template), value] as const;
  const uses = [
    ...all.flatMap((step) => (step.kind === "repeat" ? [[step.until, step.equals] as const] : [])),
    ...all.flatMap((step) => {
      if (step.kind === "switch") return [lone(step.on, step.cases[0]?.value)];
      if (step.kind === "wait" && "until" in step.on) return [lone(step.on.until, LATER)];
      if (step.kind === "wait" && "length" in step.on) return [lone(step.on.length, "1h")];
      if (step.kind !== "gate" && step.kind !== "ask") return [];
      const people = [1, 2, 3].map((count) => somebody(count).id).join(", ");
      return [step.approvers, step.to, step.escalate?.to].flatMap((named = []) =>
        named.map((one) => lone(one, people)),
      );
    }),
  ];
  return uses.flatMap(([reference, value]) =>
    reference?.root === "steps" && reference.path[0] === id ? [{ field: reference.path[1] ?? "", value }] : [],
  );
}

function standIn(label: string, { type, enum: members }: JsonObject, maps: Step[]): Json {
  if (Array.isArray(members)) return members[0] ?? label;
  if (type === "array") return [standInItem(`<an item of ${label.slice(1)}`, maps)];
  // Data of no declared shape has a list wherever a map looks for one, as in `json.rows`.
  const [over] = maps.flatMap((map) => (map.kind === "map" ? referencesIn(map.over) : []));
  const item = standInItem(label, maps);
  if (over && (item !== label || over.path.length > 2))
    return over.path.slice(2).reduceRight<Json>((inner, field) => ({ [field]: inner }), [item]);
  return type === "boolean" ? true : type === "integer" || type === "number" ? 1 : label;
}
