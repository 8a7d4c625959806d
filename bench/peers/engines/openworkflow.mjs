import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { OpenWorkflow } from "openworkflow";
import { BackendSqlite } from "openworkflow/sqlite";
import { shell } from "./shell.mjs";

export async function open(folder) {
  const backend = await BackendSqlite.connect(join(folder, "store.db"));
  const client = new OpenWorkflow({ backend });
  let flow;
  let worker;
  // Its own polling would add a tenth of a second, so the worker is ticked directly.
  const work = async (id, isEnd) => {
    while ((await worker.tick()) === 0) await nextTurn();
    while (worker.activeExecutions.size > 0) await nextTurn();
    const { status, error } = await backend.getWorkflowRun({ workflowRunId: id });
    if ((status === "completed") !== isEnd || error) throw new Error(`the run is ${status}: ${error?.message}`);
    return id;
  };
  const define = (body, isEnd = true) => {
    flow = client.defineWorkflow({ name: "flow" }, body);
    worker = client.newWorker();
    return async () => work((await flow.run({})).workflowRun.id, isEnd);
  };
  const lanes = (count, width, act) =>
    define(async ({ step }) => {
      let next = 0;
      const lane = async () => {
        while (next < count) await step.run({ name: `s${next++}` }, act);
      };
      await Promise.all(Array.from({ length: width }, lane));
    });
  return {
    chain: (count) => lanes(count, 1, () => "x"),
    map: (count) => lanes(count, 5, () => "x"),
    shell: (count) => lanes(count, 1, shell),
    gate: () => ({
      park: define(async ({ step, run }) => {
        await step.run({ name: "before" }, () => "x");
        await step.waitForSignal({ signal: run.id });
        await step.run({ name: "after" }, () => "x");
      }, false),
      async resume(id) {
        await client.sendSignal({ signal: id });
        await work(id, true);
      },
    }),
  };
}
