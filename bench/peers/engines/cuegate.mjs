import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const { createCuegate } = await import(process.env.CUEGATE_LIBRARY);
const noop = (id, more) => ({ id, kind: "capability", call: "noop", ...more });
const times = (count, make) => Array.from({ length: count }, (_, at) => make(`s${at}`));

export async function open(home) {
  mkdirSync(join(home, "workflows"));
  const app = await createCuegate({ home, capabilities: { noop: () => "x" } });
  await app.start();
  const check = (run, status) => {
    if (run.status !== status) throw new Error(`${run.id} is ${run.status}: ${run.error}`);
    return run.id;
  };
  const define = (steps, more) => {
    writeFileSync(join(home, "workflows/flow.json"), JSON.stringify({ sequential: true, steps, ...more }));
    return async () => check(await app.run("flow"), more ? "waiting" : "done");
  };
  return {
    chain: (count) => define(times(count, noop)),
    map: (count) => define([{ id: "each", kind: "map", over: { range: count }, do: [noop("item")] }]),
    shell: (count) => define(times(count, (id) => ({ id, kind: "script", run: "echo x" }))),
    gate: () => ({
      park: define([noop("before"), { id: "gate", kind: "gate" }, noop("after")], { concurrency: "parallel" }),
      async resume(run) {
        await app.engine.send({
          type: "decide",
          gate: { run },
          choice: "approve",
          by: { id: "operator", operator: true },
        });
        check(await app.engine.follow(run), "done");
      },
    }),
  };
}
