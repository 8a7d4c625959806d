import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openSqlite } from "../../src/store/sqlite.js";
import { connect as connectDirectly } from "../../src/store/sqlite-driver.js";
import { makeHome } from "../support/home.js";
import { storeContract } from "./contract.js";

async function connect(file) {
  const database = await openSqlite(file);
  onTestFinished(() => database.close());
  return database;
}

const freshFile = () => join(makeHome(), "cuegate.db");

storeContract("SQLite", async () => connect.bind(null, freshFile()));

test("the file is private, and every commit is synced", async () => {
  const file = freshFile();
  const database = await connect(file);
  expect([await database.all("PRAGMA journal_mode"), await database.all("PRAGMA synchronous")]).toEqual([
    [{ journal_mode: "wal" }],
    [{ synchronous: 2 }],
  ]);
  expect([file, `${file}-wal`].map((one) => statSync(one).mode & 0o777)).toEqual([0o600, 0o600]);
});

test("a store from a newer version is refused untouched", async () => {
  const file = freshFile();
  connectDirectly(file).exec("PRAGMA user_version = 999; CREATE TABLE future (x)").close();
  const before = readFileSync(file);
  await expect(openSqlite(file)).rejects.toThrow(/newer Cuegate \(schema 999/);
  expect(readFileSync(file).equals(before)).toBe(true);
});

test("a file that is no database is named and left alone", async () => {
  const file = freshFile();
  writeFileSync(file, "notes ".repeat(100));
  await expect(openSqlite(file)).rejects.toThrow(`${file} cannot be opened: file is not a database`);
  expect(statSync(file).size).toBe(600);
});
