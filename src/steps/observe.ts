import { lookupOf } from "../core/lookup.js";
import type { Observation } from "../core/state.js";
import type { StepValue } from "../core/step-state.js";
import type { StepTask } from "../core/task.js";
import type { Observe } from "../definition/plan.js";
import { gapInPath, renderText } from "../definition/render.js";
import type { TaskContext } from "../engine/executor-port.js";
import { messageOf } from "../system/log.js";
import { safeName } from "../system/safe-name.js";
import { shownPath } from "../system/workspace-path.js";
import { readBytes, textOf } from "../workspace/files.js";

/** A longer file is kept as a file, so that a run's record stays small. */
const MAX_INLINE_BYTES = 20_000;

/** Never throws, since an observation must not affect the run. */
export function observationOf(
  task: Pick<StepTask, "run" | "key" | "values">,
  observe: Observe,
  { result = "", exact }: StepValue,
  keep: TaskContext["keep"],
): Observation {
  const { run, key } = task;
  const lookup = lookupOf(task);
  const shown = { label: renderText(observe.label, lookup), as: observe.as };
  if (!observe.file && observe.as === "inline") return { ...shown, text: result, exact };
  if (!observe.file) return { ...shown, exact, file: keep(`${safeName(key)}.md`, Buffer.from(result)) };
  const gap = gapInPath(observe.file, lookup);
  if (gap) return { ...shown, problem: `its path ${gap}` };
  const path = renderText(observe.file, lookup);
  try {
    const bytes = readBytes(run, path);
    const text = observe.as === "inline" ? textOf(bytes) : undefined;
    const ofFile = { ...shown, exact: !/\.(md|markdown)$/i.test(path) };
    if (text !== undefined && bytes.length <= MAX_INLINE_BYTES) return { ...ofFile, text };
    const file = keep(shownPath(run.workspace, path), bytes);
    return { ...ofFile, as: text === undefined ? "artifact" : "inline", file };
  } catch (error) {
    return { ...shown, problem: messageOf(error) };
  }
}
