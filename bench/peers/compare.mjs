import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { node24, pathWith } from "../../test/support/isolated.ts";
import { envOf, median, timed, withFolder } from "../support/measure.mjs";

const here = fileURLToPath(new URL(".", import.meta.url));
const PEERS = process.env.PEERS?.split(",").filter(Boolean) ?? ["langgraph", "mastra", "openworkflow", "lobster"];
const ROUNDS = Number(process.env.ROUNDS ?? 7);
const QUIET = { MASTRA_TELEMETRY_DISABLED: "1", LANGSMITH_TRACING: "false", DO_NOT_TRACK: "1", NODE_NO_WARNINGS: "1" };

/** Every engine on every workload, taking turns in each round, all on one Node 24. */
export default async function compare() {
  const node = await node24();
  const { dependencies } = JSON.parse(readFileSync(join(here, "package.json"), "utf8"));
  if (!Object.keys(dependencies).every((name) => existsSync(join(here, "node_modules", name)))) {
    const env = { ...process.env, PATH: pathWith(node), npm_config_nodedir: dirname(dirname(node)) };
    execFileSync("npm", ["ci", "--no-audit", "--no-fund"], { cwd: here, env, stdio: ["ignore", 2, 2] });
  }
  // The command's compiled form suits only the Node that built it.
  const cuegate = resolve("dist-peers/cli.cjs");
  execFileSync(node, ["scripts/build.mjs", dirname(cuegate)], { env: { NODE_PATH: join(here, "node_modules") } });
  // The main install may have been made on Node 20, which leaves out the SQLite driver for newer ones.
  const more = { ...QUIET, CUEGATE_LIBRARY: join(dirname(cuegate), "index.js"), NODE_PATH: join(here, "node_modules") };
  const exec = (home, args, env) =>
    execFileSync(node, args, { env: envOf(home, { ...more, ...env }), encoding: "utf8" });
  const inProcess = (workload, size, env) => (engine) =>
    withFolder({}, (home) => {
      const printed = exec(home, [join(here, "measure.mjs"), engine, workload, String(size), home], env);
      return JSON.parse(printed.trim().split("\n").at(-1));
    });
  const cold = (engine) =>
    withFolder(
      {
        "workflows/one.yaml": "steps:\n  - { id: a, kind: script, run: echo x }\n",
        "one.lobster": { steps: [{ id: "a", run: "echo x" }] },
      },
      async (home) => {
        const commands = {
          shell: ["-e", "0"],
          cuegate: [cuegate, "run", "one", "--json"],
          lobster: [
            join(here, "node_modules/@clawdbot/lobster/bin/lobster.js"),
            "run",
            "--file",
            join(home, "one.lobster"),
          ],
        };
        return {
          each: await timed(() =>
            exec(home, commands[engine] ?? [join(here, "measure.mjs"), engine, "cold", "1", home]),
          ),
        };
      },
    );

  const gate = await takeTurns(inProcess("gate", 1000), { slow: "lobster" });
  const starts = await takeTurns(cold, { floors: ["shell"], rounds: ROUNDS * 3 });
  const slowDisk = { LD_PRELOAD: resolve("dist-peers/slow-sync.so") };
  execFileSync("cc", ["-shared", "-fPIC", "-o", slowDisk.LD_PRELOAD, join(here, "slow-sync.c"), "-ldl"]);
  const slowChain = await takeTurns(inProcess("chain", 100, slowDisk), { rounds: Math.min(ROUNDS, 3) });
  const job = await withModel((MODEL_URL) => takeTurns(inProcess("job", 9, { MODEL_URL })));
  const shell = await takeTurns(inProcess("shell", 50), { floors: ["commits", "shell"], rounds: ROUNDS * 2 });
  return [
    row("Chain of 100 no-op steps", await takeTurns(inProcess("chain", 100)), "each", "ms a step", 0.25),
    row("Chain of 1,000 no-op steps", await takeTurns(inProcess("chain", 1000)), "each", "ms a step", 0.33),
    row("Map of 1,000", await takeTurns(inProcess("map", 1000)), "each", "ms an item", 0.2),
    row("Gate decision to the run's end, median", gate, "median", "ms", 0.5),
    row("Gate decision to the run's end, p99", gate, "p99", "ms", 0.33),
    row("Memory with 1,000 parked", gate, "megabytes", "MB", 0.8),
    row("Chain of 50 shell steps, above a bare spawn", shell, "each", "ms a step", 0.5),
    row("Cold start and one step, above bare Node", starts, "each", "ms", 0.5, "lobster"),
    row("The same", starts, "each", "ms", 1, "openworkflow"),
    row("Chain of 100, where a sync takes 2 ms", slowChain, "each", "ms a step"),
    row("The same, beside the peer that syncs too", slowChain, "each", "ms a step", undefined, "openworkflow"),
    row("Ten agent steps with a tool call each, and a gate", job, "each", "ms", 0.5),
  ];
}

/** The model has a process of its own, so that its work counts for no engine. */
async function withModel(use) {
  const model = spawn(process.execPath, [join(here, "instant-model.mjs")], { stdio: ["ignore", "pipe", "inherit"] });
  try {
    return await use(String((await once(model.stdout, "data"))[0]).trim());
  } finally {
    model.kill();
  }
}

/** `floors` are measured and shown too, and `shell` is taken off the others. `slow` takes a minute, and so gets one round. */
async function takeTurns(measure, { floors = ["commits"], slow, rounds = ROUNDS } = {}) {
  const engines = ["cuegate", ...PEERS, ...floors];
  const samples = Object.fromEntries(engines.map((engine) => [engine, []]));
  for (let round = 0; round < rounds; round++) {
    for (const engine of engines) if (engine !== slow || round === 0) samples[engine].push(await measure(engine));
  }
  return { samples, floors };
}

function row(name, { samples, floors }, field, unit, ratio, rival) {
  const figureOf = (engine) => median(samples[engine].map((sample) => sample[field]));
  const base = floors.includes("shell") ? figureOf("shell") : 0;
  const figuresOf = (engines) =>
    engines
      .filter((engine) => figureOf(engine) !== undefined)
      .map((engine) => [engine, figureOf(engine) - (engine === "shell" ? 0 : base)]);
  const peers = figuresOf(PEERS);
  const value = figureOf("cuegate") - base;
  const [best, figure] = peers.find(([peer]) => peer === rival) ?? peers.toSorted((a, b) => a[1] - b[1])[0] ?? [];
  const others = [...peers, ...figuresOf(floors)].map(([peer, one]) => `${peer} ${Number(one.toPrecision(3))}`);
  return {
    name,
    value,
    unit,
    target: `${(value / figure).toFixed(2)}x ${best}${ratio ? `, against ${ratio}x` : ""} (${others.join(", ")})`,
  };
}
