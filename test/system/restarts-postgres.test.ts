import pg from "pg";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { restartContract } from "../engine/restart-contract.js";
import { openApp, workflow } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { startPostgres } from "../support/postgres.js";
import { gate } from "../support/steps.js";

const server = await startPostgres();
afterAll(() => server.stop());

restartContract("on PostgreSQL", async () => ({ database: await server.create() }));

test("pruning leaves a plan that no run had, when a start that uses it has yet to commit", async () => {
  const database = await server.create();
  const app = await openApp({ ...workflow("flow", [gate("g")]), "cuegate.yaml": { database } }, { start: false });
  const client = new pg.Client({ connectionString: database, options: "-c search_path=cuegate" });
  await client.connect();
  onTestFinished(() => client.end());
  const waiting = async () => (await client.query("SELECT 1 FROM pg_locks WHERE NOT granted")).rowCount;
  await app.run("flow");
  await client.query("DELETE FROM runs");
  // A start writes to the totals last, so this holds it just before its commit.
  await client.query("BEGIN; LOCK TABLE totals");
  const starting = app.run("flow");
  await until(waiting, "the start");
  let hasPruned = false;
  const pruning = app.store.pruneAged(Date.now(), 0).then(() => (hasPruned = true));
  await until(async () => hasPruned || (await waiting()) === 2, "the pruning");
  await client.query("COMMIT");
  const [run] = await Promise.all([starting, pruning]);
  expect(await app.store.plan((await app.store.header(run.id)).planHash)).toMatchObject({ name: "flow" });
});
