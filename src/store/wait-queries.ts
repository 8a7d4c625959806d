import type { Gate, Wait } from "../core/wait.js";
import type { Store } from "../engine/store-port.js";
import type { Database, SqlValue } from "./database.js";
import type { RowCodec } from "./row-codec.js";

export function waitQueries(
  database: Database,
  codec: RowCodec,
): Pick<Store, "wait" | "openWaits" | "agentRequests" | "waitsOf" | "gate" | "gates"> {
  async function select<T extends Wait>(conditions: string, value: SqlValue): Promise<T[]> {
    const rows = await database.all<{ run: string; data: string }>(
      `SELECT run, data FROM waits WHERE ${conditions}`,
      value,
    );
    return Promise.all(rows.map(({ run, data }) => codec.parse<T>(data, codec.blobsOf(run))));
  }

  return {
    wait: async (token) => (await select("token = ?", token))[0],
    openWaits: (query) =>
      "run" in query
        ? select("run = ? AND open <> 0 ORDER BY seq", query.run)
        : select(`open = 1 ORDER BY seq LIMIT ?`, query.limit),
    agentRequests: (limit) => select(`open = 1 AND kind IN ('permission', 'question') ORDER BY seq LIMIT ?`, limit),
    waitsOf: (run) => select("run = ? ORDER BY seq", run),
    gate: async (token) => (await select<Gate>("token = ? AND kind = 'gate'", token))[0],
    gates: (query) =>
      "run" in query
        ? select<Gate>("run = ? AND kind = 'gate' ORDER BY seq", query.run)
        : select<Gate>(`open = 1 AND kind = 'gate' ORDER BY seq LIMIT ?`, query.limit),
  };
}
