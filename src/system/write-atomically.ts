import * as fs from "node:fs";
import { dirname, extname, join } from "node:path";

/** A reader sees the old text or the new, even after a crash. A symbolic link and the file's mode stay. */
export function writeAtomically(path: string, text: string | Uint8Array): void {
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  const file = stats ? fs.realpathSync(path) : path;
  const draft = join(dirname(file), `.${crypto.randomUUID()}${extname(file)}.tmp`);
  fs.mkdirSync(dirname(file), { recursive: true });
  try {
    fs.writeFileSync(draft, text, { flush: true, mode: stats?.mode });
    // The umask may have taken bits away.
    if (stats) fs.chmodSync(draft, stats.mode);
    fs.renameSync(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
