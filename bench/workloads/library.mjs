// Workloads through the public API. Each runs in a process of its own, with an empty or prepared home.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { command } from "../support/fresh.mjs";
import { median, medianTime, quantile, timed } from "../support/measure.mjs";

const { createCuegate } = await import(process.env.CUEGATE_LIBRARY);
const home = process.env.CUEGATE_HOME;
const noop = (id) => ({ id, kind: "capability", call: "noop" });
const range = (count) => [...Array(count).keys()];
const peakMegabytes = () => process.resourceUsage().maxRSS / 1024;

function save(name, workflow) {
  mkdirSync(join(home, "workflows"), { recursive: true });
  writeFileSync(join(home, "workflows", `${name}.json`), JSON.stringify(workflow));
}

async function open(workflows = {}, onCall = () => "x") {
  for (const [name, workflow] of Object.entries(workflows)) save(name, workflow);
  const app = await createCuegate({ capabilities: { noop: onCall } });
  await app.start();
  return app;
}

async function finish(app, name, status = "done") {
  const run = await app.run(name);
  if (run.status !== status) throw new Error(`${run.id} is ${run.status}: ${run.error}`);
}

export async function chain(count) {
  const app = await open({ flow: { sequential: true, steps: range(count).map((at) => noop(`s${at}`)) } });
  return (await medianTime(5, () => finish(app, "flow"))) / count;
}

export async function map(count) {
  const app = await open({
    flow: { steps: [{ id: "each", kind: "map", over: { range: count }, do: [noop("item")] }] },
  });
  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  const first = await timed(() => finish(app, "flow"));
  await sleep(5);
  return { each: first / count, megabytes: peakMegabytes(), stall: delay.max / 1e6 };
}

export async function atOnce(count) {
  const steps = range(5).map((at) => ({ id: `s${at}`, kind: "script", run: "echo x" }));
  const app = await open({ flow: { concurrency: "parallel", sequential: true, steps } });
  return timed(() => Promise.all(range(count).map(() => finish(app, "flow"))));
}

export async function mapOfGates(count) {
  const each = { id: "each", kind: "map", over: { range: count }, do: [{ id: "ok", kind: "gate" }, noop("after")] };
  const app = await open({ flow: { steps: [each] } });
  const { id: run, gates } = await app.run("flow");
  if (gates.length !== count) throw new Error(`${gates.length} gates are open, not ${count}`);
  const by = { id: "operator", operator: true };
  const decision = await medianTime(200, async (round) => {
    const gate = { run, step: `each[${round}]/ok` };
    const { refused, message } = await app.engine.send({ type: "decide", gate, choice: "approve", by });
    if (refused) throw new Error(message);
  });
  const operator = app.operations?.as({ user: by });
  const query = { under: "each", offset: count / 2, limit: 50 };
  return { decision, page: operator && (await medianTime(20, () => operator.innerSteps(run, query))) };
}

/** Words are drawn with Zipf's frequencies, and queries from the documents, so common words are asked for most. */
export async function search(count) {
  let seed = 1;
  const random = () => {
    seed = (seed * 48271) % 2147483647;
    return seed / 2147483647;
  };
  const wordOf = (rank, isChinese) =>
    isChinese ? String.fromCharCode(0x4e00 + (rank % 3000), 0x4e00 + ((rank * 7) % 2999)) : `w${rank.toString(36)}x`;
  const words = (length, isChinese) => range(length).map(() => wordOf(Math.floor(50_000 ** random()), isChinese));
  const { knowledge } = await open();
  for (let from = 0; from < count; from += 1000) {
    await knowledge.ingest(
      "docs",
      range(1000).map((at) => ({ path: `${from + at}.md`, text: words(80, at % 2).join(at % 2 ? "" : " ") })),
    );
  }
  const times = [];
  for (const at of range(400)) times.push(await timed(() => knowledge.search(words(1 + (at % 3), at % 2).join(" "))));
  return { median: median(times), p99: quantile(times, 0.99) };
}

export async function ingest(megabytes) {
  const folder = join(home, "workspaces/flow");
  mkdirSync(folder, { recursive: true });
  const row = (at) =>
    `${String(at).padStart(8, "0")},2026-03-01,Customer ${String(at % 9973).padStart(4, "0")},paid by card,12.50\n`;
  const rowsInMegabyte = Math.round(1e6 / row(0).length);
  for (const part of range(megabytes)) {
    const rows = range(rowsInMegabyte).map((at) => row(part * rowsInMegabyte + at));
    writeFileSync(join(folder, "sales.csv"), rows.join(""), { flag: "a" });
  }
  const file = {
    id: "file",
    kind: "capability",
    call: "ingest_to_collection",
    with: { collection: "c", path: "sales.csv" },
  };
  const app = await open({ flow: { steps: [file] } });
  return { ms: await timed(() => finish(app, "flow")), megabytes: peakMegabytes() };
}

/** From the moment that an event is made, just before it is stored. */
export async function events() {
  let started;
  const now = () => performance.timeOrigin + performance.now();
  const app = await open(
    { flow: { triggers: [{ event: "go" }], steps: [noop("a")] } },
    (_, { run }) => void started({ run, at: now() }),
  );
  async function latency(emit) {
    const times = [];
    for (const round of range(50)) {
      // Without a pause that varies, each sample would meet the store's poll at the same point in its period.
      await sleep((round * 37) % 120);
      const [{ run, at }] = await Promise.all([new Promise((resolve) => (started = resolve)), emit()]);
      times.push(at - Date.parse(run.trigger.time));
      await app.engine.follow(run.id);
    }
    return median(times);
  }
  return {
    own: await latency(() => app.emit("go")),
    other: await latency(() => command(process.env.CUEGATE_COMMAND, home, ["hook", "go"])),
  };
}

export async function idleSchedules(count) {
  await open(
    Object.fromEntries(
      range(count).map((at) => [`flow${at}`, { triggers: [{ cron: `${at % 60} 3 1 6 *` }], steps: [noop("a")] }]),
    ),
  );
  await sleep(10_000);
  const before = process.cpuUsage();
  const ms = await timed(() => sleep(20_000));
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 10 / ms;
}

/** Fills the home with runs of 100 workflows, which all end or all wait at a gate. */
export async function fill(count, status) {
  writeFileSync(join(home, "cuegate.yaml"), "history: 1000000\nhttp: false\n");
  const workflow =
    status === "waiting" ? { concurrency: "parallel", steps: [{ id: "g", kind: "gate" }] } : { steps: [noop("a")] };
  const app = await open(Object.fromEntries(range(100).map((at) => [`flow${at}`, workflow])));
  for (const _ of range(count / 100)) await Promise.all(range(100).map((at) => finish(app, `flow${at}`, status)));
  await app.close();
}

export async function idleMegabytes() {
  await open();
  await sleep(3000);
  return process.memoryUsage.rss() / 2 ** 20;
}

export async function reload() {
  const app = await open();
  await sleep(200);
  return medianTime(20, async (round) => {
    save("edited", { steps: [noop(`s${round}`)] });
    await finish(app, "edited");
  });
}
