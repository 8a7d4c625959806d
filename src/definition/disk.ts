import { readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { contentHash } from "../system/content-hash.js";
import { messageOf } from "../system/log.js";
import { MAX_FILE_BYTES, openSource, refusedSource, type Source, tooLargeSource } from "./document/source.js";

/** File systems keep time coarsely, so a file this new may change again and keep its stamp. */
const SETTLE_MS = 50;

/** One version of a file. It is the same object for as long as the content is the same. */
export interface DiskFile {
  path: string;
  content?: Buffer;
  open(): Source;
}

interface Seen<T> {
  stamp: string | undefined;
  fingerprint: string;
  value: T;
  look: number;
}

/** Reads files and folders, and reads them again only when they have changed. */
export class Disk {
  private readonly files = new Map<string, Seen<DiskFile>>();
  private readonly folders = new Map<string, Seen<string[]>>();
  /** Within one look, a path is examined once. */
  look = 0;

  file(path: string): DiskFile | undefined {
    return this.examine(this.files, path, (stats) => {
      if (!stats.isFile()) return undefined;
      if (stats.size > MAX_FILE_BYTES) return ["too large", { path, open: () => tooLargeSource(path) }];
      try {
        const content = readFileSync(path);
        return [contentHash(content), { path, content, open: () => openSource(content, path) }];
      } catch (error) {
        return [
          "unreadable",
          { path, open: () => refusedSource(path, `the file cannot be read: ${messageOf(error)}`) },
        ];
      }
    });
  }

  /** The names in a folder, sorted. */
  folder(path: string): string[] | undefined {
    return this.examine(this.folders, path, (stats) => {
      const names = stats.isDirectory() ? readdirSync(path).sort() : undefined;
      return names && [names.join("/"), names];
    });
  }

  private examine<T>(
    cache: Map<string, Seen<T>>,
    path: string,
    read: (stats: Stats) => [string, T] | undefined,
  ): T | undefined {
    const seen = cache.get(path);
    if (seen?.look === this.look) return seen.value;
    const stats = statOf(path);
    const stamp = stats && `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
    const [fingerprint, fresh] =
      seen && stamp && seen.stamp === stamp ? [seen.fingerprint, seen.value] : ((stats && read(stats)) ?? []);
    if (!stats || fingerprint === undefined || fresh === undefined) {
      cache.delete(path);
      return undefined;
    }
    const value = seen?.fingerprint === fingerprint ? seen.value : fresh;
    const isSettled = Math.abs(Date.now() - stats.ctimeMs) > SETTLE_MS;
    cache.set(path, { stamp: isSettled ? stamp : undefined, fingerprint, value, look: this.look });
    return value;
  }
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    // A link in a loop, or a path through a file, leads nowhere.
    return undefined;
  }
}
