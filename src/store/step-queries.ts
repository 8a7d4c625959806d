import type { MapItems } from "../core/state.js";
import type { StepState } from "../core/step-state.js";
import { isNested } from "../core/tree.js";
import type { Store } from "../engine/store-port.js";
import type { Database } from "./database.js";
import type { RowCodec } from "./row-codec.js";
import { LIST, where } from "./where.js";

/** Parts of a run, for readers that should not pay for the whole of a large one. */
export function stepQueries(
  database: Database,
  codec: RowCodec,
): Pick<Store, "step" | "innerKeys" | "innerSteps" | "mapItems"> {
  return {
    async step(run, key) {
      const text = "SELECT state FROM steps WHERE run = ? AND nested = ? AND key = ?";
      const [row] = await database.all<{ state: string }>(text, run, Number(isNested(key)), key);
      return row && codec.parse<StepState>(row.state);
    },
    async innerKeys(run, under, status) {
      const [conditions, values] = where({
        "run = ? AND nested = 1": run,
        "SUBSTR(key, 1, CAST(? AS INTEGER)) IN (?, ?)": [[...under].length + 1, `${under}[`, `${under}/`],
        "state LIKE ?": status && `%"status":"${status}"%`,
      });
      // A step's outputs may have a status too. The row is read only where it has two, to tell whose this one is.
      const doubtful = status ? `CASE WHEN state LIKE '%"status":%"status":%' THEN state END` : "NULL";
      const text = `SELECT key, ${doubtful} AS state FROM steps ${conditions}`;
      const rows = await database.all<{ key: string; state: string | null }>(text, ...values);
      return rows.filter(({ state }) => state === null || JSON.parse(state).status === status).map(({ key }) => key);
    },
    async innerSteps(run, keys) {
      const text = `SELECT state FROM steps WHERE run = ? AND nested = 1 AND key IN ${LIST[database.dialect]} ORDER BY key`;
      const rows = await database.all<{ state: string }>(text, run, JSON.stringify(keys));
      const blobs = codec.blobsOf(run);
      return Promise.all(rows.map(({ state }) => codec.parse<StepState>(state, blobs)));
    },
    async mapItems(run, key) {
      const text = "SELECT items FROM map_items WHERE run = ? AND key = ?";
      const [row] = await database.all<{ items: string }>(text, run, key);
      return row && codec.parse<MapItems>(row.items, codec.blobsOf(run));
    },
  };
}
