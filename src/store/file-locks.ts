import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { loadCrypto } from "../system/lazy-packages.js";
import { type Connection, connect, sqliteCode } from "./sqlite-driver.js";

/** Long enough to outwait another process that is only looking at the lock. */
const HOLD_WAIT_MS = 250;
const LITTER_AGE_MS = 60_000;

/**
 * Locks that the operating system drops when their process dies: each is an empty SQLite file in an exclusive
 * transaction. No clock or process id is involved, so sleep, clock changes and reused ids cannot fool them.
 */
export class FileLocks {
  private readonly held = new Map<string, Connection>();

  constructor(private readonly folder: string) {}

  hold(name: string): boolean {
    if (this.held.has(name)) return false;
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const connection = connect(this.fileOf(name), { timeout: HOLD_WAIT_MS });
    const taken = isFree(() => connection.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE"));
    if (taken) this.held.set(name, connection);
    else connection.close();
    return taken;
  }

  isHeld(name: string): boolean {
    if (this.held.has(name)) return true;
    let connection: Connection | undefined;
    try {
      connection = connect(this.fileOf(name), { timeout: 0, readonly: true });
      return !isFree(() => connection?.pragma("schema_version"));
    } catch (error) {
      if (existsSync(this.fileOf(name))) throw error;
      return false;
    } finally {
      connection?.close();
    }
  }

  /** Whether any bot or worker is alive. */
  isAnyHeld(): boolean {
    return existsSync(this.folder) && readdirSync(this.folder).some((name) => this.isHeld(name));
  }

  enlist(): string {
    const worker = `worker-${process.pid}-${loadCrypto().randomBytes(6).toString("hex")}`;
    this.hold(worker);
    this.clearLitter();
    return worker;
  }

  close(): void {
    for (const [name, connection] of this.held) {
      connection.close();
      if (isWorker(name)) rmSync(this.fileOf(name), { force: true });
    }
    this.held.clear();
  }

  /** Removes the files of workers that were killed. A young one may belong to a worker that is about to lock it. */
  private clearLitter(): void {
    for (const name of readdirSync(this.folder).filter(isWorker)) {
      const age = Date.now() - (statSync(this.fileOf(name), { throwIfNoEntry: false })?.mtimeMs ?? Date.now());
      if (age > LITTER_AGE_MS && !this.isHeld(name)) rmSync(this.fileOf(name), { force: true });
    }
  }

  private fileOf(name: string): string {
    return join(this.folder, name);
  }
}

const isWorker = (name: string): boolean => name.startsWith("worker-");

function isFree(attempt: () => unknown): boolean {
  try {
    attempt();
    return true;
  } catch (error) {
    if (sqliteCode(error).startsWith("SQLITE_BUSY")) return false;
    throw error;
  }
}
