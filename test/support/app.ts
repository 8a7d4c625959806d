import { onTestFinished } from "vitest";
import { createCuegate } from "../../src/app/app.js";
import { silentLog } from "../../src/system/log.js";
import { cleanEnv, makeHome } from "./home.js";

/**
 * A started app on a scratch home holding `files`, closed when the test ends. Options are those of `createCuegate`;
 * `home` reopens an earlier one, `env` adds to a clean environment, and `start: false` leaves starting to the test.
 */
export async function openApp(files = {}, { home = makeHome(files), env = {}, start = true, ...options } = {}) {
  const app = await createCuegate({ home, env: cleanEnv(home, env), log: silentLog, ...options });
  onTestFinished(() => app.close());
  if (start) await app.start();
  return app;
}

/** A workflow file for `openApp` and `makeHome`. */
export function workflow(name, steps, fields = {}) {
  return { [`workflows/${name}.yaml`]: { name, ...fields, steps } };
}
