import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { safeName } from "../../system/safe-name.js";
import { isInside } from "../../system/workspace-path.js";
import type { Transaction } from "./migration-port.js";
import type { OldPlan } from "./schema-2-plans.js";
import type { OldRun } from "./schema-2-shapes.js";

/** Schema 1 stored absolute paths. Schema 2 has those of the home relative to `workspaces/`. */
export class Folders {
  /** The folders that runs under way hold, as they will be stored. */
  private readonly held = new Set<string>();

  constructor(private readonly root: string | undefined) {}

  async readLocks(tx: Transaction): Promise<void> {
    for (const { lock } of await tx.all<{ lock: string }>("SELECT lock FROM runs WHERE lock IS NOT NULL")) {
      this.held.add(this.ofThisHome(lock) ?? lock);
    }
  }

  /** A run of a home that was moved or copied before the upgrade goes on in this home's copy of its folder. */
  storedPath({ workspace, workflow }: OldRun, plan: OldPlan | undefined, holdsIt: boolean): string {
    const own = this.ofThisHome(workspace);
    if (own !== undefined || this.root === undefined) return own ?? workspace;
    const folder = join(sep, "workspaces", plan?.workspace ?? safeName(workflow), sep);
    const at = (workspace + sep).lastIndexOf(folder);
    const copy = workspace.slice(at + "/workspaces/".length);
    if (at < 0 || !existsSync(join(this.root, copy))) return workspace;
    // A run that was started after the move may be at work there. Two runs never share a folder.
    if (holdsIt && this.held.has(copy)) return workspace;
    if (holdsIt) this.held.add(copy);
    return copy;
  }

  /** Notes each workflow's last run number beside the workspaces, so that restoring an older backup reuses none. */
  async keepNumbers(tx: Transaction): Promise<void> {
    if (this.root === undefined || !existsSync(this.root)) return;
    for (const { workflow, last } of await tx.all<{ workflow: string; last: number }>("SELECT * FROM counters")) {
      const file = join(this.root, ".runs", safeName(workflow));
      mkdirSync(dirname(file), { recursive: true });
      if (!existsSync(file) || Number(readFileSync(file, "utf8")) < last) writeFileSync(file, String(last));
    }
  }

  private ofThisHome(folder: string): string | undefined {
    const { root } = this;
    return root !== undefined && isInside(dirname(root), folder) ? relative(root, folder) || "." : undefined;
  }
}
