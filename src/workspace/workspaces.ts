import { existsSync, mkdirSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Config } from "../config/config.js";
import type { Run } from "../core/state.js";
import type { WorkspaceRequest, Workspaces } from "../engine/workspaces-port.js";
import { safeName } from "../system/safe-name.js";
import { expandHome, realPathOf } from "../system/workspace-path.js";
import { removeCheckout, runsWithCheckouts } from "./checkout-folders.js";
import { FILE_CLOCK_LAG_MS, REJECTED_FOLDER } from "./files.js";
import { fingerprint } from "./fingerprint.js";
import { RESULTS, removeLeftovers, swapLeftovers } from "./leftovers.js";
import { layOutUploads, removeOwnFolder, removeUploads, UPLOAD_RECORDS, UPLOADS } from "./uploads.js";
import { ORIGINALS, workspaceGone } from "./writing.js";

/** What Cuegate itself writes in a workspace, and sorts out for each run. */
const MANAGED = [UPLOADS, UPLOAD_RECORDS, RESULTS, ORIGINALS, REJECTED_FOLDER];
/** Nobody can cancel the making of a checkout, so a repository on a dead network disk must not hold it for ever. */
const GIT_PATIENCE_MS = 10 * 60_000;

/** The provider of the folders under a home's `workspaces/`. */
export function createWorkspaces(home: string, config: () => Pick<Config, "childEnv" | "repos">): Workspaces {
  const gitAccess = () => ({ env: config().childEnv, signal: AbortSignal.timeout(GIT_PATIENCE_MS) });
  const numberFile = (workflow: string): string => join(workspaces.root, ".runs", safeName(workflow));
  // Outside every workspace, so that no run can read what an earlier one was sent.
  const earlierUploads = (): string => join(workspaces.root, ".uploads");
  const workspaces: Workspaces = {
    root: workspaceRoot(home),
    locate: (request) => resolve(home, "workspaces", folderFor(request)),
    create(folder) {
      mkdirSync(folder, { recursive: true });
      // The real path, so that two ways to spell a folder share one lock.
      return realpathSync.native(folder);
    },
    inspect: async (repository) => (await import("./git/repository.js")).inspectRepository(repository, gitAccess()),
    checkouts: () => runsWithCheckouts(workspaces.root),
    async acquire(run, tenancy) {
      if (!existsSync(run.workspace)) {
        // Going on without the files that were approved could publish an empty folder.
        if (tenancy.hasWorked) throw workspaceGone(run);
        mkdirSync(run.workspace, { recursive: true });
      }
      const { checkout } = run;
      if (checkout) {
        const others = Object.values(config().repos).map(({ path }) => path);
        await (await import("./git/checkout.js")).ensureCheckout({ ...run, checkout }, gitAccess(), others);
      }
      swapLeftovers(run, tenancy, workspaces.root);
      await layOutUploads(run, tenancy, earlierUploads());
    },
    async release(run) {
      if (run.checkout) return removeCheckout(run);
      removeLeftovers(run, workspaces.root);
      removeUploads(run, earlierUploads());
      removeOwnFolder(run);
    },
    fingerprint,
    writtenBy,
    lastNumber: (workflow) =>
      existsSync(numberFile(workflow)) ? Number(readFileSync(numberFile(workflow), "utf8")) || 0 : 0,
    keepNumber(workflow, number) {
      const file = numberFile(workflow);
      const exists = existsSync(file);
      if (!exists) mkdirSync(dirname(file), { recursive: true });
      // In place: a number never gets shorter, and emptying a file makes some file systems sync it.
      writeFileSync(file, String(number), { flag: exists ? "r+" : "w" });
    },
  };
  return workspaces;
}

export const workspaceRoot = (home: string): string => realPathOf(join(home, "workspaces"));

/** Relative to `workspaces/`, unless the author or an admin named a folder elsewhere. */
function folderFor({ plan, trigger, chosen, isTrusted, conversation }: WorkspaceRequest): string {
  const named = chosen ?? plan.workspace;
  const shared = named === undefined ? safeName(plan.name) : expandHome(named);
  if (plan.mode === "session") return join(shared, safeName(conversation ?? "default"));
  const { user, source, conversation: asking } = trigger ?? {};
  // An event may name the person behind it, but is that person's own request only if it answers them.
  const owner = asking ?? (source === "event" ? undefined : user?.id);
  if (named !== undefined || isTrusted || user === undefined || owner === undefined) return shared;
  // Beside the shared folder and not in it, since a run sees all that is below its workspace.
  return `${shared}@${safeName(owner)}`;
}

async function writtenBy({ id, workspace, finishedAt = 0 }: Run, others: Run[]): Promise<string[]> {
  const firstStart = Math.max(finishedAt, Math.min(...others.map(({ startedAt = 0 }) => startedAt)));
  const lastEnd = Math.max(...others.map((other) => other.finishedAt ?? Number.POSITIVE_INFINITY));
  const { glob } = await import("tinyglobby");
  const ignore = MANAGED.map((folder) => `${folder}/**`);
  const files = await glob("**", { cwd: workspace, dot: true, followSymbolicLinks: false, ignore });
  return files.filter((file) => {
    // A file's time is too coarse to tell this run's last write from the next run's first. Its name may.
    const since = Math.max(firstStart - FILE_CLOCK_LAG_MS, file.includes(id) ? finishedAt + 1 : 0);
    const { ctimeMs = 0, mtimeMs = 0 } = statSync(join(workspace, file), { throwIfNoEntry: false }) ?? {};
    // A copy can bring an old time of modification along, and moving a home renews the other.
    return [ctimeMs, mtimeMs].some((time) => time > since && time <= lastEnd + FILE_CLOCK_LAG_MS);
  });
}
