import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { baseUrl, checkAnswer, NOTES, PROMPT, STEPS } from "./job.mjs";

const { createCuegate } = await import(process.env.CUEGATE_LIBRARY);
const noop = (id, more) => ({ id, kind: "capability", call: "noop", ...more });
const times = (count, make) => Array.from({ length: count }, (_, at) => make(`s${at}`));

export async function open(home) {
  mkdirSync(join(home, "workflows"));
  if (baseUrl)
    writeFileSync(join(home, "cuegate.yaml"), JSON.stringify({ agents: { default: { model: "mock", baseUrl } } }));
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
  const resume = async (run) => {
    await app.engine.send({ type: "decide", gate: { run }, choice: "approve", by: { id: "operator", operator: true } });
    const view = await app.engine.follow(run);
    check(view, "done");
    return view;
  };
  return {
    chain: (count) => define(times(count, noop)),
    map: (count) => define([{ id: "each", kind: "map", over: { range: count }, do: [noop("item")] }]),
    shell: (count) => define(times(count, (id) => ({ id, kind: "script", run: "echo x" }))),
    gate: () => ({
      park: define([noop("before"), { id: "gate", kind: "gate" }, noop("after")], { concurrency: "parallel" }),
      resume,
    }),
    job() {
      mkdirSync(join(home, "workspaces/flow"), { recursive: true });
      writeFileSync(join(home, "workspaces/flow/notes.txt"), NOTES);
      const agents = times(STEPS, (id) => ({ id, kind: "agent", prompt: PROMPT }));
      const park = define([...agents, { id: "gate", kind: "gate" }], {});
      return async () => {
        const { steps } = await resume(await park());
        for (const { result } of steps.slice(0, STEPS)) checkAnswer(result);
      };
    },
  };
}
