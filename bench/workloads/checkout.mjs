import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { timed } from "../support/measure.mjs";

/** In each round, adds a worktree, runs `flow` to its first gate, and then through its diff to the second. */
export async function checkOut(repository, rounds) {
  const { createCuegate } = await import(pathToFileURL(process.env.CUEGATE_LIBRARY));
  const app = await createCuegate();
  const by = { id: "operator", operator: true };
  const times = [];
  for (let round = 0; round < rounds; round++) {
    const add = ["-C", repository, "worktree", "add", "--quiet", `../tree${round}`];
    const worktreeMs = await timed(() => execFileSync("git", add));
    let run = { id: "" };
    const checkoutMs = await timed(async () => (run = await app.run("flow")));
    const diffMs = await timed(async () => {
      await app.engine.send({ type: "decide", gate: { run: run.id }, choice: "approve", by });
      run = await app.engine.follow(run.id);
    });
    if (run.gates[0]?.step !== "keep") throw new Error(`${run.id} is ${run.status}: ${run.error}`);
    times.push({ worktreeMs, checkoutMs, diffMs });
  }
  await app.close();
  return times;
}
