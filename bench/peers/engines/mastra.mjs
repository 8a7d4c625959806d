import { join } from "node:path";
import { Mastra } from "@mastra/core/mastra";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { LibSQLStore } from "@mastra/libsql";
import { z } from "zod";
import { shell } from "./shell.mjs";

const loose = { inputSchema: z.any(), outputSchema: z.any() };
const step = (id, execute = async () => "x") => createStep({ id, ...loose, execute });

export async function open(folder) {
  const storage = new LibSQLStore({ id: "bench", url: `file:${join(folder, "store.db")}` });
  const define = (build) =>
    new Mastra({
      storage,
      logger: false,
      workflows: { flow: build(createWorkflow({ id: "flow", ...loose })).commit() },
    }).getWorkflow("flow");
  const check = ({ status }, wanted) => {
    if (status !== wanted) throw new Error(`the run is ${status}`);
  };
  const runner =
    (flow, inputData = {}, wanted = "success") =>
    async () => {
      const run = await flow.createRun();
      check(await run.start({ inputData }), wanted);
      return run.runId;
    };
  const line = (count, execute) =>
    runner(
      define((flow) => Array.from({ length: count }).reduce((so, _, at) => so.then(step(`s${at}`, execute)), flow)),
    );
  return {
    chain: (count) => line(count),
    shell: (count) => line(count, shell),
    map: (count) =>
      runner(
        define((flow) => flow.foreach(step("item"), { concurrency: 5 })),
        [...Array(count).keys()],
      ),
    gate() {
      const gate = step("gate", async ({ resumeData, suspend }) => resumeData ?? suspend({}));
      const flow = define((start) => start.then(step("before")).then(gate).then(step("after")));
      const resume = async (runId) =>
        check(await (await flow.createRun({ runId })).resume({ step: "gate", resumeData: { ok: true } }), "success");
      return { park: runner(flow, {}, "suspended"), resume };
    },
  };
}
