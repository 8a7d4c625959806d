import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { script } from "../chat/stage.js";
import { workflow } from "../support/app.js";
import { openRig, type Rig } from "./support/rig.js";
import { report, roundsOr } from "./support/scale.js";
import { readStore } from "./support/stored.js";

const RUNS = roundsOr(10) * 100;
const HISTORY = 100;
const AT_ONCE = 50;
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

test(`${RUNS} runs fit a small heap, and pruning frees their rows and blobs`, async (context) => {
  const observe = { label: "Kept", from: "result", as: "artifact" };
  const steps = [{ ...trivial("say"), with: { text: `{{run.id}} ${"x".repeat(2000)}` }, observe }];
  const rig = await openRig(context, {
    files: workflow("many", steps, { concurrency: "queue" }),
    config: { history: HISTORY },
    env: { CUEGATE_LOG: "warn" },
    node: ["--max-old-space-size=64"],
  });
  await rig.start();
  const memory: number[] = [];
  const sizes: number[] = [];
  for (let count = AT_ONCE; count <= RUNS; count += AT_ONCE) {
    await Promise.all(times(AT_ONCE, () => rig.execute("many")));
    await rig.reaches(`many-${String(count).padStart(4, "0")}`, "done");
    if (count % (RUNS / 10) >= AT_ONCE) continue;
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
  expect(rows).toMatchObject({ runs: HISTORY, starts: HISTORY, steps: HISTORY, blobs: HISTORY });
  expect(Object.entries(rows).filter(([, count]) => count > HISTORY)).toEqual([]);
  report(`${RUNS} runs: resident MiB after each tenth`, memory.join(", "));
  report(`${RUNS} runs: the store's MiB after each tenth`, sizes.join(", "));
});
