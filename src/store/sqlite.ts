import { closeSync, existsSync, openSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Statement as Prepared } from "better-sqlite3";
import { StoreError } from "../engine/store-port.js";
import { messageOf } from "../system/log.js";
import type { Database, SqlValue, Statement } from "./database.js";
import { FileLocks } from "./file-locks.js";
import { refuseNewer, SCHEMA_VERSION } from "./migrate.js";
import type { MigrationContext } from "./migrations/migration-port.js";
import { type Connection, connect, sqliteCode } from "./sqlite-driver.js";
import { schemaVersion, upgradeSchema } from "./sqlite-schema.js";

const BUSY_TIMEOUT_MS = 30_000;
/** How soon another process's commit is noticed. These wake-ups are most of what an idle bot costs. */
const WATCH_INTERVAL_MS = 60;
const MAX_IDLE_LOG_BYTES = 8 * 1024 * 1024;

interface Batch {
  statements: Statement[];
  resolve(failedGuard: string | undefined): void;
  reject(error: unknown): void;
}

export async function openSqlite(file: string, context: MigrationContext = {}): Promise<Database> {
  let connection: Connection | undefined;
  try {
    // SQLite gives its side files the mode of the main one. Closing an open store's file would drop its locks.
    if (!existsSync(file)) createEmpty(file);
    connection = connect(file, { timeout: BUSY_TIMEOUT_MS });
    const locks = new FileLocks(join(dirname(file), "locks"));
    await prepareSchema(connection, locks, context);
    return new SqliteDatabase(connection, locks);
  } catch (error) {
    connection?.close();
    throw error instanceof StoreError ? error : new StoreError(`${file} cannot be opened: ${messageOf(error)}`);
  }
}

function createEmpty(file: string): void {
  // A driver that cannot load would leave the file empty, and the next command would take it for a failed copy.
  connect(":memory:").close();
  closeSync(openSync(file, "a", 0o600));
}

async function prepareSchema(connection: Connection, locks: FileLocks, context: MigrationContext): Promise<void> {
  const found = schemaVersion(connection);
  refuseNewer(connection.name, found);
  // A commit writes whole pages for a few short rows, so a new store has small ones. An older one keeps its own.
  if (found === 0) connection.exec("PRAGMA page_size = 2048");
  await enableWal(connection);
  // A log that is written over syncs faster than one that grows. The system's own cache makes a large one here needless.
  connection.exec("PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 400; PRAGMA cache_size = -2000");
  connection.pragma(`journal_size_limit = ${MAX_IDLE_LOG_BYTES}`);
  if (found < SCHEMA_VERSION) await upgradeSchema(connection, locks, context);
}

/** The switch ignores the busy timeout when two processes create the file at once. */
async function enableWal(connection: Connection): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      connection.pragma("journal_mode = WAL");
      return;
    } catch (error) {
      if (!sqliteCode(error).startsWith("SQLITE_BUSY") || tries >= 200) throw error;
      await sleep(10 + Math.random() * 20);
    }
  }
}

class SqliteDatabase implements Database {
  readonly dialect = "sqlite";
  private readonly prepared = new Map<string, Prepared<SqlValue[]>>();
  private waiting: Batch[] = [];

  constructor(
    private readonly connection: Connection,
    private readonly locks: FileLocks,
  ) {}

  async all<Row>(sql: string, ...values: SqlValue[]): Promise<Row[]> {
    return this.prepare(sql).all(...values) as Row[];
  }

  write(statements: Statement[]): Promise<string | undefined> {
    return new Promise((resolve, reject) => {
      if (this.waiting.push({ statements, resolve, reject }) === 1) setImmediate(() => this.flush());
    });
  }

  /** All the batches of one turn of the event loop share a transaction, and so one sync. */
  private flush(): void {
    const batches = this.waiting;
    if (batches.length === 0) return;
    this.waiting = [];
    try {
      // A deferred transaction that reads and then writes fails at once, whatever the busy timeout.
      this.prepare("BEGIN IMMEDIATE").run();
      const answers = batches.map((batch) => this.applyBatch(batch, batches.length > 1));
      if (this.connection.inTransaction) this.prepare("COMMIT").run();
      for (const answer of answers) answer();
    } catch (error) {
      if (this.connection.inTransaction) this.prepare("ROLLBACK").run();
      const failure = new StoreError(`${this.connection.name} cannot be written: ${messageOf(error)}`, {
        cause: error,
      });
      for (const { reject } of batches) reject(failure);
    }
  }

  /** Gives what to tell the batch's caller once the transaction is on disk. */
  private applyBatch({ statements, resolve, reject }: Batch, shared: boolean): () => void {
    const undo = (): unknown => this.prepare(shared ? "ROLLBACK TO batch" : "ROLLBACK").run();
    if (shared) this.prepare("SAVEPOINT batch").run();
    let answer: () => void;
    try {
      const failed = statements.find((statement) => !this.holds(statement));
      if (failed) undo();
      answer = () => resolve(failed?.guard);
    } catch (error) {
      // A full or failing disk ends the whole transaction. Anything else is this batch's alone.
      if (/^SQLITE_(FULL|IOERR|NOMEM|CORRUPT)/.test(sqliteCode(error)) || !this.connection.inTransaction) throw error;
      undo();
      answer = () => reject(error);
    }
    if (shared) this.prepare("RELEASE batch").run();
    return answer;
  }

  private holds({ sql, values, guard }: Statement): boolean {
    try {
      return this.prepare(sql).run(...values).changes > 0 || guard === undefined;
    } catch (error) {
      if (guard !== undefined && /^SQLITE_CONSTRAINT_(UNIQUE|PRIMARYKEY)/.test(sqliteCode(error))) return false;
      throw error;
    }
  }

  private prepare(sql: string): Prepared<SqlValue[]> {
    let statement = this.prepared.get(sql);
    if (!statement) {
      // SQLite plans a sorted or limited query afresh each time that a bare `?` is bound. The plus changes no value.
      statement = this.connection.prepare<SqlValue[]>(sql.replaceAll("?", "+?"));
      this.prepared.set(sql, statement);
    }
    return statement;
  }

  async enlist(): Promise<string> {
    return this.locks.enlist();
  }

  async isAlive(worker: string): Promise<boolean> {
    return this.locks.isHeld(worker);
  }

  async hold(name: string): Promise<boolean> {
    return this.locks.hold(name);
  }

  async isHeld(name: string): Promise<boolean> {
    return this.locks.isHeld(name);
  }

  watch(listener: () => void): () => void {
    const read = (): unknown => this.prepare("PRAGMA data_version").pluck().get();
    let seen = read();
    const timer = setInterval(() => {
      const version = this.connection.open ? read() : seen;
      if (version === seen) return;
      seen = version;
      listener();
    }, WATCH_INTERVAL_MS).unref();
    return () => clearInterval(timer);
  }

  async backup(file: string): Promise<void> {
    // One read transaction. The page-by-page backup starts over at each write, and may never end beside a busy bot.
    closeSync(openSync(file, "wx", 0o600));
    this.connection.prepare("VACUUM INTO ?").run(file);
  }

  async close(): Promise<void> {
    if (!this.connection.open) return;
    this.flush();
    this.connection.close();
    this.locks.close();
  }
}
