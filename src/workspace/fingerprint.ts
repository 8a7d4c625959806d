import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Run, Snapshot } from "../core/state.js";
import { contentHash } from "../system/content-hash.js";
import { expandGlob, FILE_CLOCK_LAG_MS, readBytes } from "./files.js";

const REMEMBERED_FILES = 10_000;
/** Approved files are looked at around each step behind their gate, and are read again only when they have changed. */
const hashes = new Map<string, { stamp: string; hash: string }>();

/** The files that a glob matches now, without their bytes. */
export async function fingerprint(run: Run, glob: string): Promise<Snapshot[]> {
  return (await expandGlob(run, glob)).map(({ path: name }) => {
    const file = resolve(run.workspace, name);
    const { ino, size, ctimeMs } = statSync(file);
    const stamp = `${ino} ${size} ${ctimeMs}`;
    const known = hashes.get(file);
    if (known?.stamp === stamp) return { name, hash: known.hash, size };
    // A file that was written just now can be written again without its time moving.
    const isSettled = ctimeMs < Date.now() - 2 * FILE_CLOCK_LAG_MS && ctimeMs % 1000 !== 0;
    const hash = contentHash(readBytes(run, name));
    if (hashes.size >= REMEMBERED_FILES) hashes.clear();
    if (isSettled) hashes.set(file, { stamp, hash });
    return { name, hash, size };
  });
}
