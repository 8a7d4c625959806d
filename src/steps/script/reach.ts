import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import type { Reach } from "../../agent/tool-policy.js";
import type { Config } from "../../config/config.js";
import { packageRoot } from "../../system/package-root.js";
import type { Bounds } from "../../system/workspace-path.js";
import { protectedFrom } from "../../workspace/checkout-folders.js";

/** What in the home holds secrets or other people's data. Any of it may be a link to another disk. */
export const PRIVATE_NAME = /^(\.env|cuegate\..*|http-token|workspaces|uploads|backups)$/i;
const DEFINITIONS = /^(workflows|personas|skills|hooks\..*)$/i;
/** Cuegate's libraries may lie beside it. */
const INSTALLATION = packageRoot.replace(new RegExp(`(\\${sep}node_modules)\\${sep}.*`), "$1");

/** Finds, as they are on disk now, the places that the tool policy and the sandbox both go by. */
export function reachOf({ workspace, readable }: Bounds, config: Config): Reach {
  const home = realpathSync.native(config.home);
  const names = readdirSync(home);
  const inHome = (pattern: RegExp): string[] =>
    realPaths(names.filter((name) => pattern.test(name)).map((name) => join(home, name)));
  // SQLite keeps its journal beside the real file, and not beside a link to it.
  const journals = inHome(/^cuegate\.db$/).flatMap((file) => [`${file}-wal`, `${file}-shm`]);
  const passwords = config.database ? [config.env.PGPASSFILE ?? join(config.env.HOME ?? home, ".pgpass")] : [];
  const isHomesOwnFile = (path: string): boolean =>
    dirname(path) === home && statSync(path, { throwIfNoEntry: false })?.isDirectory() !== true;
  return {
    workspace,
    readable: readable.filter((path) => !isHomesOwnFile(path)),
    hidden: [home, ...inHome(PRIVATE_NAME), ...realPaths([...journals, ...passwords])],
    trusted: [
      ...inHome(DEFINITIONS),
      ...realPaths([INSTALLATION, ...config.workflowDirs, ...config.personaDirs, ...protectedFrom(workspace)]),
    ],
  };
}

/** The real paths of those that exist. */
export function realPaths(paths: string[]): string[] {
  return [...new Set(paths.filter((path) => existsSync(path)).map((path) => realpathSync.native(path)))];
}
