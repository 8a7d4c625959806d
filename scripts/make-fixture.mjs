// Saves a store of the current schema, with a gate parked in it, for the tests of later versions to open.
// Usage: npx tsx scripts/make-fixture.mjs
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { createCuegate } from "../src/app/app.ts";
import { SCHEMA_VERSION } from "../src/store/migrate.ts";

const steps = [
  { id: "draft", kind: "script", run: "echo 周报 draft > draft.md" },
  { id: "each", kind: "map", over: { range: 2 }, do: [{ id: "say", kind: "script", run: "echo item $WF_ITEM" }] },
  { id: "file", kind: "capability", call: "ingest_to_collection", with: { collection: "drafts", path: "draft.md" } },
  { id: "review", kind: "gate", summaryFrom: "draft.md", reviseTo: "draft", timeout: "3650d" },
  { id: "publish", kind: "script", run: 'echo "published $WF_STEP_EACH_OUTPUTS"' },
];
const home = realpathSync(mkdtempSync(join(tmpdir(), "cuegate-fixture-")));
mkdirSync(join(home, "workflows"));
writeFileSync(join(home, "workflows/parked.yaml"), JSON.stringify({ sequential: true, steps }));
const app = await createCuegate({ home, env: { PATH: process.env.PATH } });
await app.run("parked");
await app.close();

const store = new Sqlite(join(home, "cuegate.db"));
store.prepare("VACUUM INTO ?").run(`test/store/fixtures/schema-${SCHEMA_VERSION}.db`);
store.close();
rmSync(home, { recursive: true });
