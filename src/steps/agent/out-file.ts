import { statSync } from "node:fs";
import type { Outcome, StepTask } from "../../core/task.js";
import type { AgentStep } from "../../definition/plan.js";
import type { TaskContext } from "../../engine/executor-port.js";
import { messageOf } from "../../system/log.js";
import { resolveInside } from "../../system/workspace-path.js";
import { readBytes } from "../../workspace/files.js";
import { keepOriginal, setAsideRejected, writeInside } from "../../workspace/writing.js";

/** A copy goes into the store, since the next run may write the same file. */
const MAX_KEPT_BYTES = 1024 * 1024;

/** Saves an agent's answer as the step's `out`, unless the agent wrote that file itself. */
export async function withOutFile(
  task: StepTask<AgentStep>,
  { signal, keep }: TaskContext,
  work: () => Promise<Outcome>,
): Promise<Outcome> {
  const { run, out } = task;
  if (!out) return work();
  const { path } = out;
  // This also refuses a path out of bounds before the agent has been paid for.
  const stamp = (): bigint | undefined =>
    statSync(resolveInside(run, path, "write"), { bigint: true, throwIfNoEntry: false })?.ctimeNs;
  const before = stamp();
  if (before !== undefined && task.attempt === 1 && !out.isOwn) keepOriginal(run, path);
  const outcome = await work();
  if (!outcome.ok || signal.aborted) return outcome;
  try {
    const after = stamp();
    if (after === undefined || after === before) writeInside(run, path, outcome.result ?? "");
    if (out.previous !== undefined && out.previous !== path) setAsideRejected(run, [out.previous]);
    const stats = statSync(resolveInside(run, path, "write"));
    const isKept = stats.isFile() && stats.size <= MAX_KEPT_BYTES;
    return { ...outcome, out: path, outFile: isKept ? keep(path, readBytes(run, path)) : undefined };
  } catch (error) {
    return { ...outcome, ok: false, error: `its answer could not be saved: ${messageOf(error)}` };
  }
}
