import { readFileSync, statSync } from "node:fs";
import { basename, dirname, extname, join, resolve } from "node:path";
import type { FileItem, Snapshot } from "../core/state.js";
import { type ReadOptions, readDocument } from "../documents/read.js";
import type { TaskContext } from "../engine/executor-port.js";
import { type Bounds, resolveInside, shownPath } from "../system/workspace-path.js";
import { findFiles } from "./find-files.js";

export const REJECTED_FOLDER = ".rejected";
/** The most that any chat platform takes. */
export const MAX_SNAPSHOT_BYTES = 50 * 1024 * 1024;
const MAX_SNAPSHOT_FILES = 1000;

/** File times come from a coarser clock than ours. */
export const FILE_CLOCK_LAG_MS = 10;

/** The files that a glob matches, sorted. A folder stands for all the files under it. */
export async function expandGlob(bounds: Bounds, glob: string): Promise<FileItem[]> {
  if (glob === "") return [];
  const { workspace } = bounds;
  const parts = glob.split("/");
  // A name that exists as written is that file, whatever characters it has.
  const exists =
    !glob.includes("\0") && glob.length < 255 && statSync(resolve(workspace, glob), { throwIfNoEntry: false });
  const wild = exists ? -1 : parts.findIndex((part) => /[*?[{]/.test(part.replace(/\\./g, "")));
  const fixed = wild < 0 ? glob : `${parts.slice(0, wild).join("/")}${wild > 0 ? "/" : ""}`;
  const start = exists ? glob : fixed.replace(/\\(.)/g, "$1");
  const real = resolveInside(bounds, start, "read");
  const stats = statSync(real, { throwIfNoEntry: false });
  if (stats?.isFile() && wild < 0) return [itemOf(shownPath(workspace, start), basename(start))];
  if (!stats?.isDirectory()) return [];
  const pattern = wild < 0 ? "**/*" : withPlainParentheses(parts.slice(wild).join("/"));
  const found = await findFiles(real, pattern, [`**/${REJECTED_FOLDER}/**`]);
  return found.sort().map((relative) => {
    const path = shownPath(workspace, join(start, relative));
    checkInside(bounds, path);
    return itemOf(path, relative);
  });
}

/**
 * File names are full of parentheses, which the library reads as a group. Only a choice, `(a|b)` or `!(a)`, is one. Any
 * other parenthesis matches itself at whatever depth, paired or not, and so does a `|` that is in no pair.
 */
function withPlainParentheses(pattern: string): string {
  const tokens = pattern.match(/\\.|\[[^\]]+\]|./gs) ?? [];
  const written = tokens.map((token) => (/^[()|]$/.test(token) ? `[${token}]` : token));
  /** For each parenthesis that is still open: its place, and those of its own bars. */
  const open: number[][] = [];
  for (const [at, token] of tokens.entries()) {
    if (token === "(") open.push([at]);
    if (token === "|") open.at(-1)?.push(at);
    const [start, ...bars] = (token === ")" && open.pop()) || [];
    if (start === undefined || (bars.length === 0 && !/^[@!+]$/.test(tokens[start - 1] ?? ""))) continue;
    for (const place of [start, ...bars, at]) written[place] = tokens[place] ?? "";
  }
  return written.join("");
}

/** Blames the link that leads out, since the names of what lies behind it are not the run's to know. */
function checkInside(bounds: Bounds, path: string): void {
  try {
    resolveInside(bounds, path, "read");
  } catch (error) {
    const folder = dirname(path);
    if (folder !== path) checkInside(bounds, folder);
    throw error;
  }
}

export function itemOf(path: string, relative: string): FileItem {
  return { path, name: basename(path), stem: basename(path, extname(path)), relative };
}

/** A file's bytes. Throws, in words for the author, when there is no such file or it is too large. */
export function readBytes(bounds: Bounds, path: string): Buffer {
  const file = resolveInside(bounds, path, "read");
  const stats = statSync(file, { throwIfNoEntry: false });
  // Reading a pipe would never end.
  if (!stats?.isFile()) throw new Error(`there is no file at ${path}`);
  if (stats.size > MAX_SNAPSHOT_BYTES) throw new Error(`${file} is over the limit of 50 MiB`);
  return readFileSync(file);
}

/** The text of a text file or a document. */
export async function readText(bounds: Bounds, path: string, options: ReadOptions = {}): Promise<string> {
  return readDocument(resolveInside(bounds, path, "read"), { ...options, name: path });
}

export function textOf(bytes: Uint8Array): string | undefined {
  try {
    return bytes.includes(0) ? undefined : new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

export function snapshotFiles(bounds: Bounds, files: FileItem[], keep: TaskContext["keep"]): Snapshot[] {
  if (files.length > MAX_SNAPSHOT_FILES) {
    throw new Error(`${files.length} files match, and the limit for showing is ${MAX_SNAPSHOT_FILES}`);
  }
  let total = 0;
  return files.map(({ path }) => {
    const bytes = readBytes(bounds, path);
    total += bytes.length;
    if (total > MAX_SNAPSHOT_BYTES) throw new Error("the files to show are over the limit of 50 MiB in all");
    return keep(path, bytes);
  });
}
