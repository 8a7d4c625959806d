import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Run } from "../core/state.js";
import type { Entry } from "../engine/executor-port.js";
import { resolveInside } from "../system/workspace-path.js";
import { REJECTED_FOLDER } from "./files.js";

const UPLOADS = "uploads";
const EARLIER_UPLOADS = ".uploads";
/** Names the run whose attachments are in `uploads/`. */
const UPLOADS_OWNER = join(EARLIER_UPLOADS, "current");

export function workspaceGone({ id, workspace }: Run): Error {
  return new Error(
    `the workspace ${workspace} was deleted during the run. Put it back and resume, or redo the work with: cuegate resume ${id} --from STEP`,
  );
}

export async function enterWorkspace(run: Run, { hasWorked, isSession, read }: Entry): Promise<void> {
  // Going on without the files that were approved could publish an empty folder.
  if (hasWorked && !existsSync(run.workspace)) throw workspaceGone(run);
  mkdirSync(run.workspace, { recursive: true });
  const ownerFile = join(run.workspace, UPLOADS_OWNER);
  const owner = existsSync(ownerFile) ? readFileSync(ownerFile, "utf8") : "";
  const isBack = owner === run.id;
  // A conversation's later turns may ask about its earlier files.
  if (owner !== "" && !isBack && !isSession) {
    moveAside(run, UPLOADS, join(EARLIER_UPLOADS, owner));
    writeInside(run, UPLOADS_OWNER, "");
  }
  if (run.attachments.length === 0) return;
  if (!isBack) writeInside(run, UPLOADS_OWNER, run.id);
  for (const file of run.attachments) {
    if (!isBack || !hasWorked || !existsSync(join(run.workspace, file.name)))
      writeInside(run, file.name, await read(file));
  }
}

export function writeInside(run: Run, path: string, content: string | Uint8Array): string {
  const file = resolveInside(run, path, "write");
  if (statSync(file, { throwIfNoEntry: false })?.isFile() === false) throw new Error(`"${path}" is not a file`);
  mkdirSync(dirname(file), { recursive: true });
  // The step is about to be recorded as done, so its file has to outlast a power cut too.
  writeFileSync(file, content, { flush: true });
  return file;
}

export function setAsideRejected(run: Run, paths: string[]): void {
  for (const path of paths) moveAside(run, path, join(REJECTED_FOLDER, run.id, path));
}

function moveAside(run: Run, from: string, to: string): void {
  const source = resolveInside(run, from, "write");
  if (!existsSync(source)) return;
  const wanted = resolveInside(run, to, "write");
  let target = wanted;
  for (let copy = 2; existsSync(target); copy++) target = `${wanted}.${copy}`;
  mkdirSync(dirname(target), { recursive: true });
  renameSync(source, target);
}
