import { renameSync } from "node:fs";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";

/** Runs the workflow `read`, whose agent reads the file. A first run without the file loads the model's SDK. */
export async function read(path) {
  const { createCuegate } = await import(process.env.CUEGATE_LIBRARY);
  const app = await createCuegate({ home: process.env.CUEGATE_HOME });
  const file = join(process.env.CUEGATE_HOME, "workspaces/read", path);
  renameSync(file, `${file}.aside`);
  await app.run("read");
  renameSync(`${file}.aside`, file);

  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  const start = performance.now();
  const [{ result, error }] = (await app.run("read")).steps;
  const seconds = (performance.now() - start) / 1000;
  if (!/There is more|its tags/.test(result)) throw new Error(`${path} was not read: ${error ?? result}`);
  return { peak: (process.resourceUsage().maxRSS * 1024) / 1e6, stall: delays.max / 1e6, seconds };
}
