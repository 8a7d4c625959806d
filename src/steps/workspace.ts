import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Run } from "../core/state.js";
import type { Entry } from "../engine/executor-port.js";
import { resolveInside } from "../system/workspace-path.js";
import { REJECTED_FOLDER } from "./files.js";

const ORIGINALS = ".replaced";
const UPLOADS = "uploads";
const EARLIER_UPLOADS = ".uploads";
const UPLOADER = join(EARLIER_UPLOADS, "current.json");

/** The run whose attachments are in `uploads/`, and what someone else had put there, which is left alone. */
interface Uploader {
  run: string;
  found: string[];
}

export function workspaceGone({ id, workspace }: Run): Error {
  return new Error(
    `the workspace ${workspace} was deleted during the run. Put it back and resume, or redo the work with: cuegate resume ${id} --from STEP`,
  );
}

export async function enterWorkspace(run: Run, entry: Entry): Promise<void> {
  // Going on without the files that were approved could publish an empty folder.
  if (entry.hasWorked && !existsSync(run.workspace)) throw workspaceGone(run);
  mkdirSync(run.workspace, { recursive: true });
  for (const file of entry.spills) writeInside(run, file.name, await entry.read(file));
  await layOutUploads(run, entry);
}

async function layOutUploads(run: Run, { hasWorked, isSession, read }: Entry): Promise<void> {
  const exists = (path: string): boolean => existsSync(join(run.workspace, path));
  const listed = (): string[] => (exists(UPLOADS) ? readdirSync(join(run.workspace, UPLOADS)) : []);
  const last: Uploader | undefined = exists(UPLOADER)
    ? JSON.parse(readFileSync(join(run.workspace, UPLOADER), "utf8"))
    : undefined;
  const isBack = last?.run === run.id;
  // A conversation's later turns may ask about its earlier files.
  if (last && !isBack && !isSession) {
    for (const name of listed().filter((one) => !last.found.includes(one)))
      moveAside(run, join(UPLOADS, name), join(EARLIER_UPLOADS, last.run, name));
    rmSync(join(run.workspace, UPLOADER));
  }
  if (run.attachments.length === 0) return;
  if (!isBack) {
    for (const { name } of run.attachments)
      moveAside(run, name, join(EARLIER_UPLOADS, `before-${run.id}`, basename(name)));
    const draft = writeInside(
      run,
      `${UPLOADER}.new`,
      JSON.stringify({ run: run.id, found: listed() } satisfies Uploader),
    );
    renameSync(draft, join(run.workspace, UPLOADER));
  }
  for (const file of run.attachments) {
    if (!isBack || !hasWorked || !exists(file.name)) writeInside(run, file.name, await read(file));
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

/** Copies a file that an `out` is about to replace. Only the latest run's copies are kept. */
export function keepOriginal(run: Run, path: string): void {
  const folder = resolveInside(run, ORIGINALS, "write");
  if (!existsSync(join(folder, run.id))) rmSync(folder, { recursive: true, force: true });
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

function moveAside(run: Run, from: string, to: string): void {
  const source = resolveInside(run, from, "write");
  if (!existsSync(source)) return;
  const wanted = resolveInside(run, to, "write");
  let target = wanted;
  for (let copy = 2; existsSync(target); copy++) target = `${wanted}.${copy}`;
  mkdirSync(dirname(target), { recursive: true });
  renameSync(source, target);
}
