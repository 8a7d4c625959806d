import type { Run } from "../../core/state.js";
import type { Json } from "../../definition/plan.js";
import { safeName } from "../../engine/workspace.js";
import { readBytes, type Source } from "../files.js";
import { writeInside } from "../workspace.js";

const PREVIEW_LENGTH = 300;

export const spillPath = (name: string): string => `.results/${safeName(name)}.txt`;

/** Saves a long value in the workspace, and gives the pointer that stands for it. */
export function spill(run: Run, name: string, text: string): string {
  const file = writeInside(run, spillPath(name), text);
  const preview = text.slice(0, PREVIEW_LENGTH).replace(/[\ud800-\udbff]$/, "");
  return `[truncated: ${text.length} chars total; full output saved to ${file}]\n${preview}…`;
}

const POINTER = /^\[truncated: (\d+) chars total; full output saved to [^\n]*[/\\]\.results[/\\]([^/\\\n]+)\]\n/;

/** What earlier steps gave, with each pointer replaced by its text. Agents and scripts can read the file; others cannot. */
export function unspill(source: Source, value: Json | undefined): Json | undefined {
  if (Array.isArray(value)) return value.map((element) => unspill(source, element) ?? null);
  const [, length, name] = (typeof value === "string" && POINTER.exec(value)) || [];
  if (!name) return value;
  const text = readBytes(source, `.results/${name}`).toString();
  if (text.length !== Number(length))
    throw new Error(`.results/${name} no longer holds the result that was saved there`);
  return text;
}
