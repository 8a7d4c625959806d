import { readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../system/log.js";
import { MAX_FILE_BYTES, openSource, refusedSource, type Source, tooLargeSource } from "./document/source.js";

/** File systems keep time coarsely, so a file this new may change again and keep its stamp. */
const SETTLE_MS = 50;

/** What `stat` says of a path. */
export interface FileState {
  type: "file" | "folder" | "none";
  size: number;
  /** Differs whenever the content may. */
  stamp: string;
}

/** A result, and the stamp of each path that was read to get it. */
interface Cached {
  value: unknown;
  stamps: Map<string, string>;
}

/** Keeps results until a file or folder that they were made from changes. */
export class FileCache {
  private readonly results = new Map<string, Cached>();
  /** Each path is examined once in a query. */
  private states = new Map<string, FileState>();
  /** The paths read so far for the result that is being made. */
  private reading?: Cached["stamps"];

  /** Until this is called again, the disk is taken to stand still. */
  beginQuery(): void {
    // Not `clear()`: a long-lived map keeps what it held until the next full collection.
    this.states = new Map();
  }

  clear(): void {
    this.results.clear();
  }

  /** `make` must read the disk only through this cache. A result that comes out equal stays the same object. */
  get<T>(key: string, make: () => T): T {
    let cached = this.results.get(key);
    if (!cached || !this.isCurrent(cached)) {
      const fresh = this.record(make);
      cached = cached && isDeepStrictEqual(cached.value, fresh.value) ? { ...fresh, value: cached.value } : fresh;
      this.results.set(key, cached);
    }
    // A result that is built on this one depends on the same paths.
    for (const [path, stamp] of cached.stamps) this.reading?.set(path, stamp);
    return cached.value as T;
  }

  /** Gives the paths that `make` read, directly or through results that were kept. */
  trace<T>(make: () => T): { value: T; paths: string[] } {
    const { value, stamps } = this.record(make);
    return { value: value as T, paths: [...stamps.keys()] };
  }

  /** The results that are being made hold for this query alone. */
  doNotKeep(): void {
    const noPath = "";
    const state = this.states.get(noPath) ?? { type: "none", size: 0, stamp: uniqueStamp() };
    this.states.set(noPath, state);
    this.reading?.set(noPath, state.stamp);
  }

  stat(path: string): FileState {
    const state = this.stateOf(path);
    this.reading?.set(path, state.stamp);
    return state;
  }

  /** A file that cannot be used gives no text, and a diagnostic that says why. */
  read(path: string): Source {
    if (this.stat(path).size > MAX_FILE_BYTES) return tooLargeSource(path);
    try {
      return openSource(readFileSync(path), path);
    } catch (error) {
      return refusedSource(path, `the file cannot be read: ${messageOf(error)}`);
    }
  }

  /** The names in a folder, sorted. */
  list(folder: string): string[] {
    return this.stat(folder).type === "folder" ? readdirSync(folder).sort() : [];
  }

  private record(make: () => unknown): Cached {
    const outer = this.reading;
    const stamps: Cached["stamps"] = new Map();
    this.reading = stamps;
    try {
      return { value: make(), stamps };
    } finally {
      this.reading = outer;
    }
  }

  private isCurrent({ stamps }: Cached): boolean {
    for (const [path, stamp] of stamps) if (this.stateOf(path).stamp !== stamp) return false;
    return true;
  }

  private stateOf(path: string): FileState {
    const state = this.states.get(path) ?? examine(path);
    this.states.set(path, state);
    return state;
  }
}

function examine(path: string): FileState {
  const stats = statOf(path);
  if (!stats?.isFile() && !stats?.isDirectory()) return { type: "none", size: 0, stamp: "none" };
  const isSettled = Math.abs(Date.now() - stats.ctimeMs) > SETTLE_MS;
  const stamp = isSettled ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : uniqueStamp();
  return { type: stats.isFile() ? "file" : "folder", size: stats.size, stamp };
}

/** No later query sees it again, in this process or another. */
const uniqueStamp = (): string => `unsettled ${Math.random()}`;

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    // A link in a loop, or a path through a file, leads nowhere.
    return undefined;
  }
}
