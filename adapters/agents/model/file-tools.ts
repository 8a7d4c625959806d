import { isUtf8 } from "node:buffer";
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Briefing } from "../../../src/agent/agent-port.js";
import { isHtml } from "../../../src/documents/read.js";
import { BLANK } from "../../../src/system/redact.js";
import { resolveInside } from "../../../src/system/workspace-path.js";
import { MAX_RESULT_LENGTH, type OwnTool, textTool } from "../own-tools.js";
import { replaceOnce, withSecretsOf } from "./file-edits.js";
import { FileReader } from "./file-reader.js";

const MAX_FILE_BYTES = 25 * 1024 * 1024;
const MAX_LISTED = 500;
const MAX_SEARCHED = 20_000;
const UNLISTED = new Set([".git", "node_modules", ".rejected"]);
const PATH = "Relative to the workspace";

export function readTools(
  briefing: Briefing,
  isHidden: (path: string) => boolean,
  secrets: readonly string[],
): OwnTool[] {
  const find = (path: string): string => resolveInside(briefing, path || ".", "read");
  const also = briefing.readable.length > 0 ? ` It can also read: ${briefing.readable.join(", ")}.` : "";
  const where = { "path?": "A folder; the whole workspace when left out" };
  const reader = new FileReader(briefing, secrets);
  return [
    textTool(
      "read_file",
      `Reads a text, PDF, Word, Excel, PowerPoint or HTML file in the workspace.${also}`,
      { path: PATH, "offset?": "The character to start at", "markup?": '"true" gives HTML as it is written' },
      async ({ path, offset, markup }) => {
        const text = await reader.read(find(path), path, markup === "true");
        const start = Number(offset) || 0;
        const end = start + MAX_RESULT_LENGTH;
        const more = end < text.length ? `\n[There is more: read on with offset ${end}, of ${text.length}]` : "";
        const hint = isHtml(path) && markup !== "true" ? '\n[To see or edit its tags, read it with markup "true"]' : "";
        return text.slice(start, end) + more + hint || "[empty]";
      },
    ),
    textTool("list_files", "Lists the files in a folder and below it.", where, async ({ path }) => {
      const files = await filesUnder(find(path), MAX_LISTED + 1, isHidden);
      const lines = files.slice(0, MAX_LISTED).map((file) => join(path, file));
      return (
        [...lines, ...(files.length > MAX_LISTED ? ["[There are more: list a folder]"] : [])].join("\n") || "[no files]"
      );
    }),
    textTool(
      "search_files",
      "Finds the lines that hold a text, whatever its case, also in documents.",
      { text: "Plain text, not a pattern", ...where },
      async ({ text, path }) => {
        const root = find(path);
        const found = await filesUnder(root, MAX_SEARCHED + 1, isHidden);
        const files = found.slice(0, MAX_SEARCHED).map((file) => ({
          file: join(root, file),
          name: join(path, file),
        }));
        const rest =
          found.length > MAX_SEARCHED
            ? `\n[Only the first ${MAX_SEARCHED} files were searched: search one folder]`
            : "";
        return (await reader.search(files, text)) + rest;
      },
    ),
  ];
}

/** These do not yield between reading and writing, so that edits made in one round cannot undo each other. */
export function writeTools(briefing: Briefing, secrets: readonly string[]): OwnTool[] {
  const find = (path: string): string => resolveInside(briefing, path, "write");
  const edit = { path: PATH, old: "Text that occurs exactly once in the file", new: "What replaces it" };
  return [
    textTool(
      "write_file",
      "Writes a file in the workspace, making its folders.",
      { path: PATH, content: "The whole text" },
      ({ path, content }) => {
        const file = find(path);
        const stats = statSync(file, { throwIfNoEntry: false });
        if (stats?.isFile() === false) throw new Error(`${path} is not a file.`);
        mkdirSync(dirname(file), { recursive: true });
        const mayHideSecrets = content.includes(BLANK) && stats && stats.size <= MAX_FILE_BYTES;
        writeFileSync(file, mayHideSecrets ? withSecretsOf(readFileSync(file), content, secrets, path) : content);
        return `Wrote ${path}.`;
      },
    ),
    textTool(
      "edit_file",
      "Replaces one passage of a file in the workspace.",
      edit,
      ({ path, old, new: replacement }) => {
        const file = find(path);
        const bytes = readForEdit(file, path);
        const meant = (written: string): string => withSecretsOf(bytes, written, secrets, path);
        writeFileSync(file, replaceOnce(bytes.toString(), meant(old), meant(replacement), path));
        return `Edited ${path}.`;
      },
    ),
  ];
}

/** What is written back must be the same bytes but for the edit, so this takes only UTF-8, and keeps its mark. */
function readForEdit(file: string, path: string): Buffer {
  const stats = statSync(file, { throwIfNoEntry: false });
  // Reading a pipe would never end.
  if (!stats?.isFile()) throw new Error(`There is no file at ${path}.`);
  if (stats.size > MAX_FILE_BYTES) throw new Error(`${path} is over the limit of 25 MiB.`);
  const bytes = readFileSync(file);
  if (bytes.includes(0) || !isUtf8(bytes)) throw new Error(`${path} is not UTF-8 text, so it cannot be edited.`);
  return bytes;
}

/** Shallow files first. Links are not followed, as they may lead outside. */
async function filesUnder(root: string, limit: number, isHidden: (path: string) => boolean): Promise<string[]> {
  if (statSync(root).isFile()) return [""];
  const files: string[] = [];
  const folders = [""];
  for (const folder of folders) {
    if (files.length >= limit) break;
    for (const entry of await readdir(join(root, folder), { withFileTypes: true })) {
      if (isHidden(join(root, folder, entry.name))) continue;
      if (entry.isFile()) files.push(join(folder, entry.name));
      else if (entry.isDirectory() && !UNLISTED.has(entry.name)) folders.push(join(folder, entry.name));
    }
  }
  return files.slice(0, limit);
}
