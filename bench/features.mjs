import { once } from "node:events";
import { createServer } from "node:http";
import { serveModel } from "../test/support/model.ts";
import { INTERFACES } from "./support/interfaces.mjs";
import { median, timed, withFolder } from "./support/measure.mjs";
import { CHILD, featuresOf, filesOf, recordsOf } from "./workloads/features.mjs";

const SIZES = [3, 5000];
const ROUNDS = 3;

/** Each feature through each interface, from the request to the result, on a few records and on many. */
export default async function features(cuegate) {
  const rows = [];
  for (const size of SIZES) {
    const files = filesOf(recordsOf(size));
    const server = createServer((request, response) => response.end(files[request.url.slice(1)]));
    await once(server.listen(0, "127.0.0.1"), "listening");
    const model = await serveModel("Done.");
    const workflows = Object.entries(featuresOf(`http://127.0.0.1:${server.address().port}`));
    const home = Object.fromEntries([
      ["workflows/child.json", CHILD],
      ...workflows.map(([, steps], at) => [`workflows/f${at}.json`, { workspace: "data", sequential: true, steps }]),
      ...Object.entries(files).map(([name, text]) => [`workspaces/data/${name}`, text]),
    ]);
    try {
      for (const [name, open] of Object.entries(INTERFACES)) {
        const config = { agents: { default: { ...model.agent, contextTokens: 1_000_000 } } };
        await withFolder(home, async (folder) => {
          const using = await open(cuegate, folder, config);
          try {
            for (const [at, [feature]] of workflows.entries()) {
              const value = await timeRuns(using, `f${at}`);
              rows.push({ name: `${feature}; ${size} records; ${name}`, value, unit: "ms" });
            }
          } finally {
            await using.close();
          }
        });
      }
    } finally {
      server.close();
      await model.stop();
    }
  }
  return rows.sort((one, other) => one.name.localeCompare(other.name));
}

async function timeRuns({ run, rest }, workflow) {
  const times = [];
  while (times.length < ROUNDS) {
    await rest?.();
    let status;
    times.push(await timed(async () => (status = await run(workflow))));
    if (status !== "done") throw new Error(`${workflow} ended as ${status}`);
  }
  return median(times);
}
