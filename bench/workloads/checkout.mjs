import { pathToFileURL } from "node:url";
import { timed } from "../support/measure.mjs";

/** Runs `flow` to its first gate, and then through its diff to the second. */
export async function checkOut() {
  const { createCuegate } = await import(pathToFileURL(process.env.CUEGATE_LIBRARY));
  const app = await createCuegate();
  let run;
  const checkoutMs = await timed(async () => (run = await app.run("flow")));
  const diffMs = await timed(async () => {
    const by = { id: "operator", operator: true };
    await app.engine.send({ type: "decide", gate: { run: run.id }, choice: "approve", by });
    run = await app.engine.follow(run.id);
  });
  await app.close();
  if (run.gates[0]?.step !== "keep") throw new Error(`${run.id} is ${run.status}: ${run.error}`);
  return { checkoutMs, diffMs };
}
