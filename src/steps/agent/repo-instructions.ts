import type { Run } from "../../core/state.js";
import { shorten } from "../../system/shorten.js";
import { readText } from "../../workspace/files.js";

const FILES = ["AGENTS.md", "CLAUDE.md"];
/** In characters, for each file. It leaves a small model room for its task. */
const MAX_LENGTH = 32_000;

/**
 * A checkout's instructions for agents, as guidance. Every agent is given them, since each coding agent loads only the
 * file with the name that it prefers, and some load neither.
 */
export async function repoInstructions(run: Run): Promise<string[]> {
  // A file that is missing, or is a link out of the checkout, says nothing. One is often a link to the other.
  const texts = await Promise.all(FILES.map((name) => readText(run, name).catch(() => "")));
  return FILES.flatMap((name, index) => {
    const text = texts[index] ?? "";
    if (text.trim() === "" || texts.indexOf(text) < index) return [];
    const rest = text.length > MAX_LENGTH ? `\n[Read the rest in ${name}.]` : "";
    return `The repository's instructions, from ${name}:\n\n${shorten(text, MAX_LENGTH).trim()}${rest}`;
  });
}
