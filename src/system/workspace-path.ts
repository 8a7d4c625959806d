import { lstatSync, readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

/** Where a run may go. All are real paths. */
export interface Bounds {
  workspace: string;
  readable: string[];
}

/** The real path that a path leads to, which need not exist yet. Throws if that is out of bounds. */
export function resolveInside({ workspace, readable }: Bounds, path: string, use: "read" | "write"): string {
  if (path.includes("\0")) throw new Error(`${JSON.stringify(path)} is not a valid path`);
  const real = realPathOf(resolve(workspace, path));
  if (isInside(workspace, real)) return real;
  const isReadable = readable.some((root) => isInside(root, real));
  if (isReadable && use === "read") return real;
  throw new Error(`${path} is outside the workspace${isReadable ? ", and may only be read" : ""}`);
}

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** A path as a run shows it: relative to the workspace, unless it lies outside. */
export function shownPath(workspace: string, path: string): string {
  const full = resolve(workspace, path);
  return (isInside(workspace, full) ? relative(workspace, full) : full).replaceAll(sep, "/");
}

/** Where a path leads once its links are followed. It need not exist yet. */
export function realPathOf(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT" || dirname(path) === path) throw error;
  }
  const folder = realPathOf(dirname(path));
  const here = join(folder, basename(path));
  // Writing through a link to nothing would create its target.
  const isLink = lstatSync(here, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? realPathOf(resolve(folder, readlinkSync(here))) : here;
}

export function expandHome(path: string): string {
  return /^~($|[/\\])/.test(path) ? join(homedir(), path.slice(1)) : path;
}
