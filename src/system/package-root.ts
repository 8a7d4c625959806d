import { existsSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { fileURLToPath } from "node:url";

/** The folder of this module: the build folder, where every chunk lies flat. */
export const buildFolder: string = dirname(fileURLToPath(import.meta.url));

/** Where `workflows/`, `personas/` and the other shipped data are, from the build and from the source alike. */
export const packageRoot: string = findPackage(buildFolder);

function findPackage(folder: string): string {
  const parent = dirname(folder);
  return existsSync(join(folder, "package.json")) || parent === folder ? folder : findPackage(parent);
}

export const packageVersion: string = JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8")).version;

/** Words an npm command so that it reaches this install: in its project or clone, or else among the global packages. */
export function npmCommand(command: string): string {
  const [project = packageRoot] = packageRoot.split(`${sep}node_modules${sep}`);
  return existsSync(join(project, "package.json")) ? `\`npm ${command}\` in ${project}` : `\`npm ${command} --global\``;
}
