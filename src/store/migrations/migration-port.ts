import type { Database, SqlValue } from "../database.js";

/** The one transaction in which a store is brought up to date. Its SQL has `?` for each value. */
export interface Transaction {
  readonly dialect: Database["dialect"];
  all<Row>(sql: string, ...values: SqlValue[]): Promise<Row[]>;
  run(sql: string, ...values: SqlValue[]): Promise<void>;
  /** Several statements, with no values. */
  exec(script: string): Promise<void>;
}

export interface MigrationContext {
  /** The real path of the home's `workspaces/`, where that is known. */
  workspaceRoot?: string;
  /** Tells whoever is waiting how far it is. */
  report?(progress: string): void;
}

/** Takes a store from the schema before it to its own. It imports no type of today's, since those will change. */
export type Migration = (tx: Transaction, context: MigrationContext) => Promise<void>;

export const COLUMN_TYPES = {
  sqlite: { serial: "INTEGER PRIMARY KEY AUTOINCREMENT", bytes: "BLOB", key: "TEXT", clustered: "WITHOUT ROWID" },
  postgres: { serial: "BIGSERIAL PRIMARY KEY", bytes: "BYTEA", key: 'TEXT COLLATE "C"', clustered: "" },
};
