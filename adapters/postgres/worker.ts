import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Runner, Task, WorkerEvents } from "graphile-worker";
import type { Services } from "../../src/app/services-port.js";
import { messageOf } from "../../src/system/log.js";
import { joinVolume, WORKERS } from "./cluster.js";
import type { PostgresDatabase } from "./database.js";
import { optional } from "./packages.js";
import { JOBS } from "./schema.js";

const ROUND_MS = 1000;

/** Executes runs until the signal aborts. A run keeps its job's slot while it executes, which spreads the load. */
export async function runWorker(
  services: Services,
  database: PostgresDatabase,
  slots: number,
  signal: AbortSignal,
): Promise<void> {
  const { engine, log } = services;
  const { run, Logger } = await optional(import("graphile-worker"));
  const { session } = database;
  let runners: Runner[] = [];
  let hasFailed = false;
  let said: string | undefined;

  async function startRunner(job: string, concurrency: number, act: (run: string) => Promise<void>): Promise<Runner> {
    const events: WorkerEvents = new EventEmitter();
    // A job is locked in its pool's name, so a lease in that name tells whether the lock still means anything.
    events.on("pool:create", ({ workerPool }) => void session.hold(workerPool.id, "shared").catch(() => {}));
    events.on("pool:release", ({ workerPool }) => void session.release(workerPool.id).catch(() => {}));
    const task: Task = async (payload) => {
      const problem = await joinVolume(services);
      if (problem) throw new Error(problem);
      await act((payload as { run: string }).run);
    };
    const logger = new Logger(() => (_level, message) => log.debug({}, message));
    const options = {
      pgPool: database.pool,
      events,
      logger,
      noHandleSignals: true,
      pollInterval: ROUND_MS,
      parsedCronItems: [],
    };
    const runner = await run({ ...options, concurrency, taskList: { [job]: task } });
    const fail = (): void => {
      hasFailed ||= runners.includes(runner);
    };
    runner.promise.then(fail, fail);
    events.on("worker:fatalError", fail);
    return runner;
  }

  async function stopRunners(): Promise<void> {
    const stopping = runners.map((runner) => runner.stop().catch(() => {}));
    runners = [];
    hasFailed = false;
    await session.release(WORKERS).catch(() => {});
    if (signal.aborted) await engine.close();
    if (signal.aborted) await Promise.all(stopping);
  }

  async function round(): Promise<string | undefined> {
    const problem = await joinVolume(services);
    if (problem || hasFailed) await stopRunners();
    if (problem) return problem;
    if (runners.length === 0) runners.push(await startRunner(JOBS.wake, 2, engine.wake));
    if (runners.length === 1) runners.push(await startRunner(JOBS.work, slots, engine.work));
    await session.hold(WORKERS, "shared");
    await freeJobsOfTheDead(database);
    await engine.reconcile();
    return undefined;
  }

  while (!signal.aborted) {
    const problem = await round().catch(messageOf);
    if (problem && problem !== said) log.error({}, `This worker takes no work: ${problem}`);
    else if (!problem && said !== "") log.info({ slots }, "This worker is taking work");
    said = problem ?? "";
    await sleep(ROUND_MS, undefined, { signal }).catch(() => {});
  }
  await stopRunners();
}

/** graphile-worker would keep them locked for four hours. */
async function freeJobsOfTheDead(database: PostgresDatabase): Promise<void> {
  const holders = await database.all<{ pool: string }>(
    `SELECT DISTINCT locked_by AS pool FROM graphile_worker.jobs
    WHERE task_identifier IN (?, ?) AND locked_at < now() - interval '2 seconds'`,
    JOBS.work,
    JOBS.wake,
  );
  for (const { pool } of holders) {
    if (!(await database.isAlive(pool)))
      await database.all("SELECT graphile_worker.force_unlock_workers(ARRAY[?])", pool);
  }
}
