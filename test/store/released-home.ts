import { mkdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { Logger, runMigrations } from "graphile-worker";
import pg from "pg";
import { onTestFinished } from "vitest";
import { connect as connectSqlite } from "../../src/store/sqlite-driver.js";
import { makeHome, writeFiles } from "../support/home.js";

/** A file that `scripts/make-fixture.mjs` saved from the release with schema 1. That script says what the home holds. */
const fixture = (name) => gunzipSync(readFileSync(new URL(`fixtures/schema-1/${name}.gz`, import.meta.url)));

const { files, chats } = JSON.parse(String(fixture("home.json")));

/** What the bot had sent to Ann, its paired admin, and to Bob. */
export const releasedChats = chats;

/** The home's workflows and workspaces, with no store and no config. */
export function releasedFiles() {
  const home = makeHome();
  for (const [name, text] of Object.entries(files)) {
    if (text === null) mkdirSync(join(home, name), { recursive: true });
    else writeFiles(home, { [name]: text });
    // They were saved before the runs began.
    if (name.startsWith("workflows/")) utimesSync(join(home, name), 1, 1);
  }
  return home;
}

/** Writes the release's own backup to a file, as that of a home that was at `madeAt`. `sql` then changes it. */
export function writeReleasedStore(file, madeAt, sql = "") {
  writeFileSync(file, fixture("cuegate.db"));
  const store = connectSqlite(file);
  const move = (column) => `${column} = REPLACE(${column}, '/HOME', @madeAt)`;
  store.prepare(`UPDATE runs SET ${move("workspace")}, ${move("lock")}`).run({ madeAt });
  store.prepare(`UPDATE starts SET ${move("start")}`).run({ madeAt });
  store.exec(sql).close();
}

export function releasedHome({ madeAt = undefined, sql = "" } = {}) {
  const home = releasedFiles();
  writeReleasedStore(join(home, "cuegate.db"), madeAt ?? home, sql);
  return home;
}

async function connect(url) {
  const client = new pg.Client(url);
  await client.connect();
  onTestFinished(() => client.end());
  return client;
}

/** The release's dump, with the job queue that it leaves out. */
export async function releasedCluster(server, sql = "") {
  const [home, database] = [releasedFiles(), await server.create()];
  await runMigrations({ connectionString: database, logger: new Logger(() => () => {}) });
  const client = await connect(database);
  await client.query(String(fixture("postgres.sql")).replaceAll("/HOME", home));
  await client.query(`SET search_path = cuegate; ${sql}`);
  writeFiles(home, { "cuegate.yaml": { database } });
  return { home, client, config: { database } };
}

/** SQL for either database that adds this many copies of a finished run, each with its steps, gate and messages. */
export function copiesOfARun(count) {
  const numbers = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})`;
  const id = "'copy-' || i";
  const own = (column) => `REPLACE(${column}, 'payslip-0001', ${id})`;
  const from = (table) => `FROM n, ${table} WHERE ${table === "runs" ? "id" : "run"} = 'payslip-0001';`;
  return `
    ${numbers} INSERT INTO runs (id, workflow, workspace, conversation, plan_hash, version, status, progress)
      SELECT ${id}, workflow, workspace, conversation, plan_hash, version, status, progress ${from("runs")}
    ${numbers} INSERT INTO starts SELECT ${id}, ${own("start")} ${from("starts")}
    ${numbers} INSERT INTO steps SELECT ${id}, nested, key, ${own("state")} ${from("steps")}
    ${numbers} INSERT INTO gates (token, run, open, data) SELECT token || i, ${id}, open, ${own("data")} ${from("gates")}
    ${numbers} INSERT INTO outbox (conversation, run, topic, revision, status, attempts, created_at, receipt, notice)
      SELECT conversation, ${id}, topic || i, revision, status, attempts, created_at, receipt, ${own("notice")} ${from("outbox")}`;
}
