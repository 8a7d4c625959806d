import type { Json } from "../plan.js";

/** Three levels of data hold one level of steps, so this is ample for 32 of those. */
export const MAX_DATA_DEPTH = 128;
export const TOO_DEEP = "this is nested too deeply: the limit is 32 levels";

interface Span {
  start: number;
  end: number;
}

export interface Scalar extends Span {
  kind: "scalar";
  value: string | number | boolean | null;
  /** The value as it was typed, so that `1.0` and a 19-digit id keep their digits. */
  text: string;
}

export interface Entry {
  key: string;
  start: number;
  value: Tree;
}

/** YAML or JSON data in which every value knows its offset in the file. */
export type Tree = Scalar | (Span & { kind: "list"; items: Tree[] }) | (Span & { kind: "map"; entries: Entry[] });

/** A fault that leaves a file without data. */
export class Unreadable extends Error {
  constructor(readonly faults: { offset: number; message: string; hint?: string }[]) {
    super(faults[0]?.message);
  }
}

/** With `exact`, any number that would print differently from how it was typed stays text. */
export function toJson(tree: Tree, exact = false): Json {
  if (tree.kind === "list") return tree.items.map((item) => toJson(item, exact));
  if (tree.kind === "map") return Object.fromEntries(tree.entries.map(({ key, value }) => [key, toJson(value, exact)]));
  const { value, text } = tree;
  if (typeof value !== "number") return value;
  if (!Number.isFinite(value)) return text;
  return String(value) !== text && (exact || /^[+-]?\d+$/.test(text)) ? text : value;
}

export function isNull(tree: Tree): boolean {
  return tree.kind === "scalar" && tree.value === null;
}

export function refuseRepeatedKeys(entries: Entry[]): void {
  const seen = new Set<string>();
  for (const { key, start } of entries) {
    if (seen.has(key)) {
      throw new Unreadable([{ offset: start, message: `"${key}" is given twice`, hint: "remove one of them" }]);
    }
    seen.add(key);
  }
}
