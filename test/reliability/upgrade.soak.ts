import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { copiesOfARun, releasedCluster, releasedHome } from "../store/released-home.js";
import { RELEASED_RUNS } from "../store/upgrade-contract.js";
import { cuegateJson } from "../support/command.js";
import { startPostgres } from "../support/postgres.js";
import { report, roundsOr } from "./support/scale.js";

const RUNS = roundsOr(10) * 100;

async function timeUpgrade(home: string, where: string): Promise<void> {
  const startedAt = performance.now();
  const env = { NODE_OPTIONS: "--max-old-space-size=64" };
  const { total } = await cuegateJson(home, ["usage", "--since", "2020-01-01"], { env });
  report(`Upgrading ${RUNS} runs ${where}`, `${((performance.now() - startedAt) / 1000).toFixed(1)} s`);
  expect(total.runs).toBe(RUNS + RELEASED_RUNS);
}

test(`${RUNS} runs are upgraded in a small heap on SQLite`, async () => {
  const home = releasedHome({ sql: copiesOfARun(RUNS) });
  await timeUpgrade(home, `on SQLite, ${Math.round(statSync(join(home, "cuegate.db")).size / 2 ** 20)} MiB`);
});

test(`${RUNS} runs are upgraded in a small heap on PostgreSQL`, async () => {
  const server = await startPostgres();
  onTestFinished(() => server.stop());
  await timeUpgrade((await releasedCluster(server, `${copiesOfARun(RUNS)} ANALYZE`)).home, "on PostgreSQL");
});
