import { stripVTControlCharacters, styleText } from "node:util";
import type { RunStatus } from "../core/state.js";
import { formatDiagnostics } from "../definition/diagnostics.js";
import type { Refusal } from "../engine/command.js";
import type { RunView } from "../engine/engine-port.js";
import { refusalJson, runJson } from "../operations/run-json.js";
import { inert as withoutControls } from "../system/inert-text.js";

export const EXIT = { done: 0, ended: 1, refused: 2, waiting: 3 } as const;

export interface Flags {
  json?: boolean;
}

export function exitCodeOf(status: RunStatus): number {
  return status === "done" ? EXIT.done : status === "waiting" ? EXIT.waiting : EXIT.ended;
}

/** What was asked for goes to stdout, and commentary to stderr, so that a result can be piped. */
export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function remark(text: string): void {
  process.stderr.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

export function printRun(run: RunView | undefined): void {
  printJson(run && runJson(run));
}

/** A script's colours are dropped whole, so that they leave no litter. */
export const inert = (text: string): string => withoutControls(stripVTControlCharacters(text));

export function paint(style: Parameters<typeof styleText>[0], text: string): string {
  return process.stdout.isTTY && process.stderr.isTTY && !process.env.NO_COLOR ? styleText(style, text) : text;
}

export function indent(text: string, by = "  "): string {
  return text.replace(/^(?=.)/gm, by);
}

export function reportRefusal(refusal: Refusal, flags: Flags): number {
  if (flags.json) printJson(refusalJson(refusal));
  if (refusal.diagnostics) remark(formatDiagnostics(refusal.diagnostics));
  remark(inert(refusal.message));
  return EXIT.refused;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  const minutes = Math.round(ms / 60_000);
  return minutes < 120 ? `${minutes} min` : `${Math.round(minutes / 60)} h`;
}

/** Local time, to the minute. */
export function moment(at: number | Date): string {
  const time = new Date(at);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}
