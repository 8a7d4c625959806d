import { closeSync, fsyncSync, openSync, renameSync, rmSync } from "node:fs";
import type { Statement } from "better-sqlite3";
import pLimit from "p-limit";
import type { SqlValue } from "./database.js";
import type { FileLocks } from "./file-locks.js";
import { migrateFrom, refuseNewer, SCHEMA_VERSION, stillInUse, upgrading } from "./migrate.js";
import type { MigrationContext, Transaction } from "./migrations/migration-port.js";
import { type Connection, connect, sqliteCode } from "./sqlite-driver.js";

/** Waiting for the write lock blocks the thread, so two migrations in one process would wait for each other. */
const oneAtATime = pLimit(1);

export const schemaVersion = (connection: Connection): number =>
  Number(connection.pragma("user_version", { simple: true }));

/** Copies the store, and then migrates it in one transaction, so that a kill at any moment leaves the old one whole. */
export function upgradeSchema(connection: Connection, locks: FileLocks, context: MigrationContext): Promise<void> {
  return oneAtATime(async () => {
    lockForUpgrade(connection, context);
    try {
      // Another process may have migrated while this one waited for the lock.
      const version = schemaVersion(connection);
      refuseNewer(connection.name, version);
      if (version > 0 && version < SCHEMA_VERSION) {
        if (locks.isAnyHeld()) throw stillInUse(connection.name);
        const copy = `${connection.name}.schema-${version}`;
        context.report?.(upgrading(connection.name, copy));
        copyStore(connection.name, copy);
      }
      await migrateFrom(version, transactionOn(connection), context);
      connection.exec(`PRAGMA user_version = ${SCHEMA_VERSION}; COMMIT`);
    } finally {
      if (connection.inTransaction) connection.exec("ROLLBACK");
    }
  });
}

/** Another process's upgrade of a large store outlasts the busy timeout. The lock goes if that process dies. */
function lockForUpgrade(connection: Connection, { report }: MigrationContext): void {
  while (!connection.inTransaction) {
    try {
      connection.exec("BEGIN IMMEDIATE");
    } catch (error) {
      if (!sqliteCode(error).startsWith("SQLITE_BUSY")) throw error;
      report?.(`Another process holds ${connection.name}, probably to upgrade it. Still waiting.`);
    }
  }
}

/** On a connection of its own, since VACUUM cannot run in a transaction. The copy gets its name once it is whole. */
export function copyStore(file: string, copy: string): void {
  const partial = `${copy}.partial`;
  for (const leftOver of [partial, `${partial}-journal`]) rmSync(leftOver, { force: true });
  const descriptor = openSync(partial, "wx", 0o600);
  const reader = connect(file, { readonly: true });
  try {
    reader.prepare("VACUUM INTO ?").run(partial);
    fsyncSync(descriptor);
  } finally {
    reader.close();
    closeSync(descriptor);
  }
  renameSync(partial, copy);
}

function transactionOn(connection: Connection): Transaction {
  const prepared = new Map<string, Statement<SqlValue[]>>();
  const prepare = (sql: string): Statement<SqlValue[]> => {
    const statement = prepared.get(sql) ?? connection.prepare<SqlValue[]>(sql);
    prepared.set(sql, statement);
    return statement;
  };
  return {
    dialect: "sqlite",
    all: async <Row>(sql: string, ...values: SqlValue[]) => prepare(sql).all(...values) as Row[],
    run: async (sql, ...values) => void prepare(sql).run(...values),
    exec: async (script) => void connection.exec(script),
  };
}
