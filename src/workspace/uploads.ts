import { existsSync, lstatSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Run } from "../core/state.js";
import type { Tenancy } from "../engine/workspaces-port.js";
import { contentHash } from "../system/content-hash.js";
import { resolveInside } from "../system/workspace-path.js";
import { listFolder, move, moveEntries, removeIfEmpty } from "./folders.js";
import { moveAside, writeInside } from "./writing.js";

export const UPLOADS = "uploads";
export const UPLOAD_RECORDS = ".uploads";
const UPLOADER = join(UPLOAD_RECORDS, "current.json");
const DISPLACED = "before-";

/** The last run that put attachments in `uploads/`. */
interface Uploader {
  run: string;
  /** What was there before it, which is left alone. */
  found: string[];
  /** The run that each attachment came with, by its path. In a session they are of many. */
  senders?: Record<string, string>;
}

/** Leaves in `uploads/` this run's attachments and no other's. Those of the run before go to `earlier/RUN`. */
export async function layOutUploads(
  run: Run,
  { hasWorked, isSession, read, endOf }: Tenancy,
  earlier: string,
): Promise<void> {
  const last = uploaderOf(run);
  const isBack = last?.run === run.id;
  // A conversation's later turns may ask about its earlier files.
  if (!isBack && !isSession) clearUploads(run, last, last && (await endOf(last.run)), earlier);
  if (run.attachments.length === 0) return;
  const kept = isBack || isSession ? last : undefined;
  const senders = { ...kept?.senders };
  const arriving = run.attachments.filter(({ name }) => senderOf(kept, name) !== run.id);
  for (const { name } of arriving) {
    const sender = senderOf(kept, name);
    const file = resolveInside(run, name, "write");
    if (sender && existsSync(file)) move(file, join(earlier, basename(sender), basename(name)));
    else moveAside(run, name, join(UPLOAD_RECORDS, DISPLACED + run.id, basename(name)));
    senders[name] = run.id;
  }
  if (arriving.length > 0) {
    const found = isBack ? last.found : listFolder(join(run.workspace, UPLOADS));
    const uploader: Uploader = { run: run.id, found, senders };
    renameSync(writeInside(run, `${UPLOADER}.new`, JSON.stringify(uploader)), join(run.workspace, UPLOADER));
  }
  // A resumed run finds its uploads as it left them, with what it made of them.
  moveEntries(join(earlier, run.id), resolveInside(run, UPLOADS, "write"));
  for (const file of run.attachments) {
    if (!hasWorked || !existsSync(join(run.workspace, file.name))) writeInside(run, file.name, await read(file));
  }
}

/** Removes a run's attachments, wherever they are by now. A file that has become something else stays. */
export function removeUploads(run: Run, earlier: string): void {
  if (run.attachments.length === 0) return;
  // What lay beside them may be someone's only copy, so it is not deleted with them.
  for (const { name } of run.attachments)
    rmSync(join(earlier, run.id, basename(name)), { recursive: true, force: true });
  removeIfEmpty(join(earlier, run.id));
  if (!existsSync(run.workspace)) return;
  const last = uploaderOf(run);
  for (const { name, hash } of run.attachments) {
    const file = join(run.workspace, name);
    // A later run may have been sent the very same file.
    if (senderOf(last, name) === run.id && isFileWith(hash, file)) rmSync(file);
  }
}

/** Removes a parallel run's own folder, unless the run has left a file in it. */
export function removeOwnFolder(run: Run): void {
  if (basename(run.workspace) !== run.id) return;
  rmSync(join(run.workspace, UPLOADER), { force: true });
  for (const folder of [UPLOADS, UPLOAD_RECORDS, ".observe", "."]) removeIfEmpty(join(run.workspace, folder));
}

/** Takes out the last run's attachments, and what it made beside them. What came after its end is someone else's. */
function clearUploads(run: Run, last: Uploader | undefined, lastEnd: number | undefined, earlier: string): void {
  if (!existsSync(join(run.workspace, UPLOAD_RECORDS))) return;
  const [uploads, records] = [resolveInside(run, UPLOADS, "write"), resolveInside(run, UPLOAD_RECORDS, "write")];
  if (last) {
    const sender = basename(last.run);
    const isOfLast = (name: string): boolean =>
      senderOf(last, `${UPLOADS}/${name}`) === last.run ||
      (lastEnd !== undefined && Math.floor(lstatSync(join(uploads, name)).ctimeMs) <= lastEnd);
    const sent = listFolder(uploads).filter((name) => !last.found.includes(name) && isOfLast(name));
    for (const name of sent) move(join(uploads, name), join(earlier, sender, name));
    rmSync(join(run.workspace, UPLOADER));
    moveEntries(join(records, DISPLACED + sender), uploads);
  }
  // Version 0.1 kept earlier runs' attachments here.
  for (const name of listFolder(records).filter((one) => /-\d+$/.test(one) && !one.startsWith(DISPLACED)))
    moveEntries(join(records, name), join(earlier, name));
}

function senderOf(uploader: Uploader | undefined, path: string): string | undefined {
  if (uploader?.senders) return uploader.senders[path];
  return uploader?.found.includes(basename(path)) ? undefined : uploader?.run;
}

function isFileWith(hash: string, file: string): boolean {
  return statSync(file, { throwIfNoEntry: false })?.isFile() === true && contentHash(readFileSync(file)) === hash;
}

function uploaderOf({ workspace }: Run): Uploader | undefined {
  const file = join(workspace, UPLOADER);
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}
