import type { Run, Snapshot } from "../core/state.js";
import type { Gate } from "../core/wait.js";
import type { Workspaces } from "./workspaces-port.js";

/** The files that a gate's glob matches which have been added, altered or removed since they were as `files` says. */
export async function changedFiles(
  workspaces: Workspaces,
  run: Run,
  { glob, files }: Pick<Gate, "glob" | "files">,
): Promise<string[]> {
  if (glob === undefined) return [];
  // What could be shown then and cannot be read now has changed too. The gate's next round says why it cannot.
  const now = await workspaces.fingerprint(run, glob).catch(() => undefined);
  return now ? differences(files, now) : [glob];
}

export function differences(before: Snapshot[], now: Snapshot[]): string[] {
  const shown = new Map(before.map(({ name, hash }) => [name, hash]));
  const present = new Set(now.map(({ name }) => name));
  const altered = now.filter(({ name, hash }) => shown.get(name) !== hash).map(({ name }) => name);
  return [...altered, ...[...shown.keys()].filter((name) => !present.has(name))];
}

export const nameFiles = (names: string[]): string => (names.length > 3 ? `${names.length} files` : names.join(", "));
