import { cpSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { command, inFreshHome, inProcess } from "./support/fresh.mjs";
import { median, timed, withFolder } from "./support/measure.mjs";

const ONE_STEP = { "workflows/one.yaml": "steps:\n  - { id: a, kind: script, run: echo x }\n" };

export default async function engine(cuegate) {
  const measure = (...call) => inFreshHome(cuegate, "library.mjs", ...call);
  const [small, large] = [await measure("map", 2000), await measure("map", 20_000)];
  const search = await measure("search", 100_000);
  const ingest = await measure("ingest", 20);
  const events = await measure("events");
  const parked = (count) =>
    withFolder({}, async (home) => {
      await inProcess(cuegate, home, "library.mjs", "fill", count, "waiting");
      return inProcess(cuegate, home, "library.mjs", "idleMegabytes");
    });
  const starts = await startTimes(cuegate);
  return [
    ["A step in a chain of 100", await measure("chain", 100), "ms", "at most 0.25"],
    ["A step in a chain of 1,000", await measure("chain", 1000), "ms", "at most 0.25"],
    ["An item in a map of 2,000", small.each, "ms", "at most 0.12"],
    ["An item in a map of 20,000", large.each, "ms", "at most 1.3 times that"],
    ["Peak memory of that map", large.megabytes, "MB", "at most 200"],
    ["Longest stall of the event loop in that map", large.stall, "ms"],
    ["A search of 100,000 documents, median", search.median, "ms", "at most 20"],
    ["The same, p99", search.p99, "ms"],
    ["Filing a 20 MB CSV", ingest.ms, "ms"],
    ["Its peak memory", ingest.megabytes, "MB"],
    ["Event to first step, in one process", events.own, "ms", "at most 10"],
    ["Event to first step, from another process", events.other, "ms", "at most 100"],
    ["1,000 idle schedules", await measure("idleSchedules", 1000), "% of a core", "under 1"],
    [
      "Memory of a bot on 100,000 parked runs, above one on none",
      (await parked(100_000)) - (await parked(0)),
      "MB",
      "at most 10",
    ],
    ["`node -e 0`", starts.bare, "ms"],
    ["`cuegate hook`", starts.hook / starts.bare, "times that", "at most 2.5"],
    ["`cuegate run` of one script, in a new home", starts.run / starts.bare, "times that", "at most 4"],
    ["The same on a Node that did not build it, the first time", starts.first / starts.bare, "times that"],
    ["The same from then on", starts.later / starts.bare, "times that"],
  ].map(([name, value, unit, target]) => ({ name, value, unit, target }));
}

async function startTimes(cuegate) {
  const foreign = asIfBuiltElsewhere(cuegate);
  const rounds = [];
  while (rounds.length < 31) {
    const round = await withFolder(ONE_STEP, async (home) => ({
      bare: await timed(() => command(undefined, home, ["-e", "0"])),
      run: await timed(() => command(cuegate, home, ["run", "one"])),
      hook: await timed(() => command(cuegate, home, ["hook", "tool.used"])),
      first: await timed(() => command(foreign, home, ["run", "one"])),
      later: await timed(() => command(foreign, home, ["run", "one"])),
    }));
    rounds.push(round);
  }
  rmSync(dirname(foreign), { recursive: true });
  return Object.fromEntries(Object.keys(rounds[0]).map((name) => [name, median(rounds.map((round) => round[name]))]));
}

/** A copy of the command whose compiled code V8 turns down. */
function asIfBuiltElsewhere(cuegate) {
  const folder = join(dirname(cuegate), "../dist-foreign");
  for (const file of ["cli.cjs", "short.cjs"]) cpSync(join(dirname(cuegate), file), join(folder, file));
  writeFileSync(join(folder, "short.cache"), Buffer.alloc(100));
  return join(folder, "cli.cjs");
}
