import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import type { Run } from "../core/state.js";
import type { Tenancy } from "../engine/workspaces-port.js";
import { contentHash } from "../system/content-hash.js";
import { resolveInside } from "../system/workspace-path.js";
import { REJECTED_FOLDER } from "./files.js";
import { listFolder, move, moveEntries, removeIfEmpty } from "./folders.js";
import { ORIGINALS } from "./writing.js";

export const RESULTS = ".results";
/** These have a folder for each run. */
const BY_RUN = [REJECTED_FOLDER, ORIGINALS];

/** Beside the workspaces, where no run can read. */
const shelfOf = (root: string, run: string): string => join(root, ".earlier", basename(run));

/**
 * Takes out of a workspace what Cuegate kept there for other runs: their saved results, their rejected drafts and the
 * files that they replaced. A run that comes back is given its own again.
 */
export function swapLeftovers(run: Run, { hasWorked, isSession }: Tenancy, root: string): void {
  const { id, workspace } = run;
  // Neither a session's folder nor a parallel run's is ever anyone else's.
  if (isSession || basename(workspace) === id) return;
  const record = join(root, ".earlier", ".holders", contentHash(relative(root, workspace)));
  // With no record, a run that has been at work here began before the upgrade.
  const last = existsSync(record) ? readFileSync(record, "utf8").split("\n")[0] : hasWorked ? id : undefined;
  if (last === id && existsSync(record) && !existsSync(shelfOf(root, id))) return;
  if (last !== id) moveEntries(join(workspace, RESULTS), join(shelfOf(root, last || `before-${id}`), RESULTS));
  for (const folder of BY_RUN) {
    const others = listFolder(join(workspace, folder)).filter((name) => name !== id && /-\d+$/.test(name));
    for (const other of others) move(join(workspace, folder, other), join(shelfOf(root, other), folder));
  }
  noteHolder(record, id);
  const own = shelfOf(root, id);
  for (const folder of listFolder(own)) {
    const place = BY_RUN.includes(folder) ? join(folder, id) : folder;
    moveEntries(join(own, folder), resolveInside(run, place, "write"));
  }
  rmSync(own, { recursive: true, force: true });
}

/** A rejected draft is someone's work, and outlasts its run. */
export function removeLeftovers({ id }: Run, root: string): void {
  for (const folder of [RESULTS, ORIGINALS]) rmSync(join(shelfOf(root, id), folder), { recursive: true, force: true });
  removeIfEmpty(shelfOf(root, id));
}

/** In place, since emptying a file makes some file systems sync it. Only the first line counts. */
function noteHolder(record: string, run: string): void {
  const exists = existsSync(record);
  if (!exists) mkdirSync(dirname(record), { recursive: true });
  writeFileSync(record, `${run}\n`, { flag: exists ? "r+" : "w" });
}
