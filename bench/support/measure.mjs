import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
export const median = (values) => quantile(values, 0.5);

export async function timed(act) {
  const start = performance.now();
  await act();
  return performance.now() - start;
}

export async function medianTime(rounds, act) {
  const times = [];
  for (let round = 0; round < rounds; round++) times.push(await timed(() => act(round)));
  return median(times);
}

/** Lends a scratch folder that holds the given files. Data is written as JSON. */
export async function withFolder(files, use) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "cuegate-bench-")));
  try {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
    }
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** None of the machine's tokens, and the same folder for both homes. */
export const envOf = (home, more) => ({ PATH: process.env.PATH, HOME: home, CUEGATE_HOME: home, ...more });
