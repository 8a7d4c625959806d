import { mkdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { expandHome } from "../system/workspace-path.js";

export type Environment = Record<string, string | undefined>;

/** In the home. It holds the HTTP token that Cuegate makes when the config gives none. */
export const TOKEN_FILE = "http-token";

/** Something that the person running Cuegate has to put right. Its message says how, and needs no stack. */
export class SetupError extends Error {}

export const homePath = (chosen: string | undefined, env: Environment): string =>
  resolve(expandHome(chosen || env.CUEGATE_HOME || "~/.cuegate"));

/** Makes the home if it is not there, private to its owner, and gives its path. */
export function openHome(chosen: string | undefined, env: Environment): string {
  const home = homePath(chosen, env);
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
  } catch (error) {
    const cause = (error as NodeJS.ErrnoException).code;
    throw new SetupError(
      `The home ${home} cannot be made (${cause}). Set CUEGATE_HOME to a folder that you can write to.`,
    );
  }
  return home;
}

/** The first of the named files that the home has. Some editors write the extension in capitals. */
export function findFile(home: string, ...names: string[]): string | undefined {
  const inCapitals = names.map((name) => name.replace(/(?<=.\.)\w+$/, (extension) => extension.toUpperCase()));
  return [...new Set([...names, ...inCapitals])]
    .map((name) => join(home, name))
    .find((file) => statSync(file, { throwIfNoEntry: false }));
}

export const findConfig = (home: string): string | undefined => findFile(home, "cuegate.yaml", "cuegate.yml");

/** Changes whenever one of the files does. */
export function stampOf(...files: (string | undefined)[]): string {
  return files
    .map((file) => file && statSync(file, { throwIfNoEntry: false }))
    .map((stats) => stats && `${stats.ino} ${stats.size} ${stats.ctimeMs}`)
    .join();
}

export const HOOK_FILES = ["hooks.yaml", "hooks.yml", "hooks.json"];
