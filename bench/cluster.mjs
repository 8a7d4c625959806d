import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../test/support/chat-driver.ts";
import { serveModel } from "../test/support/model.ts";
import { startPostgres } from "../test/support/postgres.ts";
import { envOf, median, timed, withFolder } from "./support/measure.mjs";

const MODEL_MS = 1000;
const MAX_AGENTS = 4;
const RUNS = 72;
const WORKFLOWS = {
  "workflows/ask.yaml": { concurrency: "parallel", steps: [{ id: "a", kind: "agent", prompt: "Hello" }] },
  "workflows/quick.yaml": { steps: [{ id: "a", kind: "script", run: "true" }] },
  "workflows/held.yaml": {
    steps: [{ id: "a", kind: "script", run: "echo $PPID > holder; sleep 60", idempotent: true }],
  },
};

export default async function cluster(cuegate) {
  const [server, model] = await Promise.all([startPostgres(), serveModel(() => sleep(MODEL_MS, "Done."))]);
  const withWorkers = async (count, use) => {
    const config = { database: await server.create(), maxAgents: MAX_AGENTS, agents: { default: model.agent } };
    return withFolder({ ...WORKFLOWS, "cuegate.yaml": config }, (home) => inCluster(cuegate, home, count, use));
  };
  try {
    const one = await withWorkers(1, async (app, [worker]) => {
      await sleep(3000);
      const idle = Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${worker.pid}/status`, "utf8"))[1]) / 1024;
      return { idle, pickup: await pickup(app), ms: await batch(app) };
    });
    const three = await withWorkers(3, async (app) => ({
      ms: await batch(app),
      killed: await takeover(app, "SIGKILL"),
      frozen: await takeover(app, "SIGSTOP"),
    }));
    return [
      {
        name: `Runs finished by three workers against one (${RUNS} runs, a ${MODEL_MS} ms model, maxAgents ${MAX_AGENTS})`,
        value: one.ms / three.ms,
        unit: "times",
        target: "at least 2.7",
      },
      {
        name: "Start command to the step's start on a worker, median",
        value: one.pickup,
        unit: "ms",
        target: "at most 20",
      },
      { name: "An idle worker", value: one.idle, unit: "MB", target: "at most 120" },
      { name: "A killed worker's run moves", value: three.killed / 1000, unit: "s", target: "within 15" },
      { name: "A frozen worker's run moves", value: three.frozen / 1000, unit: "s", target: "within 15" },
    ];
  } finally {
    await Promise.all([server.stop(), model.stop()]);
  }
}

async function inCluster(cuegate, home, count, use) {
  const { createCuegate } = await import(join(dirname(cuegate), "index.js"));
  const app = await createCuegate({ home, env: envOf(home), role: "bot" });
  await app.start();
  const workers = Array.from({ length: count }, () =>
    spawn(process.execPath, [cuegate, "worker"], { env: envOf(home) }),
  );
  try {
    await Promise.all(workers.map((worker) => once(worker.stderr, "data").then(() => worker.stderr.resume())));
    return await use(app, workers);
  } finally {
    for (const worker of workers) worker.kill("SIGKILL");
    await app.close();
  }
}

async function batch(app) {
  const runAll = async (count) => {
    const runs = await Promise.all(Array.from({ length: count }, () => app.run("ask")));
    if (runs.some(({ status }) => status !== "done")) throw new Error("a run did not finish");
  };
  // Each worker loads the model's SDK at its first step.
  await runAll(3 * MAX_AGENTS);
  return timed(() => runAll(RUNS));
}

async function pickup(app) {
  const times = [];
  while (times.length < 50) {
    const { createdAt, steps } = await app.run("quick");
    times.push(steps[0].startedAt - createdAt);
  }
  return median(times);
}

async function takeover(app, signal) {
  const { run } = await app.engine.send({
    type: "start",
    workflow: "held",
    inputs: {},
    trigger: { source: "library" },
  });
  const attempt = async (number) => (await app.engine.view(run.id)).steps[0].attempt === number;
  await until(() => attempt(1), "a worker");
  await sleep(3000);
  process.kill(Number(readFileSync(join(run.workspace, "holder"), "utf8")), signal);
  const ms = await timed(() => until(() => attempt(2), "another worker"));
  await app.engine.send({ type: "cancel", run: run.id, by: { id: "operator", operator: true } });
  await app.engine.follow(run.id);
  return ms;
}
