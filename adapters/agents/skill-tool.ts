import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Skill } from "../../src/definition/plan.js";
import { isInside, realPathOf } from "../../src/system/workspace-path.js";
import { MAX_RESULT_LENGTH, type OwnTool, textTool } from "./own-tools.js";

const MAX_LISTED = 100;
const UNLISTED = /^(\..*|node_modules|__pycache__|skill\.md)$/i;

/** It reads a skill's files itself, so that a role needs no file tool to follow its skills. */
export function skillTools(skills: Skill[]): OwnTool[] {
  if (skills.length === 0) return [];
  const names = skills.map(({ name }) => name).join(", ");
  const fields = {
    name: `One of: ${names}`,
    "file?": "A file that the instructions name, relative to the skill's folder",
    "offset?": "The character of that file to start at",
  };
  const about = "Gives the instructions of a skill, or one of its files.";
  return [
    textTool("load_skill", about, fields, async ({ name, file, offset }) => {
      const skill = skills.find((one) => one.name === name);
      if (!skill) throw new Error(`There is no such skill. The skills are: ${names}.`);
      const { text, folder } = skill;
      if (file === "" || /^(\.\/)?skill\.md$/i.test(file))
        return folder ? `${text}\n\nRead any of them with this tool's \`file\`:\n${await filesIn(folder)}` : text;
      if (!folder) throw new Error(`The skill "${name}" has no files.`);
      return pageOf(await readFileOf(folder, file), Number(offset) || 0);
    }),
  ];
}

async function readFileOf(folder: string, file: string): Promise<string> {
  const path = realPathOf(file.startsWith(folder) ? file : join(folder, file));
  if (!isInside(folder, path)) throw new Error(`${file} is outside the skill's folder.`);
  return (await import("../../src/documents/read.js")).readDocument(path, { name: file });
}

function pageOf(text: string, start: number): string {
  const end = start + MAX_RESULT_LENGTH;
  const more = end < text.length ? `\n[There is more: read on with offset ${end}, of ${text.length}]` : "";
  return text.slice(start, end) + more || "[empty]";
}

/** Shallow files first. */
async function filesIn(root: string): Promise<string> {
  const files: string[] = [];
  const folders = [""];
  for (const folder of folders) {
    if (files.length > MAX_LISTED) break;
    const entries = await readdir(join(root, folder), { withFileTypes: true }).catch(() => []);
    for (const entry of entries.filter(({ name }) => !UNLISTED.test(name)))
      (entry.isDirectory() ? folders : files).push(join(folder, entry.name));
  }
  const shown = files.slice(0, MAX_LISTED).join("\n");
  return files.length > MAX_LISTED ? `${shown}\n[There are more]` : shown || "[They are no longer there]";
}
