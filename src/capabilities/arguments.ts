import { renderGlob } from "../core/glob.js";
import type { FileItem } from "../core/state.js";
import type { Argument, Json } from "../definition/plan.js";
import { loneReference } from "../definition/references.js";
import { asText, type Lookup, renderArgument } from "../definition/render.js";
import type { ArgumentProblem } from "../definition/signature.js";
import { listOf } from "../steps/checks.js";
import { parseJson } from "../system/json.js";
import { blankedStart } from "../system/redact.js";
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

/** An argument as data for another program, to which empty text is a value: a lone reference with none is left out. */
export function dataOf(argument: Argument | undefined, lookup: Lookup): Json | undefined {
  if (!argument) return undefined;
  if ("list" in argument) return argument.list.map((one) => dataOf(one, lookup)).filter((one) => one !== undefined);
  if ("fields" in argument) {
    const fields = Object.entries(argument.fields).map(([name, field]) => [name, dataOf(field, lookup)]);
    return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
  }
  const lone = "template" in argument && loneReference(argument.template);
  return lone ? lookup(lone) : renderArgument(argument, lookup);
}

export function jsonIn(text: string): Json | undefined {
  try {
    return parseJson<Json>(text);
  } catch {
    return undefined;
  }
}

/** For an argument that decides what is done, and so is never a value's to choose. */
export function mustBeWritten(argument: string, written: Argument | undefined): ArgumentProblem[] {
  if (!written || ("literal" in written && typeof written.literal === "string")) return [];
  return [{ argument, problem: `"${argument}" must be written out, with no reference`, hint: "a switch can choose" }];
}

export function mustBeMapping(argument: string, written: Argument | undefined): ArgumentProblem[] {
  if (!written || "fields" in written) return [];
  const hint = `write it as ${argument}: { NAME: "{{input.x}}" }`;
  return [{ argument, problem: `"${argument}" must be a mapping of names to values`, hint }];
}

/** The start of what another program said. */
export function excerptOf(text: string, { services }: Call, length: number): string {
  return blankedStart(text.trim(), services.config.secrets, length);
}
