import { existsSync, lstat, readdir, realpath, stat } from "node:fs";
import type { FileSystemAdapter } from "tinyglobby";

type Done = (error: NodeJS.ErrnoException | null, value?: unknown) => void;

/**
 * The paths below a folder that a pattern matches. Left to itself, the library passes over what it cannot open, so a
 * map would lose items without a word. Here a folder that cannot be read is an error, and a link to nothing is listed.
 */
export async function findFiles(folder: string, pattern: string, ignore: string[]): Promise<string[]> {
  let failure: Error | undefined;
  const fs = {
    readdir: (path: string, options: { withFileTypes: true }, done: Done) =>
      readdir(path, options, (error, entries) => {
        if (error && error.code !== "ENOENT") failure ??= error;
        done(error, entries);
      }),
    realpath: (path: string, done: Done) => realpath(path, (error, real) => done(null, error ? path : real)),
    stat: (path: string, done: Done) => (existsSync(path) ? stat(path, done) : lstat(path, done)),
  } as FileSystemAdapter;
  const { glob } = await import("tinyglobby");
  const found = await glob(pattern, { cwd: folder, expandDirectories: false, ignore, fs });
  if (failure) throw failure;
  return found;
}
