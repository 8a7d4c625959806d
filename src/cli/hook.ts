import { isUtf8 } from "node:buffer";
import { existsSync } from "node:fs";
import { PLATFORMS } from "../../adapters/platforms.js";
import { openDatabase, sqliteFile } from "../app/open-database.js";
import type { Config } from "../config/config.js";
import { findConfig, openHome, SetupError } from "../config/home.js";
import { loadConfig } from "../config/load.js";
import type { Json } from "../definition/plan.js";
import { createStore } from "../store/store.js";
import { parseJson } from "../system/json.js";
import { messageOf } from "../system/log.js";
import { eventCommit } from "../triggers/event.js";

const MAX_PAYLOAD_BYTES = 1024 * 1024;

/** `cuegate hook EVENT [--quiet]`. With `--quiet` it is a host's forwarder, which must never disturb the host. */
export async function main(argv: string[]): Promise<number> {
  const words = argv.slice(3);
  const isQuiet = words.includes("--quiet");
  const isJson = words.includes("--json");
  // An agent that a step started would otherwise report its every move back to us.
  if (isQuiet && process.env.CUEGATE_RUN) return 0;
  try {
    const [name, ...extra] = words.filter((word) => word !== "--quiet" && word !== "--json");
    if (name === undefined || extra.length > 0) throw new SetupError("Usage: echo JSON | cuegate hook EVENT [--quiet]");
    await storeEvent(name, await readPayload());
    if (isJson) process.stdout.write(`${JSON.stringify({ stored: name })}\n`);
    return 0;
  } catch (error) {
    if (isJson) process.stdout.write(`${JSON.stringify({ refused: "invalid", message: messageOf(error) })}\n`);
    if (!isQuiet) process.stderr.write(`${messageOf(error)}\n`);
    return isQuiet ? 0 : 2;
  }
}

/** If the file has errors and the store is sure to be the home's SQLite file, the rest still gives the secrets. */
async function readConfig(home: string): Promise<Config> {
  try {
    return loadConfig(home, process.env, { platforms: PLATFORMS });
  } catch (error) {
    const file = findConfig(home);
    const isNamed = file !== undefined && (await import("../config/names-database.js")).namesDatabase(file);
    // A running bot keeps its last good config, so a typo there must not cost it its events.
    if (!isNamed || (isNamed === "unreadable" && existsSync(sqliteFile(home))))
      return loadConfig(home, process.env, { platforms: PLATFORMS, skipsFile: true });
    throw error;
  }
}

async function storeEvent(name: string, payload: Json): Promise<void> {
  const { env } = process;
  const home = openHome(undefined, env);
  const config = await readConfig(home);
  const database = await openDatabase(home, config.database);
  try {
    const store = createStore(database, Date.now, { secrets: () => config.secrets });
    // An event from a step counts towards the limit on chained hooks.
    const depth = env.CUEGATE_RUN ? (await store.header(env.CUEGATE_RUN))?.run.trigger.depth : 0;
    await store.commit(eventCommit(name, payload, { source: "cli" }, depth));
  } finally {
    await database.close();
  }
}

async function readPayload(): Promise<Json> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin.isTTY ? [] : process.stdin) {
    size += chunk.length;
    if (size > MAX_PAYLOAD_BYTES) throw new SetupError("The payload is over the limit of 1 MiB.");
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  if (!isUtf8(bytes)) throw new SetupError("The payload on stdin is not UTF-8 text.");
  try {
    return parseJson(new TextDecoder().decode(bytes).trim() || "{}");
  } catch (error) {
    throw new SetupError(`The payload on stdin is not valid JSON: ${messageOf(error)}`);
  }
}
