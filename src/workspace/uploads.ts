import { cpSync, existsSync, readdirSync, readFileSync, renameSync, rmdirSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Run } from "../core/state.js";
import type { Tenancy } from "../engine/workspaces-port.js";
import { contentHash } from "../system/content-hash.js";
import { resolveInside } from "../system/workspace-path.js";
import { moveAside, writeInside } from "./writing.js";

const UPLOADS = "uploads";
const UPLOADER = ".uploads/current.json";

/** The run whose attachments are in `uploads/`, and what someone else had put there, which is left alone. */
interface Uploader {
  run: string;
  found: string[];
}

/** Leaves in `uploads/` this run's attachments and no other's. Those of the run before go to `earlier/RUN`. */
export async function layOutUploads(run: Run, { hasWorked, isSession, read }: Tenancy, earlier: string): Promise<void> {
  const last = uploaderOf(run);
  const isBack = last?.run === run.id;
  // A conversation's later turns may ask about its earlier files.
  if (last && !isBack && !isSession) clearUploads(run, last, join(earlier, basename(last.run)));
  if (run.attachments.length === 0) return;
  if (!isBack) {
    for (const { name } of run.attachments) moveAside(run, name, join(".uploads", `before-${run.id}`, basename(name)));
    const uploader: Uploader = { run: run.id, found: listUploads(run) };
    renameSync(writeInside(run, `${UPLOADER}.new`, JSON.stringify(uploader)), join(run.workspace, UPLOADER));
  }
  // A resumed run finds its uploads as it left them, with what it made of them.
  const own = join(earlier, run.id);
  if (existsSync(own)) cpSync(own, resolveInside(run, UPLOADS, "write"), { recursive: true, verbatimSymlinks: true });
  rmSync(own, { recursive: true, force: true });
  for (const file of run.attachments) {
    if (!hasWorked || !existsSync(join(run.workspace, file.name))) writeInside(run, file.name, await read(file));
  }
}

/** Removes a run's attachments, wherever they are by now. A file that has become something else stays. */
export function removeUploads(run: Run, earlier: string): void {
  if (run.attachments.length === 0) return;
  rmSync(join(earlier, run.id), { recursive: true, force: true });
  if (!existsSync(run.workspace)) return;
  // A later turn of a session that is sent a file of the same name moves this one aside.
  const asides = listFolder(join(run.workspace, ".uploads"))
    .filter((folder) => folder.startsWith("before-") && folder !== `before-${run.id}`)
    .map((folder) => join(".uploads", folder));
  for (const { name, hash } of run.attachments) {
    const places = [...(mayHold(run, name) ? [name] : []), ...asides.map((folder) => join(folder, basename(name)))];
    const found = places.map((place) => join(run.workspace, place)).filter((file) => isFileWith(hash, file));
    for (const file of found) rmSync(file);
  }
  for (const folder of asides) removeIfEmpty(join(run.workspace, folder));
}

/** Removes a parallel run's own folder, unless the run has left a file in it. */
export function removeOwnFolder(run: Run): void {
  if (basename(run.workspace) !== run.id) return;
  rmSync(join(run.workspace, UPLOADER), { force: true });
  for (const folder of [UPLOADS, ".uploads", ".observe", "."]) removeIfEmpty(join(run.workspace, folder));
}

function isFileWith(hash: string, file: string): boolean {
  return statSync(file, { throwIfNoEntry: false })?.isFile() === true && contentHash(readFileSync(file)) === hash;
}

function removeIfEmpty(folder: string): void {
  if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
}

const listFolder = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder) : []);

/** False when the file is a later run's, which may have been sent the very same one. */
function mayHold(run: Run, name: string): boolean {
  const last = uploaderOf(run);
  const isSession = run.audience.length > 0 && last?.found.includes(basename(name));
  return last?.run === run.id || Boolean(isSession);
}

function clearUploads(run: Run, { found }: Uploader, target: string): void {
  for (const name of listUploads(run).filter((one) => !found.includes(one))) {
    const source = join(resolveInside(run, UPLOADS, "write"), name);
    // A copy, since the workspace may be on another disk.
    cpSync(source, join(target, name), { recursive: true, verbatimSymlinks: true });
    rmSync(source, { recursive: true });
  }
  rmSync(join(run.workspace, UPLOADER));
}

function listUploads({ workspace }: Run): string[] {
  return listFolder(join(workspace, UPLOADS));
}

function uploaderOf({ workspace }: Run): Uploader | undefined {
  const file = join(workspace, UPLOADER);
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}
