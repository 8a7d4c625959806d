import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The notices of the packages in esbuild's results, which have to travel with them. Their paths start at `folder`. */
export function licencesOf(results, folder, morePackages = []) {
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  // What a package has copied into its own dist/ has no manifest, and comes under its notice.
  const packages = new Set(
    inputs.flatMap((input) => /^.*(?<!dist\/)node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []),
  );
  return [...packages, ...morePackages]
    .sort()
    .map((path) => noticeOf(join(folder, path)))
    .join("\n");
}

function noticeOf(folder) {
  const read = (name) => readFileSync(join(folder, name), "utf8");
  const { name, version, license, author } = JSON.parse(read("package.json"));
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|copying|notice)/i.test(file))
    .map(read);
  const fallback = `The package has no licence file. It is under the standard ${license} terms, which this file has for other packages.${author ? ` Its author is ${author.name ?? author}.` : ""}\n`;
  return `== ${name} ${version} (${license ?? "see below"})\n\n${texts.join("\n") || fallback}`;
}
