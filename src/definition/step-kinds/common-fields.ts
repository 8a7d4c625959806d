import { dirname, resolve } from "node:path";
import * as z from "zod/mini";
import { readCheck } from "../compile/fields.js";
import type { Unit } from "../compile/unit.js";
import type { Place } from "../document/place.js";
import { later } from "../document/read.js";
import { count, data, duration, filled, flag, may, names, spelt, text } from "../field-types.js";
import type { ExecutedStep } from "../plan.js";
import { outputSchema, outputType } from "../schema.js";
import type { Remark, StepContext } from "./step-kind-port.js";

const DEFAULT_TIMEOUT_MS = 600_000;

const observeSchema = z.object({
  label: z.optional(text),
  from: z.optional(z.union([z.literal("result"), z.object({ file: filled })])),
  as: z.optional(z.enum(["inline", "artifact"])),
});

/** The fields of every step. compile/steps.ts reads them. */
export const commonFields = {
  id: spelt(() => /^[^/[\]\p{Cc}]{1,100}$/u, "an id has 1 to 100 characters, and no /, [ or ]"),
  title: may(text, "What people see in place of the id"),
  description: z.optional(text),
  when: may(z.union([filled, flag]), "A reference, or JSONata with references. The step is skipped unless it holds"),
  onError: may(z.enum(["fail", "continue"]), "With continue, its failure is recorded and the run goes on"),
  dependsOn: may(names, "Steps to wait for, beside those that it refers to"),
  independent: may(flag, "Waits for no gate above it; a gate so marked waits for no step above it"),
  timeout: may(duration, "Seconds, or a time such as 90s or 2h"),
  observe: may(observeSchema, "Posts its result or a file when it is done"),
  phase: may(filled, "Its group on the progress card"),
};

export type CommonFields = Partial<Omit<z.output<z.ZodMiniObject<typeof commonFields>>, "onError">> & {
  onError?: unknown;
};

/** The fields of a step that does work, in attempts. */
export const executedFields = {
  ...commonFields,
  check: later(may(data, "run, with a command; or file_nonempty, choice_in or collection_has, with its arguments")),
  retries: may(count, "More attempts after a failure"),
  idempotent: may(flag, "Safe to run again after a crash"),
};

export const outputsField = later(
  may(z.record(z.string(), z.union([outputType, outputSchema])), "Typed fields for later steps"),
);
export const secretsField = may(names, "Variables of .env, for this step alone");
export const argumentsField = later(may(data, "Its arguments, which may hold references"));

type Executed = Pick<ExecutedStep, "id" | "needs" | "timeoutMs" | "retries" | "idempotent" | "check">;

/** The text of the file that a field names, by a path that starts at the workflow's folder. */
export function readNamedFile(unit: Unit, field: Place): { path: string; text: string } | undefined {
  const path = resolve(dirname(field.source.file), field.text ?? "");
  const found = unit.library.text(path);
  return "problem" in found ? field.error(found.problem, found.hint) : { path, text: found.value };
}

export function compileExecuted(
  { unit, node, fields, base }: StepContext<z.ZodMiniObject<typeof executedFields>>,
  isIdempotentByDefault = false,
): Executed {
  const { retries = 0, idempotent = isIdempotentByDefault } = fields;
  const timeoutMs = base.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  return { ...base, timeoutMs, retries, idempotent, check: readCheck(unit, node) };
}

export function remarksOn(check: ExecutedStep["check"]): Remark[] {
  if (!check) return [];
  const subject = check.name === "run" ? (check.command.trim().split("\n")[0] ?? "").slice(0, 40) : check.name;
  return [{ kind: "check", subject }];
}
