// Builds the library, the command and the console. Usage: node scripts/build.mjs [FOLDER]
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { buildConsole } from "./build-console.mjs";
import { licencesOf } from "./licences.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const outdir = resolve(root, process.argv[2] ?? "dist");
const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

// Loading these file by file would take most of a short command's time. The rest stay in node_modules.
const BUNDLED = [
  "commander",
  "dotenv",
  "execa",
  "fastest-levenshtein",
  "jsonc-parser",
  "ms",
  "p-limit",
  "yaml",
  "zod",
  "@cfworker/json-schema",
];
const packages = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });

// An adapter's sdk.ts is bundled into a file of its own, so that a home which does not use it never reads it.
const withSdk = readdirSync(join(root, "adapters")).filter((name) =>
  existsSync(join(root, "adapters", name, "sdk.ts")),
);
const sdkFile = ({ resolveDir }) =>
  withSdk.includes(basename(resolveDir)) ? { path: `./${basename(resolveDir)}-sdk.cjs`, external: true } : undefined;

const common = {
  absWorkingDir: root,
  outdir,
  bundle: true,
  platform: "node",
  target: "node20.19",
  external: packages.filter((name) => !BUNDLED.includes(name)),
  // The SDKs load the whole of zod anyway, so only zod/mini is bundled.
  plugins: [
    { name: "whole-zod", setup: (plugin) => plugin.onResolve({ filter: /^zod$/ }, () => ({ external: true })) },
    { name: "sdk-apart", setup: (plugin) => plugin.onResolve({ filter: /^\.\/sdk\.js$/ }, sdkFile) },
  ],
  // Its `main` is a UMD file, whose own imports no bundler can follow.
  alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
  logLevel: "warning",
};

const library = {
  entryPoints: {
    index: "src/index.ts",
    telegram: "adapters/telegram/index.ts",
    discord: "adapters/discord/index.ts",
    openclaw: "adapters/openclaw/index.ts",
  },
  format: "esm",
  splitting: true,
  // Bundled CommonJS packages call require for Node's own modules.
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
};

// Each is one file, as a function for src/cli/bundle.ts to call. What is imported lazily is still run lazily.
const command = {
  entryPoints: { program: "src/cli/program.ts", hook: "src/cli/hook.ts" },
  format: "cjs",
  outExtension: { ".js": ".cjs" },
  minifySyntax: true,
  legalComments: "none",
  metafile: true,
  supported: { "dynamic-import": false },
  define: { "import.meta.url": "__url" },
  banner: {
    js: '(function (require, __filename) { "use strict"; const module = {}, __url = require("node:url").pathToFileURL(__filename).href;',
  },
  footer: { js: "return module.exports; })" },
};

// The thread that reads documents, for the command and the library alike.
const documents = { entryPoints: { documents: "src/documents/worker.ts" }, format: "esm" };

const sdks = {
  entryPoints: Object.fromEntries(withSdk.map((name) => [`${name}-sdk`, `adapters/${name}/sdk.ts`])),
  format: "cjs",
  outExtension: { ".js": ".cjs" },
  minifySyntax: true,
  minifyWhitespace: true,
  legalComments: "none",
  metafile: true,
};

const launcher = {
  entryPoints: { cli: "src/cli/bin.ts", bundle: "src/cli/bundle.ts" },
  format: "cjs",
  outExtension: { ".js": ".cjs" },
};

rmSync(outdir, { recursive: true, force: true });
const [{ metafile }, { metafile: ofSdks }] = await Promise.all([
  ...[command, sdks, library, documents, launcher].map((part) => build({ ...common, ...part })),
  buildConsole(outdir),
]);
writeFileSync(join(outdir, "licenses.txt"), licencesOf({ inputs: { ...metafile.inputs, ...ofSdks.inputs } }, root));
// PDF.js needs these for Chinese, Japanese and Korean. They come with their licence, and the rest of that package is 40 MB.
cpSync(join(root, "node_modules/pdfjs-dist/cmaps"), join(outdir, "cmaps"), { recursive: true });
chmodSync(join(outdir, "cli.cjs"), 0o755);

// esbuild escapes everything but regular expressions and comments.
const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
for (const file of Object.keys(command.entryPoints).map((name) => join(outdir, `${name}.cjs`))) {
  writeFileSync(file, readFileSync(file, "utf8").replace(/[\u0080-\uffff]/g, escaped));
}
execFileSync(process.execPath, [join(root, "scripts/compile-command.cjs"), outdir], {
  env: { NODE_PATH: process.env.NODE_PATH },
  stdio: ["ignore", "ignore", "inherit"],
});
