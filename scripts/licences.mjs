import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The notices of the packages in a bundle, which have to travel with it. Paths in `metafile` start at `folder`. */
export function licencesOf(metafile, folder) {
  // What a package has copied into its own dist/ has no manifest, and comes under its notice.
  const packages = new Set(
    Object.keys(metafile.inputs).flatMap((input) => /^.*(?<!dist\/)node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []),
  );
  const notices = [...packages].sort().map((path) => {
    const read = (name) => readFileSync(join(folder, path, name), "utf8");
    const file = readdirSync(join(folder, path)).find((name) => /^licen[cs]e/i.test(name));
    const { name, license } = JSON.parse(read("package.json"));
    return `== ${name}\n\n${file ? read(file) : `${license}\n`}`;
  });
  return notices.join("\n");
}
