import { join, relative, sep } from "node:path";
import type { Renaming } from "../engine/store-port.js";
import { contentHash } from "../system/content-hash.js";
import { sql } from "./commit-statements.js";
import type { Database, Statement } from "./database.js";
import type { RowCodec } from "./row-codec.js";
import { mergeTotals } from "./totals.js";

/** Gives all that is stored of a workflow to another name, at once. False, with nothing changed, if a run is at work. */
export async function renameWorkflow(database: Database, codec: RowCodec, renaming: Renaming): Promise<boolean> {
  const { from, to, spaces } = renaming;
  // Rows are changed as they are stored, so that what was sealed or set apart in them stays so.
  const withFields = (json: string, fields: object): string => JSON.stringify({ ...JSON.parse(json), ...fields });
  const runs = await database.all<{ id: string; workspace: string; version: number; start: string }>(
    "SELECT id, workspace, version, start FROM runs JOIN starts ON run = id WHERE workflow = ?",
    from,
  );
  const ofRuns = "FROM runs WHERE workflow = ?";
  const waits = await database.all<{ token: string; data: string }>(
    `SELECT token, data FROM waits WHERE run IN (SELECT id ${ofRuns})`,
    from,
  );
  const plans = await database.all<{ hash: string; plan: string }>(
    `SELECT hash, plan FROM plans WHERE hash IN (SELECT plan_id ${ofRuns})`,
    from,
  );
  const statements: Statement[] = [
    ...plans.flatMap(({ hash, plan }) => {
      const renamed = withFields(plan, { name: to });
      return [
        sql("INSERT INTO plans VALUES (?, ?) ON CONFLICT DO NOTHING", contentHash(renamed), renamed),
        sql("UPDATE runs SET plan_id = ? WHERE plan_id = ? AND workflow = ?", contentHash(renamed), hash, from),
      ];
    }),
    ...runs.flatMap(({ id, version, start, workspace: stored }) => {
      const workspace = codec.storedPath(movedPath(codec.realPath(stored), renaming));
      const text = `UPDATE runs SET workflow = ?, workspace = ?, lock = CASE WHEN lock IS NULL THEN NULL ELSE ? END,
        version = version + 1 WHERE id = ? AND version = ? AND status NOT IN ('queued', 'running')`;
      return [
        { ...sql(text, to, workspace, workspace, id, version), guard: "busy" },
        sql("UPDATE starts SET start = ? WHERE run = ?", withFields(start, { workflow: to, workspace }), id),
      ];
    }),
    ...waits.map(({ token, data }) =>
      sql("UPDATE waits SET data = ? WHERE token = ?", withFields(data, { workflow: to }), token),
    ),
    // The old name keeps its count too, since the runs keep their ids.
    sql(
      `INSERT INTO counters SELECT ?, last FROM counters WHERE workflow = ?
        ON CONFLICT (workflow) DO UPDATE SET last = excluded.last WHERE counters.last < excluded.last`,
      to,
      from,
    ),
    ...mergeTotals(from, to),
    ...spaces.flatMap(([before, after]) => [
      sql(
        `INSERT INTO records SELECT ? || substr(space, length(?) + 1), key, expires_at, value FROM records
          WHERE substr(space, 1, length(?)) = ? ON CONFLICT DO NOTHING`,
        after,
        before,
        before,
        before,
      ),
      sql("DELETE FROM records WHERE substr(space, 1, length(?)) = ?", before, before),
    ]),
  ];
  return (await database.write(statements)) === undefined;
}

function movedPath(path: string, { folders }: Renaming): string {
  const [before, after] = folders.find(([folder]) => (path + sep).startsWith(folder + sep)) ?? [];
  return before && after ? join(after, relative(before, path)) : path;
}
