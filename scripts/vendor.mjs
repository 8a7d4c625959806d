// Builds the packages that only some commands need into OUTDIR/vendor, once for the command and the library alike.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

/** Every command loads these, and file by file that would take most of its time. So they are part of our own bundles. */
const INLINED = [
  "@cfworker/json-schema",
  "commander",
  "dotenv",
  "entities/decode",
  "execa",
  "fastest-levenshtein",
  "jsonc-parser",
  "lru-cache",
  // Its default export is imported, and a file in `vendor/` is required, which gives the whole module in its place.
  "marked-cjk-friendly",
  "ms",
  "p-limit",
  "porter2",
  "yaml",
  "zod/mini",
  "zod/v4/core",
  "zod/v4/locales/en.js",
];

/** Gives an ES module the `require` that bundled CommonJS code calls. */
export const REQUIRE_BANNER =
  'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);';

const fileNameOf = (specifier) => specifier.replace(/^@|\.js$/g, "").replaceAll("/", "-");

/**
 * An esbuild plugin that sends the source's imports of packages to their files in `vendor/`, and notes them in
 * `imported`. Those in `external` are left to Node.
 */
export function importFromVendor(imported, external) {
  const staysPut = (specifier) =>
    INLINED.includes(specifier) || external.some((name) => specifier === name || specifier.startsWith(`${name}/`));
  return {
    name: "vendor",
    setup(plugin) {
      plugin.onResolve({ filter: /^\.\/vendor\// }, ({ namespace }) =>
        namespace === "vendor" ? { external: true } : undefined,
      );
      plugin.onResolve({ filter: /^[@a-z][^:]*$/ }, ({ path, importer, kind }) => {
        if (kind === "entry-point" || importer.includes("node_modules") || staysPut(path)) return undefined;
        return { path, namespace: "vendor" };
      });
      // Always `require`: the command cannot import, and Node refuses to require a chunk that an import is still loading.
      plugin.onLoad({ filter: /./, namespace: "vendor" }, async ({ path }) => {
        imported.add(path);
        const member = (await isCommonJs(path, plugin.initialOptions.absWorkingDir)) ? ".default" : "";
        return { contents: `module.exports = require("./vendor/${fileNameOf(path)}.js")${member};` };
      });
      // A `require` that the source makes for itself is hidden from esbuild.
      plugin.onLoad({ filter: /lazy-packages\.ts$/ }, ({ path }) => ({
        contents: readFileSync(path, "utf8").replace(/^const require = .*$/m, ""),
        loader: "ts",
      }));
    },
  };
}

/** As an ES module, such a package has all its exports in `default`. */
async function isCommonJs(specifier, absWorkingDir) {
  const { metafile } = await build({
    absWorkingDir,
    entryPoints: [specifier],
    // Only a bundling build says what format a file has.
    bundle: true,
    external: ["*"],
    platform: "node",
    write: false,
    metafile: true,
  });
  return Object.values(metafile.inputs)[0].format === "cjs";
}

/** What several packages use, such as zod, goes into chunks that they share. */
export function buildVendor(imported, options) {
  return build({
    ...options,
    entryPoints: [...imported].sort().map((specifier) => ({ in: specifier, out: fileNameOf(specifier) })),
    outdir: join(options.outdir, "vendor"),
    format: "esm",
    splitting: true,
    // Names stay, for stack traces and for errors that are named after their class.
    minifyWhitespace: true,
    lineLimit: 200,
    banner: { js: REQUIRE_BANNER },
  });
}
