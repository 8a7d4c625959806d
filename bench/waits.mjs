import { inProcess } from "./support/fresh.mjs";
import { withFolder } from "./support/measure.mjs";

const COUNT = 100_000;

export default async function waits(cuegate) {
  const none = await withFolder({}, (home) => inProcess(cuegate, home, "waits.mjs", "idle"));
  const [idle, wake] = await withFolder({}, async (home) => {
    const measure = (...call) => inProcess(cuegate, home, "waits.mjs", ...call);
    await measure("fill", COUNT);
    return [await measure("idle"), await measure("wake", COUNT)];
  });
  return [
    [
      "Memory with 100,000 runs that wait for a time or an event, above none",
      idle.megabytes - none.megabytes,
      "MB",
      "under 10",
    ],
    ["Processor time of that bot", idle.percent, "% of a core", "under 1"],
    ["From an event to its run's next step, among those, median", wake.event, "ms", "at most 10"],
    ["From a timer's time to the next step, p99", wake.timer, "ms", "at most 100"],
  ].map(([name, value, unit, target]) => ({ name, value, unit, target }));
}
