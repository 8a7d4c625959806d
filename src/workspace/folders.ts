import { cpSync, existsSync, lstatSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";

/** A link to a folder counts as none, so that nothing is moved out of where it leads. */
export function listFolder(folder: string): string[] {
  return lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder) : [];
}

export function removeIfEmpty(folder: string): void {
  if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
}

/** Moves a file or a folder, also into one that exists, and to another disk. */
export function move(source: string, target: string): void {
  mkdirSync(dirname(target), { recursive: true });
  try {
    renameSync(source, target);
  } catch {
    cpSync(source, target, { recursive: true, verbatimSymlinks: true });
    rmSync(source, { recursive: true });
  }
}

/** Moves all that a folder holds into another, and removes it. */
export function moveEntries(source: string, target: string): void {
  const names = listFolder(source);
  for (const name of names) move(join(source, name), join(target, name));
  if (names.length > 0) rmdirSync(source);
}
