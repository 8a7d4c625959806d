import { isUtf8 } from "node:buffer";
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { Briefing } from "../../../src/agent/agent-port.js";
import { resolveInside } from "../../../src/system/workspace-path.js";
import { clip, MAX_RESULT_LENGTH, type OwnTool, textTool } from "../own-tools.js";

const MAX_FILE_BYTES = 25 * 1024 * 1024;
const MAX_LISTED = 500;
const MAX_SEARCHED = 20_000;
const MAX_MATCHES = 100;
const UNLISTED = new Set([".git", "node_modules", ".rejected"]);
const PATH = "Relative to the workspace";

export function readTools(briefing: Briefing): OwnTool[] {
  const find = (path: string): string => resolveInside(briefing, path || ".", "read");
  const also = briefing.readable.length > 0 ? ` It can also read: ${briefing.readable.join(", ")}.` : "";
  const where = { "path?": "A folder; the whole workspace when left out" };
  return [
    textTool(
      "read_file",
      `Reads a text file in the workspace.${also}`,
      { path: PATH, "offset?": "The character to start at" },
      ({ path, offset }) => {
        const text = readText(find(path), path);
        const start = Number(offset) || 0;
        const end = start + MAX_RESULT_LENGTH;
        const more = end < text.length ? `\n[There is more: read on with offset ${end}, of ${text.length}]` : "";
        return text.slice(start, end) + more || "[empty]";
      },
    ),
    textTool("list_files", "Lists the files in a folder and below it.", where, async ({ path }) => {
      const files = await filesUnder(find(path), MAX_LISTED + 1);
      const lines = files.slice(0, MAX_LISTED).map((file) => join(path, file));
      return (
        [...lines, ...(files.length > MAX_LISTED ? ["[There are more: list a folder]"] : [])].join("\n") || "[no files]"
      );
    }),
    textTool(
      "search_files",
      "Finds the lines that hold a text, whatever its case.",
      { text: "Plain text, not a pattern", ...where },
      async ({ text, path }) => {
        const root = find(path);
        const wanted = text.toLowerCase();
        const matches: string[] = [];
        for (const file of await filesUnder(root, MAX_SEARCHED)) {
          if (matches.length >= MAX_MATCHES) break;
          await setImmediate(undefined, { signal: briefing.signal });
          for (const [index, line] of linesOf(join(root, file)).entries()) {
            if (matches.length < MAX_MATCHES && line.toLowerCase().includes(wanted))
              matches.push(`${join(path, file)}:${index + 1}: ${line.slice(0, 240)}`);
          }
        }
        return clip(matches.join("\n")) || "[no matches]";
      },
    ),
  ];
}

/** These do not yield between reading and writing, so that edits made in one round cannot undo each other. */
export function writeTools(briefing: Briefing): OwnTool[] {
  const find = (path: string): string => resolveInside(briefing, path, "write");
  const edit = { path: PATH, old: "Text that occurs exactly once in the file", new: "What replaces it" };
  return [
    textTool(
      "write_file",
      "Writes a file in the workspace, making its folders.",
      { path: PATH, content: "The whole text" },
      ({ path, content }) => {
        const file = find(path);
        if (statSync(file, { throwIfNoEntry: false })?.isFile() === false) throw new Error(`${path} is not a file.`);
        mkdirSync(dirname(file), { recursive: true });
        writeFileSync(file, content);
        return `Wrote ${path}.`;
      },
    ),
    textTool(
      "edit_file",
      "Replaces one passage of a file in the workspace.",
      edit,
      ({ path, old, new: replacement }) => {
        const file = find(path);
        const parts = readText(file, path).split(old);
        if (old === "" || parts.length !== 2)
          throw new Error(`That text occurs ${parts.length - 1} times in ${path}; it must occur once.`);
        writeFileSync(file, parts.join(replacement));
        return `Edited ${path}.`;
      },
    ),
  ];
}

function readText(file: string, path: string): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  // Reading a pipe would never end.
  if (!stats?.isFile()) throw new Error(`There is no file at ${path}.`);
  if (stats.size > MAX_FILE_BYTES) throw new Error(`${path} is over the limit of 25 MiB.`);
  const bytes = readFileSync(file);
  if (bytes.includes(0) || !isUtf8(bytes)) throw new Error(`${path} is not UTF-8 text.`);
  return bytes.toString();
}

function linesOf(file: string): string[] {
  try {
    return readText(file, file).split("\n");
  } catch {
    return [];
  }
}

/** Shallow files first. Links are not followed, as they may lead outside. */
async function filesUnder(root: string, limit: number): Promise<string[]> {
  if (statSync(root).isFile()) return [""];
  const files: string[] = [];
  const folders = [""];
  for (const folder of folders) {
    if (files.length >= limit) break;
    for (const entry of await readdir(join(root, folder), { withFileTypes: true })) {
      if (entry.isFile()) files.push(join(folder, entry.name));
      else if (entry.isDirectory() && !UNLISTED.has(entry.name)) folders.push(join(folder, entry.name));
    }
  }
  return files.slice(0, limit);
}
