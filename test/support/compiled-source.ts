import { readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";
import { globSync } from "tinyglobby";

const root = fileURLToPath(new URL("../..", import.meta.url));
const FOLDER = "dist-source";
/** The console's client is built for a browser, with settings of its own. */
const FOR_NODE = /^(src|adapters)[\\/](?!console[\\/]client)/;

/** What Vitest should leave to Node. */
export const COMPILED_FILES = new RegExp(`/${FOLDER}/`);

/**
 * Strips the types from the source, file by file. Through Vitest's loader each worker would transform and map all of it
 * again, and reach every import through a getter.
 */
export default async function compileSource() {
  const keepOwnAddress = (plugin) =>
    plugin.onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replaceAll("import.meta.url", JSON.stringify(pathToFileURL(path))),
      loader: "ts",
    }));
  await build({
    absWorkingDir: root,
    entryPoints: globSync("{src,adapters}/**/*.ts", { cwd: root }).filter((file) => FOR_NODE.test(file)),
    outbase: ".",
    outdir: FOLDER,
    format: "esm",
    target: "node20.19",
    sourcemap: true,
    sourcesContent: false,
    plugins: [{ name: "keep-own-address", setup: keepOwnAddress }],
  });
}

/** Leads the tests' imports of the source to those files. */
export const useCompiledSource = {
  name: "use-compiled-source",
  enforce: "pre" as const,
  resolveId(id: string, importer?: string) {
    if (!importer || !/^\..*\.js$/.test(id)) return undefined;
    const file = relative(root, resolve(dirname(importer), id));
    return FOR_NODE.test(file) ? join(root, FOLDER, file) : undefined;
  },
};
