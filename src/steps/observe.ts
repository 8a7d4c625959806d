import type { Observation, Snapshot } from "../core/state.js";
import type { Observe } from "../definition/plan.js";
import { type Lookup, renderText } from "../definition/render.js";
import type { TaskContext } from "../engine/executor-port.js";
import { safeName } from "../engine/workspace.js";
import { messageOf } from "../system/log.js";
import { shownPath } from "../system/workspace-path.js";
import { readBytes, type Source, textOf } from "./files.js";

/** Longer text is kept as a file, so that a run's record stays small. */
const MAX_INLINE_BYTES = 20_000;

interface Subject {
  key: string;
  observe: Observe;
  lookup: Lookup;
  result?: string;
  fullResult?: Snapshot;
}

/** Never throws, since an observation must not affect the run. */
export function observationOf(subject: Subject, source: Source, keep: TaskContext["keep"]): Observation {
  const { key, observe, lookup, result = "", fullResult } = subject;
  const shown = { label: renderText(observe.label, lookup), as: observe.as };
  if (!observe.file && fullResult) return { ...shown, file: fullResult };
  const path = observe.file && renderText(observe.file, lookup);
  try {
    const bytes = path === undefined ? Buffer.from(result) : readBytes(source, path);
    const text = observe.as === "inline" ? textOf(bytes) : undefined;
    if (text !== undefined && bytes.length <= MAX_INLINE_BYTES) return { ...shown, text };
    const name = path === undefined ? `${safeName(key)}.md` : shownPath(source.workspace, path);
    return { ...shown, as: text === undefined ? "artifact" : "inline", file: keep(name, bytes) };
  } catch (error) {
    return { ...shown, problem: messageOf(error) };
  }
}
