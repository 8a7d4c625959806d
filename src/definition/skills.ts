import { openMarkdown } from "./document/frontmatter.js";
import type { Source } from "./document/source.js";
import type { Skill } from "./plan.js";

/** The ways in which public skills name their own folder. */
const OWN_FOLDER = /\$\{CLAUDE_SKILL_DIR\}|\$CLAUDE_SKILL_DIR\b|\{baseDir\}/g;

/**
 * Skills are written for many hosts, so fields that mean nothing here are let be.
 * `folder` is the real path of the skill's folder, if that holds more than SKILL.md.
 */
export function skillIn(source: Source, name: string, folder: string | undefined): Skill {
  const { fields, body } = openMarkdown(source, true);
  const description = fields?.get("description").text?.trim() ?? "";
  if (folder === undefined) return { name, description, text: body.trim() };
  const where = `The files that this skill names are in ${folder}. They can be read and run there, but not changed.`;
  return { name, description, folder, text: `${body.trim().replace(OWN_FOLDER, () => folder)}\n\n${where}` };
}
