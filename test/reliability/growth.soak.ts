import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { script } from "../chat/stage.js";
import { workflow } from "../support/app.js";
import { openRig, type Rig, SHIFTED_CLOCK } from "./support/rig.js";
import { report, roundsOr } from "./support/scale.js";
import { readStore } from "./support/stored.js";

const RUNS = roundsOr(10) * 100;
const HISTORY = 100;
const AT_ONCE = 50;
/** At most, in any one table. */
const ROWS_OF_A_RUN = 4;
const DAY_MS = 24 * 3_600_000;
const MIB = 1024 * 1024;

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const trivial = (id) => ({ id, kind: "capability", call: "send_message", with: { text: "" } });
const metric = async ({ api }: Rig, name: string): Promise<number> =>
  (await api("/metrics")).text
    .split("\n")
    .reduce((sum, line) => sum + (line.startsWith(name) ? Number(line.split(" ").at(-1)) : 0), 0);

const SHAPES = [
  [
    "steps in a chain",
    200,
    (size) => times(size, (index) => ({ ...trivial(`s${index}`), dependsOn: index > 0 ? [`s${index - 1}`] : [] })),
  ],
  ["steps side by side", 200, (size) => times(size, (index) => trivial(`s${index}`))],
  ["map items", 5000, (size) => [{ id: "each", kind: "map", over: { range: size }, do: [trivial("item")] }]],
  [
    "scripts in a map",
    200,
    (size) => [{ id: "each", kind: "map", over: { range: size }, do: [script("item", "true")] }],
  ],
  ["KiB of stdout", 1500, (size) => [script("print", `yes | head -c ${size * 1024}`)]],
] as const;

test.for(SHAPES)("ten times the %s", async ([name, usual, stepsOf], context) => {
  const figures: string[] = [];
  for (const size of [usual, usual * 10]) {
    const rig = await openRig(context, {
      files: { ...workflow("grown", stepsOf(size)), ...workflow("warm", stepsOf(2)) },
    });
    await rig.start();
    await rig.reaches(await rig.execute("warm"), "done");
    const cpuBefore = await metric(rig, "process_cpu_seconds_total");
    const run = await rig.execute("grown");
    // The stream closes when the run ends.
    await rig.api(`/api/runs/${run}/events`);
    const cpu = (await metric(rig, "process_cpu_seconds_total")) - cpuBefore;
    const memory = (await metric(rig, "process_resident_memory_bytes")) / MIB;
    expect((await rig.view(run)).status).toBe("done");
    figures.push(`${size}: ${cpu.toFixed(2)} s of CPU, ${memory.toFixed(0)} MiB`);
    await rig.stop("SIGTERM");
  }
  report(name, figures.join("; "));
});

test(`${RUNS} runs that have passed historyDays leave memory, the store and the uploads flat`, async (context) => {
  const observe = { label: "Kept", from: "result", as: "artifact" };
  const steps = [{ ...trivial("say"), with: { text: `{{run.id}} ${"x".repeat(2000)}` }, observe }];
  const rig = await openRig(context, {
    files: workflow("many", steps, { concurrency: "queue", inputs: { doc: { type: "file" } } }),
    config: { history: HISTORY },
    env: { CUEGATE_LOG: "warn" },
    node: ["--max-old-space-size=64", ...SHIFTED_CLOCK],
  });
  await rig.start();
  const start = (number) =>
    rig.api("/api/workflows/many/execute", {
      attachments: [{ name: `${number}.txt`, base64: btoa(`${number}`.repeat(200)) }],
    });
  const uploads = () =>
    readdirSync(join(rig.home, "workspaces"), { recursive: true }).filter((name) => name.endsWith(".txt"));
  const memory: number[] = [];
  const sizes: number[] = [];
  for (let count = AT_ONCE; count <= RUNS; count += AT_ONCE) {
    await Promise.all(times(AT_ONCE, (index) => start(count + index)));
    await rig.reaches(`many-${String(count).padStart(4, "0")}`, "done");
    if (count % (RUNS / 10) >= AT_ONCE) continue;
    // Eight days pass with no run ending, so each tenth is pruned for its age alone.
    await rig.shiftClock((memory.length + 1) * 8 * DAY_MS);
    await rig.waitFor(async () => (await metric(rig, "cuegate_runs{")) === HISTORY, "the old runs to go");
    memory.push(Math.round((await metric(rig, "process_resident_memory_bytes")) / MIB));
    sizes.push(Number((statSync(join(rig.home, "cuegate.db")).size / MIB).toFixed(1)));
  }
  expect((await rig.stop("SIGTERM")).exitCode).toBe(0);

  const rows = readStore(rig.home, (all) => {
    const tables = all("SELECT name FROM sqlite_schema WHERE type = 'table'");
    return Object.fromEntries(
      tables.map(({ name }) => [name, all(`SELECT COUNT(*) AS count FROM "${name}"`)[0].count]),
    );
  });
  expect(rows).toMatchObject({ runs: HISTORY, starts: HISTORY, steps: HISTORY, blobs: 2 * HISTORY });
  expect(Object.entries(rows).filter(([, count]) => count > ROWS_OF_A_RUN * HISTORY)).toEqual([]);
  expect(uploads()).toHaveLength(HISTORY);
  expect((await rig.json("usage", "--since", "2020-01-01")).total.runs).toBe(RUNS);
  report(`${RUNS} runs: resident MiB after each tenth`, memory.join(", "));
  report(`${RUNS} runs: the store's MiB after each tenth`, sizes.join(", "));
});
