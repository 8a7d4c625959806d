export type SqlValue = string | number | null | Uint8Array;

/** SQL that both dialects accept, with `?` for each value. */
export interface Statement {
  sql: string;
  values: SqlValue[];
  /** If the statement changes no row or breaks a unique index, its batch is undone and gives this label. */
  guard?: string;
}

/** The little that differs between SQLite and PostgreSQL. Integers come back as numbers and bytes as Uint8Array. */
export interface Database {
  readonly dialect: "sqlite" | "postgres";
  all<Row>(sql: string, ...values: SqlValue[]): Promise<Row[]>;
  /** Applies all statements or none, durably. Gives the label of the guard that failed, if one did. */
  write(statements: Statement[]): Promise<string | undefined>;
  enlist(): Promise<string>;
  isAlive(worker: string): Promise<boolean>;
  hold(name: string): Promise<boolean>;
  isHeld(name: string): Promise<boolean>;
  watch(listener: () => void): () => void;
  backup(file: string): Promise<void>;
  close(): Promise<void>;
}
