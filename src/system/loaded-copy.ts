import { createRequire } from "node:module";
import { sep } from "node:path";

/**
 * The copy of a CommonJS package that a host has loaded, which need not be the one that our own import would give.
 * `entry` is the path of its main file, from the package's own folder down. Undefined for a copy inside a bundle.
 */
export function loadedCopy<Exports>(
  entry: [name: string, folder: string, file: string],
  isTheHosts: (exports: Exports) => boolean,
): { exports: Exports; version: string } | undefined {
  const ending = sep + entry.join(sep);
  const found = Object.values(createRequire(import.meta.url).cache).find(
    (module) => module?.filename?.endsWith(ending) && isTheHosts(module.exports),
  );
  return found && { exports: found.exports, version: createRequire(found.filename)("../package.json").version };
}
