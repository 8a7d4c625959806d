import { once } from "node:events";
import { createServer } from "node:http";
import { serveModel } from "../test/support/model.ts";
import { INTERFACES } from "./support/interfaces.mjs";
import { median, timed, withFolder } from "./support/measure.mjs";
import { CHILD, featuresOf, filesOf, ordersIn, recordsOf } from "./workloads/features.mjs";

const SIZES = [3, 5000];
const ROUNDS = 3;
/** A run in a chat that takes this long has waited for the platform's pace, which is the same each time. */
const PACED_MS = 1000;

/** Each feature through each interface, from the request to the whole result, on a few records and on many. */
export default async function features(cuegate, sizes = SIZES, interfaces = INTERFACES) {
  const rows = [];
  for (const size of sizes) {
    const records = recordsOf(size);
    const files = filesOf(records);
    const server = createServer((request, response) => response.end(files[request.url.slice(1)]));
    await once(server.listen(0, "127.0.0.1"), "listening");
    const model = await serveModel(({ prompt }) => `I read ${ordersIn(prompt).length} orders.`);
    const config = { agents: { default: { ...model.agent, contextTokens: 1_000_000 } }, http: { port: 0 } };
    const all = Object.entries(featuresOf(records, `http://127.0.0.1:${server.address().port}`));
    const home = Object.fromEntries([
      ["workflows/child.json", CHILD],
      ...all.map(([, { workflow }], at) => [
        `workflows/f${at}.json`,
        { workspace: "data", sequential: true, ...workflow },
      ]),
      ...Object.entries(files).map(([name, text]) => [`workspaces/data/${name}`, text]),
    ]);
    try {
      for (const [name, open] of Object.entries(interfaces)) {
        await withFolder(home, async (folder) => {
          const using = await open(cuegate, folder, config);
          try {
            for (const [at, [title, feature]] of all.entries()) {
              if (feature.acts?.some(({ type }) => using.lacks?.includes(type))) continue;
              const cell = `${title}; ${size} records; ${name}`;
              rows.push({ name: cell, value: await timeRuns(using, `f${at}`, feature, cell), unit: "ms" });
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

async function timeRuns({ run, prepare, isPaced }, workflow, { acts = [], ...expected }, cell) {
  const times = [];
  while (times.length < ROUNDS) {
    await prepare?.(acts);
    let ended;
    times.push(await timed(async () => (ended = await run(workflow, acts))));
    const problem = problemWith(ended, expected);
    if (problem) throw new Error(`${cell}: ${problem}. The result begins: ${ended.result?.slice(0, 300)}`);
    if (isPaced && times[0] > PACED_MS) break;
  }
  return median(times);
}

function problemWith({ status, result }, { orders, says = "" }) {
  if (status !== "done") return `the run ended as ${status}`;
  if (!result?.includes(says)) return `the result lacks "${says}"`;
  if (orders && String(ordersIn(result)) !== String(orders)) return "the result does not hold each order once, in turn";
}
