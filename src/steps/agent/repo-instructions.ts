import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Run } from "../../core/state.js";
import { readText } from "../../workspace/files.js";

const FILES = ["AGENTS.md", "CLAUDE.md"];
/** The same as Codex reads. */
const MAX_LENGTH = 32 * 1024;

/**
 * Guidance from a checkout's instructions for agents. A coding agent loads one of these files by itself, though not
 * both, so it is only pointed at them. The built-in agent loads none, and is given their text.
 */
export async function repoInstructions(run: Run, { inFull }: { inFull: boolean }): Promise<string[]> {
  const names = FILES.filter((name) => existsSync(join(run.workspace, name)));
  if (names.length === 0) return [];
  if (!inFull) return [`Follow the repository's instructions in ${names.join(" and ")}.`];
  // One is often a link to the other. A link that leads out of the checkout is not followed.
  const texts = new Set(await Promise.all(names.map((name) => readText(run, name).catch(() => ""))));
  return [...texts]
    .filter((text) => text.trim() !== "")
    .map((text) => `The repository's instructions for agents:\n\n${text.trim().slice(0, MAX_LENGTH)}`);
}
