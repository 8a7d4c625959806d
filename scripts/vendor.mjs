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
 * The module that stands in for a package, for each way of importing it. All of them use `require`: the command cannot
 * import, and Node refuses to require a chunk that an import is still loading.
 */
const STAND_INS = {
  "require-call": ({ exports }) => `module.exports = ${exports};`,
  // The default export of a CommonJS module is the whole module, so an ES package's is passed on by name.
  "import-statement": ({ path, exports, isCjs }) =>
    isCjs ? `module.exports = ${exports};` : `export * from "${path}"; export default ${exports}.default;`,
  // This becomes a chunk, whose exports must be known when it is built. `import()` follows a `then`, which needs no names.
  "dynamic-import": ({ exports, isCjs }) =>
    `export const then = (resolve) => resolve(${isCjs ? `{ ...${exports}, default: ${exports} }` : exports});`,
};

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
        namespace.startsWith("vendor-") ? { external: true } : undefined,
      );
      plugin.onResolve({ filter: /^[@a-z][^:]*$/ }, ({ path, importer, kind, namespace }) => {
        if (kind === "entry-point" || importer.includes("node_modules") || staysPut(path)) return undefined;
        imported.add(path);
        return { path, namespace: `vendor-${namespace === "file" ? kind : "require-call"}` };
      });
      for (const [kind, standIn] of Object.entries(STAND_INS)) {
        plugin.onLoad({ filter: /./, namespace: `vendor-${kind}` }, async ({ path }) => {
          const isCjs = await isCommonJs(path, plugin.initialOptions.absWorkingDir);
          const exports = `require("./vendor/${fileNameOf(path)}.js")${isCjs ? ".default" : ""}`;
          return { contents: standIn({ path, exports, isCjs }) };
        });
      }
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

/** Whoever imports zod's `z` gets its messages in fifty languages, which are half of its code. Nobody picks one. */
const zodInEnglish = {
  name: "zod-in-english",
  setup: (plugin) =>
    plugin.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    })),
};

/** What several packages use, such as zod, goes into chunks that they share. */
export function buildVendor(imported, options) {
  return build({
    ...options,
    entryPoints: [...imported].sort().map((specifier) => ({ in: specifier, out: fileNameOf(specifier) })),
    outdir: join(options.outdir, "vendor"),
    plugins: [zodInEnglish],
    format: "esm",
    splitting: true,
    // Names stay, for stack traces and for errors that are named after their class.
    minifyWhitespace: true,
    lineLimit: 200,
    banner: { js: REQUIRE_BANNER },
  });
}
