import { cpSync, existsSync, mkdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Run } from "../core/state.js";
import { resolveInside } from "../system/workspace-path.js";
import { REJECTED_FOLDER } from "./files.js";

export const ORIGINALS = ".replaced";

export function workspaceGone({ id, workspace }: Run): Error {
  return new Error(
    `the workspace ${workspace} was deleted during the run. Put it back and resume, or redo the work with: cuegate resume ${id} --from STEP`,
  );
}

export function writeInside(run: Run, path: string, content: string | Uint8Array, { isDurable = true } = {}): string {
  const file = resolveInside(run, path, "write");
  if (statSync(file, { throwIfNoEntry: false })?.isFile() === false) throw new Error(`"${path}" is not a file`);
  mkdirSync(dirname(file), { recursive: true });
  // The step is about to be recorded as done, so its file has to outlast a power cut too.
  writeFileSync(file, content, { flush: isDurable });
  return file;
}

/** Copies a file that an `out` is about to replace. */
export function keepOriginal(run: Run, path: string): void {
  const folder = resolveInside(run, ORIGINALS, "write");
  if (!existsSync(join(folder, run.id, path))) copyInside(run, path, join(ORIGINALS, run.id, path));
}

/** Moves drafts out of the way, and puts back what they had replaced. */
export function setAsideRejected(run: Run, paths: string[]): void {
  for (const path of paths) {
    moveAside(run, path, join(REJECTED_FOLDER, run.id, path));
    copyInside(run, join(ORIGINALS, run.id, path), path);
  }
}

function copyInside(run: Run, from: string, to: string): void {
  const [source, target] = [resolveInside(run, from, "read"), resolveInside(run, to, "write")];
  if (statSync(source, { throwIfNoEntry: false })?.isFile()) cpSync(source, target);
}

export function moveAside(run: Run, from: string, to: string): void {
  const source = resolveInside(run, from, "write");
  if (!existsSync(source)) return;
  const wanted = resolveInside(run, to, "write");
  let target = wanted;
  for (let copy = 2; existsSync(target); copy++) target = `${wanted}.${copy}`;
  mkdirSync(dirname(target), { recursive: true });
  renameSync(source, target);
}
