// Runs that wait for a time or an event, through the public API.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { median, quantile, timed } from "../support/measure.mjs";

const { createCuegate } = await import(process.env.CUEGATE_LIBRARY);
const home = process.env.CUEGATE_HOME;
const range = (count) => [...Array(count).keys()];
const after = { id: "after", kind: "capability", call: "noop" };
const WAITS = {
  event: { event: "built", match: { run: "{{run.id}}" } },
  later: { for: "30d" },
  soon: { for: "150ms" },
};

async function open(onCall = () => {}) {
  mkdirSync(join(home, "workflows"), { recursive: true });
  writeFileSync(join(home, "cuegate.yaml"), "history: 1000000\nhttp: false\n");
  for (const [name, wait] of Object.entries(WAITS)) {
    const workflow = { concurrency: "parallel", sequential: true, steps: [{ id: "w", kind: "wait", ...wait }, after] };
    writeFileSync(join(home, "workflows", `${name}.json`), JSON.stringify(workflow));
  }
  const app = await createCuegate({ capabilities: { noop: (_, { run }) => onCall(run) } });
  await app.start();
  return app;
}

/** Half wait for a time, and half for an event of their own. */
export async function fill(count) {
  const app = await open();
  for (const _ of range(count / 200)) await Promise.all(range(200).map((at) => app.run(at % 2 ? "event" : "later")));
  await app.close();
}

export async function idle() {
  await open();
  await sleep(10_000);
  const before = process.cpuUsage();
  const ms = await timed(() => sleep(10_000));
  const { user, system } = process.cpuUsage(before);
  return { megabytes: process.memoryUsage.rss() / 2 ** 20, percent: (user + system) / 10 / ms };
}

/** Each time is until the step after the wait has begun. */
export async function wake(count) {
  let goneOn;
  const app = await open((run) => goneOn?.({ run, at: Date.now() }));
  const next = () => new Promise((resolve) => (goneOn = resolve));
  const [events, timers] = [[], []];
  for (const round of range(100)) {
    const run = `event-${String(1 + ((round * 7919) % (count / 2))).padStart(4, "0")}`;
    events.push(await timed(() => Promise.all([next(), app.emit("built", { run })])));
    await app.engine.follow(run);
    const [{ at }, { steps }] = await Promise.all([next(), app.run("soon")]);
    timers.push(at - Date.parse(steps[0].result));
  }
  return { event: median(events), timer: quantile(timers, 0.99) };
}
