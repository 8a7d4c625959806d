import { renderGlob } from "../core/glob.js";
import type { FileItem } from "../core/state.js";
import type { Argument, Json } from "../definition/plan.js";
import { asText, type Lookup, renderArgument } from "../definition/render.js";
import { listOf } from "../steps/checks.js";
import { expandGlob } from "../workspace/files.js";
import type { Call } from "./built-in.js";

export function requiredText({ args }: Call, name: string): string {
  const text = asText(args[name]).trim();
  if (text === "") throw new Error(`"${name}" is empty`);
  return text;
}

export function textsOf(value: Json | undefined): string[] {
  return listOf(value).flat().map(asText).filter(Boolean);
}

/** The files that an argument's glob, or each of its list of globs, names. One that names none is an error. */
export async function filesOf({ written, lookup, run }: Call, name: string): Promise<FileItem[]> {
  const argument = written[name];
  if (!argument) return [];
  const files = new Map<string, FileItem>();
  for (const glob of globsOf(argument, lookup)) {
    const found = await expandGlob(run, glob);
    if (found.length === 0) throw new Error(`no file matches ${glob}`);
    for (const file of found) files.set(file.path, file);
  }
  return [...files.values()];
}

function globsOf(argument: Argument, lookup: Lookup): string[] {
  if ("list" in argument) return argument.list.flatMap((one) => globsOf(one, lookup));
  if ("template" in argument && argument.template.length > 1) return [renderGlob(argument.template, lookup)];
  return textsOf(renderArgument(argument, lookup));
}
