import { join } from "node:path";
import { Mastra } from "@mastra/core/mastra";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { LibSQLStore } from "@mastra/libsql";
import { z } from "zod";
import { baseUrl, checkAnswer, fileReader, PROMPT, STEPS } from "./job.mjs";
import { shell } from "./shell.mjs";

const loose = { inputSchema: z.any(), outputSchema: z.any() };
const step = (id, execute = async () => "x") => createStep({ id, ...loose, execute });
const gate = step("gate", async ({ resumeData, suspend }) => resumeData ?? suspend({}));
const inLine = (flow, count, execute) =>
  Array.from({ length: count }).reduce((so, _, at) => so.then(step(`s${at}`, execute)), flow);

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
  const line = (count, execute) => runner(define((flow) => inLine(flow, count, execute)));
  const resume = async (flow, runId) =>
    check(await (await flow.createRun({ runId })).resume({ step: "gate", resumeData: { ok: true } }), "success");
  return {
    chain: (count) => line(count),
    shell: (count) => line(count, shell),
    map: (count) =>
      runner(
        define((flow) => flow.foreach(step("item"), { concurrency: 5 })),
        [...Array(count).keys()],
      ),
    gate() {
      const flow = define((start) => start.then(step("before")).then(gate).then(step("after")));
      return { park: runner(flow, {}, "suspended"), resume: (runId) => resume(flow, runId) };
    },
    async job() {
      const [{ Agent }, { createTool }] = [await import("@mastra/core/agent"), await import("@mastra/core/tools")];
      const inputSchema = z.object({ path: z.string() });
      const agent = new Agent({
        id: "reader",
        name: "reader",
        instructions: "Do the task.",
        model: { id: "local/mock", url: baseUrl, apiKey: "none" },
        tools: {
          read_file: createTool({
            id: "read_file",
            description: "Reads a file",
            inputSchema,
            execute: fileReader(folder),
          }),
        },
      });
      const work = async () => checkAnswer((await agent.generate(PROMPT)).text);
      const flow = define((start) => inLine(start, STEPS, work).then(gate));
      const park = runner(flow, {}, "suspended");
      return async () => resume(flow, await park());
    },
  };
}
