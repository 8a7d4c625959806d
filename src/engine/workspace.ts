import { mkdirSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Plan } from "../definition/plan.js";
import { contentHash } from "../system/content-hash.js";
import { expandHome } from "../system/workspace-path.js";

const MAX_NAME_LENGTH = 60;

/** A name that is safe as one part of a path. One that had to change gets a hash, so that two names never meet. */
export function safeName(name: string): string {
  const safe = [...name.replace(/^[.-]|[^\p{L}\p{M}\p{N}._-]|\.$/gu, "_")].slice(0, MAX_NAME_LENGTH).join("");
  return safe === name ? name : `${safe}-${contentHash(name).slice(0, 8)}`;
}

export function runId(workflow: string, number: number): string {
  return `${safeName(workflow)}-${String(number).padStart(4, "0")}`;
}

export function workspacePath(home: string, plan: Plan, chosen: string | undefined): string {
  return resolve(home, "workspaces", expandHome(chosen ?? plan.workspace ?? safeName(plan.name)));
}

/** Makes the workflow's folder, and gives its real path, so that two ways to spell it share one lock. */
export function makeWorkspace(
  home: string,
  plan: Plan,
  chosen: string | undefined,
  conversation: string | undefined,
): string {
  const folder = workspacePath(home, plan, chosen);
  const own = plan.mode === "session" ? join(folder, safeName(conversation ?? "default")) : folder;
  mkdirSync(own, { recursive: true });
  return realpathSync.native(own);
}
