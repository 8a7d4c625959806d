// The hosts: loading the OpenClaw plugin, an unwanted host event, and the MCP server.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { connectMcp } from "../test/mcp/client.ts";
import { cleanEnv, writeFiles } from "../test/support/home.ts";

const STARTS = 7;
const CALLS = 15;

const median = (values) => values.toSorted((one, other) => one - other)[values.length >> 1];
const script = (id, run = "true") => ({ id, kind: "script", run });
const sourceOf = (count) =>
  `name: wide\nsteps:\n${Array.from({ length: count }, (_, at) => `  - { id: s${at}, kind: script, run: echo ${at} }\n`).join("")}`;

export default async function benchHosts(cuegate) {
  const home = mkdtempSync(join(tmpdir(), "cuegate-bench-"));
  try {
    writeFiles(home, {
      "workflows/one.yaml": { steps: [script("only")] },
      "workflows/long.yaml": { steps: [script("print", "head -c 5000000 /dev/zero | tr '\\0' x")] },
      "workflows/hooked.yaml": { triggers: [{ event: "openclaw.session_start" }], steps: [script("only")] },
    });
    return [...(await plugin(cuegate, home)), await initialize(cuegate, home), ...(await calls(cuegate, home))];
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

/** Our own share of a load. The real gateway also copies the package and its dependencies, which is not counted. */
async function plugin(cuegate, home) {
  const samples = [];
  const host = fileURLToPath(new URL("hosts-plugin.mjs", import.meta.url));
  for (let count = 0; count < STARTS; count++) {
    const { stdout } = await execa(process.execPath, ["--expose-gc", host, join(dirname(cuegate), "openclaw.js")], {
      env: cleanEnv(home),
      extendEnv: false,
    });
    samples.push(JSON.parse(stdout));
  }
  const row = (name, field, unit, target) => ({
    name: `OpenClaw plugin in a bare process: ${name}`,
    value: median(samples.map((sample) => sample[field])),
    unit,
    target,
  });
  return [
    row("import and register", "registerMs", "ms"),
    row("import, register and start the service", "startMs", "ms", "at most 150"),
    row("memory added, with the service running", "megabytes", "MB", "at most 40"),
    row("an event that no hook wants", "eventMs", "ms", "at most 0.1"),
  ];
}

async function initialize(cuegate, home) {
  const times = [];
  for (let count = 0; count < STARTS; count++) {
    const began = performance.now();
    const { client } = await connectMcp(cuegate, home);
    times.push(performance.now() - began);
    await client.close();
  }
  return {
    name: "MCP: from spawn to the answer to initialize",
    value: median(times),
    unit: "ms",
    target: "at most 400",
  };
}

async function calls(cuegate, home) {
  const { call, client } = await connectMcp(cuegate, home);
  const rows = [];
  async function time(name, tool, args, isRight) {
    const times = [];
    for (let count = 0; count < CALLS; count++) {
      const began = performance.now();
      const answer = await call(tool, args);
      times.push(performance.now() - began);
      if (!isRight(answer)) throw new Error(`${name} gave ${JSON.stringify(answer).slice(0, 500)}`);
    }
    rows.push({ name: `MCP: ${name}`, value: median(times), unit: "ms" });
  }
  try {
    await time("list, the shipped workflows and 3 more", "list", {}, ({ workflows }) => workflows.length > 3);
    await time("validate, 5 steps", "validate", { source: sourceOf(5) }, ({ valid }) => valid);
    await time("validate, 2,000 steps", "validate", { source: sourceOf(2000) }, ({ valid }) => valid);
    await time("run, one script, to its result", "run", { workflow: "one" }, ({ status }) => status === "done");
    await time("status, one step", "status", { run: "one-0001" }, ({ status }) => status === "done");
    await call("run", { workflow: "long" });
    await time("status, a page of a 5 MB result", "status", { run: "long-0001" }, ({ nextOffset }) => nextOffset > 0);
    writeFiles(
      home,
      Object.fromEntries(
        Array.from({ length: 1000 }, (_, at) => [`workflows/w${at}.yaml`, { steps: [script("only")] }]),
      ),
    );
    await time("list, 1,000 workflows", "list", {}, ({ more }) => more !== undefined);
    return rows;
  } finally {
    await client.close();
  }
}
