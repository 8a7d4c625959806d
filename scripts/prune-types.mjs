// Deletes the declarations that no export leads to, and fails if the rest need a package that users will not have.
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const installed = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });

const reached = new Set(Object.values(manifest.exports).flatMap(({ types }) => (types ? join(types) : [])));
for (const file of reached) {
  for (const [, specifier] of readFileSync(file, "utf8").matchAll(/(?:from |import[ (])"([^"]+)"/g)) {
    if (specifier.startsWith(".")) reached.add(join(dirname(file), specifier.replace(/\.js$/, ".d.ts")));
    else if (!specifier.startsWith("node:") && !installed.some((name) => `${specifier}/`.startsWith(`${name}/`)))
      throw new Error(`${file} is published, and needs ${specifier}, which is not installed with Cuegate.`);
  }
}

// Longest first, so that a folder comes after what is in it.
const paths = readdirSync("dist/types", { recursive: true }).map((path) => join("dist/types", path));
for (const path of paths.sort((a, b) => b.length - a.length)) {
  if (path.endsWith(".d.ts") ? !reached.has(path) : readdirSync(path).length === 0) rmSync(path, { recursive: true });
}
