import type { Run } from "../../core/state.js";
import { safeName } from "../../engine/workspace.js";
import { writeInside } from "../workspace.js";

const PREVIEW_LENGTH = 300;

export const spillPath = (name: string): string => `.results/${safeName(name)}.txt`;

/** Saves a long value in the workspace, and gives the pointer that stands for it. */
export function spill(run: Run, name: string, text: string): string {
  const file = writeInside(run, spillPath(name), text);
  const preview = text.slice(0, PREVIEW_LENGTH).replace(/[\ud800-\udbff]$/, "");
  return `[truncated: ${text.length} chars total; full output saved to ${file}]\n${preview}…`;
}
