import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { markVolume, WORKERS } from "../../adapters/postgres/cluster.js";
import { copyFromSqlite } from "../../adapters/postgres/copy.js";
import { PostgresDatabase } from "../../adapters/postgres/database.js";
import { runWorker } from "../../adapters/postgres/worker.js";
import { AlreadyRunningError } from "../app/app.js";
import type { Cuegate } from "../app/app-port.js";
import { sqliteFile } from "../app/open-database.js";
import { type OpenServices, openServices } from "../app/open-services.js";
import { SetupError } from "../config/home.js";
import { BOT_LOCK } from "../engine/engine-options.js";
import { StoreError } from "../engine/store-port.js";
import { serviceLog } from "./logger.js";
import { EXIT, remark } from "./output.js";
import { stopSignal } from "./signals.js";

const STANDBY_MS = 500;

function postgresOf({ database }: OpenServices, command: string): PostgresDatabase {
  if (database instanceof PostgresDatabase) return database;
  throw new SetupError(
    `\`cuegate ${command}\` needs PostgreSQL. Add this line to cuegate.yaml: database: postgres://USER:PASSWORD@HOST/NAME`,
  );
}

export async function work(flags: { slots?: number }): Promise<number> {
  const services = await openServices({ log: await serviceLog(), role: "worker" });
  try {
    await runWorker(services, postgresOf(services, "worker"), flags.slots ?? services.config.maxAgents, stopSignal());
    return EXIT.done;
  } finally {
    await services.close();
  }
}

/** Starts the bot once no other one runs. The promise that it gives rejects if another takes over later. */
export async function startInTurn(
  app: Cuegate,
  services: OpenServices,
  signal: AbortSignal,
): Promise<{ deposed: Promise<never> }> {
  const { session } = postgresOf(services, "start");
  const deposed = new Promise<never>((_, reject) => {
    session.onLost = (name) =>
      name === BOT_LOCK &&
      reject(new SetupError("Another bot took over while this one was cut off from the database."));
  });
  deposed.catch(() => {});
  for (let tries = 0; !signal.aborted; tries++) {
    try {
      await app.start();
      await markVolume(services.store, app.config.home);
      if (!(await services.store.isHeld(WORKERS)))
        app.log.warn({}, "No worker is running yet, so runs will wait. Start one with: cuegate worker");
      break;
    } catch (error) {
      if (!(error instanceof AlreadyRunningError || error instanceof StoreError)) throw error;
      if (tries === 0)
        remark("Another bot is running on this database. This one stands by, and takes over if it stops.");
    }
    await sleep(STANDBY_MS, undefined, { signal }).catch(() => {});
  }
  return { deposed };
}

export async function importStore(services: OpenServices, written: string | undefined): Promise<number> {
  const database = postgresOf(services, "import");
  const file = written === undefined ? sqliteFile(services.config.home) : resolve(written);
  if (!existsSync(file)) throw new SetupError(`There is no SQLite store at ${file}.`);
  const { runs, gates } = await copyFromSqlite(file, database, { workspaceRoot: services.workspaces.root });
  await markVolume(services.store, services.config.home);
  remark(`Copied ${runs} runs, with ${gates} open gates, into PostgreSQL. ${file} is left as it was.`);
  return EXIT.done;
}
