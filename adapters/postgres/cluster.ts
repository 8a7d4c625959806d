import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Services } from "../../src/app/services-port.js";
import type { Store } from "../../src/engine/store-port.js";
import type { Database } from "../../src/store/database.js";
import { createStore } from "../../src/store/store.js";

export type Role = "bot" | "worker";

/** Every worker that takes work shares this lock. */
export const WORKERS = "workers";
const RECHECK_MS = 2000;
const MARK = ".cuegate-volume";

type Volume = { folder: string; mark: string };

/** Gives whether this process executes runs. */
export async function joinCluster(database: Database, home: string, role: Role | undefined): Promise<() => boolean> {
  if (role === "worker") return () => true;
  const store = createStore(database);
  if (!(await store.record("cluster", "volume"))) await markVolume(store, home);
  if (role === "bot") return () => false;
  let isAlone = !(await database.isHeld(WORKERS));
  let checkedAt = performance.now();
  return () => {
    if (performance.now() - checkedAt > RECHECK_MS) {
      checkedAt = performance.now();
      database.isHeld(WORKERS).then(
        (isHeld) => (isAlone = !isHeld),
        () => {},
      );
    }
    return isAlone;
  };
}

/** Leaves a mark among the workspaces, by which a worker can tell that it sees the same folder. */
export async function markVolume(store: Store, home: string): Promise<void> {
  mkdirSync(join(home, "workspaces"), { recursive: true });
  const folder = realpathSync(join(home, "workspaces"));
  if (!existsSync(join(folder, MARK))) writeFileSync(join(folder, MARK), randomUUID());
  const value: Volume = { folder, mark: readFileSync(join(folder, MARK), "utf8") };
  await store.commit({ records: [{ space: "cluster", key: "volume", value }] });
}

/** Has this worker use the bot's workspaces. Says why it must take no work, if it does not see them. */
export async function joinVolume({
  store,
  workspaces,
}: Pick<Services, "store" | "workspaces">): Promise<string | undefined> {
  const volume = (await store.record("cluster", "volume")) as Volume | undefined;
  if (!volume) return "it is waiting for `cuegate start` to say where the workspaces are";
  workspaces.root = volume.folder;
  const file = join(volume.folder, MARK);
  if (existsSync(file) && readFileSync(file, "utf8") === volume.mark) return undefined;
  return `it does not see the shared workspaces. Mount the bot's ${volume.folder} at the same path here`;
}
