import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { FileItem, Run } from "../core/state.js";
import type { Chore, Outcome } from "../core/task.js";
import type { TaskContext } from "../engine/executor-port.js";
import { resolveInside } from "../system/workspace-path.js";
import { expandGlob, FILE_CLOCK_LAG_MS, snapshotFiles } from "../workspace/files.js";
import { setAsideRejected, writeInside } from "../workspace/writing.js";
import { observationOf } from "./observe.js";

export async function performChore(chore: Chore, { keep }: TaskContext): Promise<Outcome> {
  const { run } = chore;
  switch (chore.kind) {
    case "observe":
      return { ok: true, observation: observationOf(chore, chore.observe, chore.value, keep) };
    case "expand":
      return { ok: true, items: { files: await mapItems(run, chore.glob) } };
    case "snapshot": {
      const found = await expandGlob(run, chore.glob);
      const foreign = found.map(({ path }) => path).filter((path) => isOlderThan(run, path));
      return { ok: true, files: snapshotFiles(run, found, keep), foreign };
    }
    case "write":
      for (const { path, text } of chore.files) writeInside(run, path, text);
      return { ok: true };
    case "wrap-up":
      setAsideRejected(run, chore.discard);
      return { ok: true };
  }
}

async function mapItems(run: Run, glob: string): Promise<FileItem[]> {
  const files = await expandGlob(run, glob);
  // A pattern may rightly match nothing, where a plain name that is not there is a mistake.
  const isMissing = files.length === 0 && !/[*?[{\\]/.test(glob) && !existsSync(resolveInside(run, glob, "read"));
  if (isMissing) throw new Error(`there is no file or folder called ${JSON.stringify(glob)}`);
  return files;
}

/** By the time of its last change of any kind, since a copy can bring an old time of modification along. */
function isOlderThan({ workspace, startedAt = 0 }: Run, path: string): boolean {
  return statSync(resolve(workspace, path)).ctimeMs < startedAt - FILE_CLOCK_LAG_MS;
}
