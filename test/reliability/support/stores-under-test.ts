import pg from "pg";
import { expect } from "vitest";
import { readStore } from "./stored.js";

/** What the kill harness needs to know of the database under its bot. */
export interface StoreUnderTest {
  config: object;
  needsWorker: boolean;
  /** How much longer a process must live to get anything done. */
  slowness: number;
  /** A text column as something that `->` works on. */
  json(column: string): string;
  /** The rows of each query, read without recovering anything for the next process. */
  query(home: string, queries: string[]): Promise<object[][]>;
  checkIntegrity?(home: string): void;
}

export const sqliteUnderTest: StoreUnderTest = {
  config: {},
  needsWorker: false,
  slowness: 1,
  json: (column) => column,
  query: async (home, queries) => readStore(home, (all) => queries.map(all)),
  checkIntegrity: (home) =>
    expect(readStore(home, (all) => all("PRAGMA integrity_check"))).toEqual([{ integrity_check: "ok" }]),
};

export function postgresUnderTest(url: string): StoreUnderTest {
  return {
    config: { database: url },
    needsWorker: true,
    // A dead worker's jobs are freed after two seconds.
    slowness: 4,
    // PostgreSQL's JSON functions refuse an escaped NUL.
    json: (column) => `CAST(replace(${column}, '\\u0000', '') AS JSON)`,
    async query(_, queries) {
      const client = new pg.Client({ connectionString: url, options: "-c search_path=cuegate" });
      await client.connect();
      const rows = [];
      for (const sql of queries) rows.push((await client.query(sql)).rows);
      await client.end();
      return rows;
    },
  };
}
