import { lookupOf } from "../core/lookup.js";
import type { Run } from "../core/state.js";
import type { StepTask } from "../core/task.js";
import { parseList } from "../definition/inputs.js";
import type { BuiltInCheck, Json, JsonObject } from "../definition/plan.js";
import { asText, dig, gapInPath, renderArguments, templateOf } from "../definition/render.js";
import { Unreadable } from "../documents/unreadable.js";
import type { Knowledge } from "../knowledge/knowledge-port.js";
import { parseJson } from "../system/json.js";
import { messageOf } from "../system/log.js";
import { quoted } from "../system/shorten.js";
import { type Bounds, shownPath } from "../system/workspace-path.js";
import { expandGlob, readText } from "../workspace/files.js";
import { documentName } from "./document-name.js";

interface Checking {
  args: JsonObject;
  path: string;
  run: Run;
  knowledge: Knowledge;
}

/** Each gives what is wrong, if anything is. Their arguments are in `definition/signature.ts`. */
const CHECKS: Record<BuiltInCheck["name"], (checking: Checking) => Promise<string | undefined>> = {
  file_nonempty: async ({ run, path }) => ((await hasContent(run, path)) ? undefined : `${path} is empty`),

  async collection_has({ args, path, run, knowledge }) {
    const collection = asText(args.collection);
    const matches = (await expandGlob(run, path)).map((file) => file.path);
    for (const wanted of matches.length > 0 ? matches : [shownPath(run.workspace, path)]) {
      if (!(await knowledge.has(collection, documentName(run, wanted))))
        return `the collection "${collection}" does not hold ${wanted}`;
    }
    return undefined;
  },

  async choice_in({ args, path, run }) {
    const key = asText(args.key);
    const value = dig(dataIn(await readText(run, path), path), [key]);
    const allowed = listOf(args.allowed).map(asText);
    if (value === undefined) return `${path} has no "${key}"`;
    if (allowed.includes(asText(value))) return undefined;
    return `"${key}" in ${path} is ${quoted(value)}, not one of ${allowed.join(", ")}`;
  },
};

/** Why the step's work does not pass its check, if it does not. */
export async function failedCheck(
  check: BuiltInCheck,
  task: StepTask,
  knowledge: Knowledge,
): Promise<string | undefined> {
  const lookup = lookupOf(task);
  const gap = gapInPath(templateOf(check.with.path), lookup);
  if (gap) return `"path" ${gap}`;
  const args = renderArguments(check.with, lookup);
  const problem = await CHECKS[check.name]({ args, path: asText(args.path), run: task.run, knowledge }).catch(
    messageOf,
  );
  return problem && `the check ${check.name} failed: ${problem}`;
}

/** A document with no words in it is empty, whatever its size. A picture, a scan or an archive is not. */
async function hasContent(run: Bounds, path: string): Promise<boolean> {
  try {
    return (await readText(run, path, { markup: true })).trim() !== "";
  } catch (error) {
    if (!(error instanceof Unreadable) || error.kind === "damaged") throw error;
    return error.kind !== "empty";
  }
}

function dataIn(text: string, path: string): Json {
  try {
    return parseJson(text);
  } catch (error) {
    throw new Error(`${path} is not JSON (${messageOf(error)})`);
  }
}

/** One value counts as a list of one, and an empty one as none. */
export function listOf(value: Json | undefined): Json[] {
  if (Array.isArray(value)) return value;
  return asText(value) === "" ? [] : (parseList(asText(value)) ?? [value ?? null]);
}
