import { readFileSync } from "node:fs";
import { command, inFreshHome, inProcess } from "./support/fresh.mjs";
import { medianTime, withFolder } from "./support/measure.mjs";

const script = (run) => ({ steps: [{ id: "a", kind: "script", run }] });

/** The command line and the library, on large inputs. */
export default async function wide(cuegate) {
  const rows = [];
  const add = (name, value) => rows.push({ name, value, unit: "ms" });
  const time = async (home, where, line, rounds = 5) =>
    add(`\`cuegate ${line}\`, ${where}`, await medianTime(rounds, () => command(cuegate, home, line.split(" "))));
  const small = { "workflows/one.yaml": script("echo x") };

  const report = readFileSync("workflows/report.yaml", "utf8");
  const copies = Array.from({ length: 1000 }, (_, at) => [
    `workflows/report${at}.yaml`,
    report.replace("name: report", `name: report${at}`),
  ]);
  await withFolder({}, (home) => time(home, "an empty home", "list"));
  await withFolder({ ...small, ...Object.fromEntries(copies) }, async (home) => {
    await time(home, "1,000 workflow files that are all new", "list", 1);
    for (const line of ["list", "validate", "run one"]) await time(home, "1,000 workflow files", line);
    const [empty, , full] = rows;
    const ratio = { name: "That `list`, against the empty one", value: full.value / empty.value, unit: "times" };
    rows.splice(3, 0, { ...ratio, target: "at most 2.5" });
    add("Saving one of them and running it, in a bot", await inProcess(cuegate, home, "library.mjs", "reload"));
  });

  await withFolder(small, async (home) => {
    await inProcess(cuegate, home, "library.mjs", "fill", 100_000, "done");
    for (const line of ["list", "runs", "show flow7-0500", "run one"]) await time(home, "100,000 stored runs", line);
    await time(home, "100,000 stored runs", `backup ${home}/copy.db`, 1);
    rows.at(-1).name = "`cuegate backup`, 100,000 stored runs";
  });

  await withFolder({ "workflows/big.yaml": script("yes 'a line of the result' | head -c 10000000") }, async (home) => {
    for (const line of ["run big", "show big-0001"]) await time(home, "a 10 MB result", line);
  });

  await withFolder({}, async (home) => {
    await inProcess(cuegate, home, "library.mjs", "map", 20_000);
    await time(home, "a map of 20,000", "show flow-0001");
  });
  const gates = (count) => inFreshHome(cuegate, "library.mjs", "mapOfGates", count);
  const [few, many] = [await gates(500), await gates(5000)];
  add("A decision in a map of 500 gates, median", few.decision);
  rows.push({
    name: "The same among 5,000",
    value: many.decision / few.decision,
    unit: "times",
    target: "at most 1.3",
  });
  if (many.page !== undefined) add("A page of that map's steps", many.page);
  add(
    "100 runs of five scripts at once, through the library",
    await inFreshHome(cuegate, "library.mjs", "atOnce", 100),
  );
  return rows;
}
