import { statSync } from "node:fs";
import { join } from "node:path";
import type { Run, RunState, Snapshot } from "../core/state.js";
import type { Plan } from "../definition/plan.js";
import type { Refusal } from "./command.js";
import type { EngineOptions } from "./engine-options.js";
import { refuse } from "./refusal.js";

/** Enough to reach any run that was at work after this one. */
const RECENT_RUNS = 200;

/**
 * A run that has ended has let go of its workspace. This gives the approved gates that a resume has to reopen, or
 * refuses a resume that would take another run's files for its own.
 */
export async function reviewWorkspace(
  options: EngineOptions,
  { run, steps }: RunState,
  plan: Plan,
  from: string | undefined,
): Promise<string[] | Refusal> {
  const done = [...steps.values()].filter(({ status }) => status === "done");
  const approved = done.filter(({ gate }) => gate);
  const changed: string[] = [];
  for (const { key, gate } of approved) {
    if (
      gate?.glob !== undefined &&
      listing(await options.executors.fingerprint(run, gate.glob)) !== listing(gate.files)
    )
      changed.push(key);
  }
  const isAtStake = approved.length > 0 || done.some(({ out }) => out !== undefined && wasTouched(run, out));
  const other = isAtStake ? await laterRun(options, run) : undefined;
  if (!other) return changed;
  if (from !== undefined || changed.length > 0) return approved.map(({ key }) => key);
  const message = `${other} has used the workspace since ${run.id} stopped, so the files there may no longer be its own. To make them again, resume it from the step "${plan.steps[0]?.id}".`;
  return refuse("not-resumable", message, { run: run.id });
}

const listing = (files: Snapshot[]): string => JSON.stringify(files.map(({ name, hash }) => [name, hash]));

function wasTouched({ workspace, finishedAt = 0 }: Run, path: string): boolean {
  return (statSync(join(workspace, path), { throwIfNoEntry: false })?.ctimeMs ?? Number.POSITIVE_INFINITY) > finishedAt;
}

async function laterRun({ store }: EngineOptions, run: Run): Promise<string | undefined> {
  const isLater = ({ id, startedAt, finishedAt = 0 }: Run): boolean =>
    id !== run.id && startedAt !== undefined && finishedAt > (run.finishedAt ?? finishedAt);
  return (await store.runs({ workspace: run.workspace, limit: RECENT_RUNS })).find((other) => isLater(other.run))?.run
    .id;
}
