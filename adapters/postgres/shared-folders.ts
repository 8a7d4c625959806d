import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import type { Store } from "../../src/engine/store-port.js";
import type { Workspaces } from "../../src/engine/workspaces-port.js";
import { isInside } from "../../src/system/workspace-path.js";

const MARK_FILE = ".cuegate-shared";
/** Parallel runs have a folder each, whose records would otherwise pile up. */
const KEPT_MS = 365 * 86_400_000;

type Mark = { token: string; machine: string };

/**
 * Has `workspaces` check that a folder outside `workspaces/` is the one that the last worker used. Whoever takes up a
 * run there leaves a new token in the folder and in the store, so a machine with a folder of its own at that path, or
 * with an older copy, lacks the token. A run has its workspace to itself, so no two write one token at once.
 */
export function requireSharedFolders(workspaces: Workspaces, store: Store, home: string): void {
  const { acquire } = workspaces;
  const machine = `${hostname()} (${home})`;
  workspaces.acquire = async (run, tenancy) => {
    const folder = run.workspace;
    if (isInside(workspaces.root, folder)) return acquire(run, tenancy);
    const file = join(folder, MARK_FILE);
    const key = `folder ${folder}`;
    const last = (await store.record("cluster", key)) as Mark | undefined;
    if (last && !isSameFolder(file, last, machine)) {
      throw new Error(
        `the workspace ${folder} on ${machine} is not the one that ${last.machine} last worked in. Mount one folder there on every worker, and resume. If it is shared already and was only cleaned or restored, make ${MARK_FILE} in it an empty file`,
      );
    }
    await acquire(run, tenancy);
    const mark: Mark = { token: randomUUID(), machine };
    // The last token stays too, in case this process dies before the store has the new one.
    writeFileSync(file, `${mark.token}\n${last?.token ?? ""}\n`, { flush: true });
    await store.commit({ records: [{ space: "cluster", key, value: mark, expiresAt: Date.now() + KEPT_MS }] });
  };
}

function isSameFolder(file: string, last: Mark, machine: string): boolean {
  // A script may well have cleaned the folder, and a machine shares every folder with itself.
  if (last.machine === machine) return true;
  if (!existsSync(file)) return false;
  const tokens = readFileSync(file, "utf8");
  return tokens === "" || tokens.includes(last.token);
}
