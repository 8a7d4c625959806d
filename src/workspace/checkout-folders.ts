import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Run } from "../core/state.js";

/** Beside the workflows' folders, and so inside no run's workspace. */
const CHECKOUTS = ".checkouts";
/** It lists what a confined program must leave alone. Written last, it also marks a git folder as whole. */
export const PROTECTED_FILE = "protected.json";

/**
 * The git folder with which Cuegate reads a checkout. The `.git` in the checkout is the agents' own, and is never
 * opened from outside a sandbox. A checkout is always `workspaces/FOLDER/RUN`.
 */
export const ownGitFolder = (workspace: string): string => join(workspace, "../..", CHECKOUTS, basename(workspace));

/** The repositories that a program which works in this folder may not write to. None, unless it is a checkout. */
export function protectedFrom(workspace: string): string[] {
  const file = join(ownGitFolder(workspace), PROTECTED_FILE);
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : [];
}

export function runsWithCheckouts(root: string): string[] {
  return existsSync(join(root, CHECKOUTS)) ? readdirSync(join(root, CHECKOUTS)) : [];
}

/** Our own folder goes last, since it is what shows that there is something left to remove. */
export async function removeCheckout({ workspace }: Run): Promise<void> {
  for (const folder of [workspace, ownGitFolder(workspace)]) {
    await (await import("node:fs/promises")).rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
