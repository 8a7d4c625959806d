import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { openPostgres } from "../../adapters/postgres/database.js";
import { lockKey } from "../../adapters/postgres/session.js";
import { copiesOfARun, releasedCluster, releasedFiles, writeReleasedStore } from "../store/released-home.js";
import { RELEASED_RUNS, upgradeContract } from "../store/upgrade-contract.js";
import { until } from "../support/chat-driver.js";
import { cuegate, cuegateJson } from "../support/command.js";
import { makeHome, writeFiles } from "../support/home.js";
import { startPostgres } from "../support/postgres.js";

const server = await startPostgres();
afterAll(() => server.stop());

async function contentsOf(client, schema = "cuegate") {
  const select = async (sql, ...values) => (await client.query(sql, values)).rows;
  const contents = {
    version: await select("SELECT obj_description(to_regnamespace($1), 'pg_namespace')", schema),
    indexes: await select("SELECT indexname FROM pg_indexes WHERE schemaname = $1 ORDER BY 1", schema),
  };
  for (const { tablename } of await select("SELECT tablename FROM pg_tables WHERE schemaname = $1", schema)) {
    const digest = `SELECT md5(string_agg(one::text, '' ORDER BY one::text)) FROM ${schema}.${tablename} AS one`;
    contents[tablename] = await select(digest);
  }
  return contents;
}

upgradeContract("on PostgreSQL", () => releasedCluster(server));

upgradeContract("imported from its backup into PostgreSQL", async () => {
  const [home, backups, database] = [releasedFiles(), makeHome(), await server.create()];
  const backup = join(backups, "monday.db");
  writeReleasedStore(backup, home);
  const before = readFileSync(backup);
  writeFiles(home, { "cuegate.yaml": { database } });
  expect((await cuegate(home, ["import", backup])).stderr).toContain(`Copied ${RELEASED_RUNS} runs, with 4 open gates`);
  expect([readdirSync(backups), readFileSync(backup).equals(before)]).toEqual([["monday.db"], true]);
  return { home, config: { database } };
});

upgradeContract("upgraded on PostgreSQL and then backed up to SQLite", async () => {
  const { home } = await releasedCluster(server);
  expect((await cuegate(home, ["backup", join(home, "cuegate.db")])).exitCode).toBe(0);
  return { home, config: {} };
});

test("a migration that is killed loses nothing, and the next leaves a whole copy to go back to", async () => {
  const copies = 5000;
  const { home, client } = await releasedCluster(server, copiesOfARun(copies));
  const before = await contentsOf(client);
  const command = cuegate(home, ["runs"]);
  const rewriting = "SELECT 1 FROM pg_stat_activity WHERE application_name = 'cuegate' AND query LIKE 'UPDATE steps%'";
  await until(async () => (await client.query(rewriting)).rowCount, "the migration to write");
  command.kill("SIGKILL");
  await command;
  expect(await contentsOf(client)).toEqual(before);

  expect((await cuegateJson(home, ["usage", "--since", "2020-01-01"])).total.runs).toBe(copies + RELEASED_RUNS);
  const manual = readFileSync(new URL("../../docs/deployment.md", import.meta.url), "utf8");
  await client.query(/```sql\n(.*?)```/s.exec(manual)[1]);
  expect(await contentsOf(client)).toEqual(before);
  const added = await client.query(`INSERT INTO runs (id, workflow, workspace, plan_hash, version, status, progress)
    VALUES ('next', 'w', 'w', 'p', 1, 'running', '{}')`);
  const jobs = await client.query("SELECT 1 FROM graphile_worker.jobs WHERE key = 'cuegate work next'");
  expect([added.rowCount, jobs.rowCount]).toEqual([1, 1]);
});

test.each([
  ["bot", "pg_advisory_lock"],
  ["workers", "pg_advisory_lock_shared"],
])("the migration is refused while an older process holds the lock %s", async (name, take) => {
  const { client, config } = await releasedCluster(server);
  const before = await contentsOf(client);
  await client.query(`SELECT ${take}($1, $2)`, lockKey(name));
  await expect(openPostgres(config.database)).rejects.toThrow("an older Cuegate is still running");
  expect(await contentsOf(client)).toEqual(before);
});
