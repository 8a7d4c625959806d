import { copyFileSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { connect } from "../../../src/store/sqlite-driver.js";

/** Queries a copy of a stopped bot's store, because opening the store itself would recover it for the next bot. */
export function readStore<T>(home: string, read: (all: (sql: string) => object[]) => T): T {
  const folder = mkdtempSync(join(home, "copy-"));
  for (const name of ["cuegate.db", "cuegate.db-wal"]) {
    if (existsSync(join(home, name))) copyFileSync(join(home, name), join(folder, name));
  }
  const connection = connect(join(folder, "cuegate.db"), {});
  try {
    return read((sql) => connection.prepare(sql).all());
  } finally {
    connection.close();
    rmSync(folder, { recursive: true });
  }
}
