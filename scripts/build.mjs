// Builds the library, the command and the console. Usage: node scripts/build.mjs [FOLDER]
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { buildConsole } from "./build-console.mjs";
import { licencesOf } from "./licences.mjs";
import { buildVendor, importFromVendor, REQUIRE_BANNER } from "./vendor.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const outdir = resolve(root, process.argv[2] ?? "dist");
const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

// Only what npm installs beside us stays outside the build.
const external = Object.keys({ ...manifest.optionalDependencies, ...manifest.peerDependencies });

const common = {
  absWorkingDir: root,
  outdir,
  bundle: true,
  platform: "node",
  target: "node20.19",
  external,
  metafile: true,
  legalComments: "none",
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
  banner: { js: REQUIRE_BANNER },
};

// Each is one file, as a function for src/cli/bundle.ts to call. What is imported lazily is still run lazily.
const command = {
  entryPoints: { program: "src/cli/program.ts" },
  format: "cjs",
  outExtension: { ".js": ".cjs" },
  minifySyntax: true,
  // Every command reads the whole file, and a bot keeps it in memory. Names stay, for stack traces.
  minifyWhitespace: true,
  lineLimit: 200,
  supported: { "dynamic-import": false },
  define: { "import.meta.url": "__url" },
  banner: {
    js: '(function (require, __filename) { "use strict"; const module = {}, __url = require("node:url").pathToFileURL(__filename).href;',
  },
  footer: { js: "return module.exports; })" },
};

// `hook` needs the platforms' settings to read the config. It never starts or checks one, which is half of the code.
const withoutBots = {
  name: "without-bots",
  setup: (plugin) =>
    plugin.onResolve({ filter: /^\.\/(start|check)\.js$/ }, ({ importer }) =>
      /adapters.\w+.definition\.ts$/.test(importer) ? { external: true } : undefined,
    ),
};
const hook = { ...command, entryPoints: { hook: "src/cli/hook.ts" }, plugins: [withoutBots] };

// For the commands that src/cli/bin.ts lists as short.
const withoutBotCommands = {
  name: "without-bot-commands",
  setup: (plugin) =>
    plugin.onResolve({ filter: /^\./ }, ({ importer, kind }) =>
      kind === "dynamic-import" && /commands.bot\.ts$/.test(importer) ? { external: true } : undefined,
    ),
};
const short = {
  ...command,
  entryPoints: { short: "src/cli/program.ts" },
  plugins: [withoutBotCommands, withoutBots],
  minifyIdentifiers: true,
};

// The thread that reads documents, for the command and the library alike.
const documents = {
  entryPoints: { documents: "src/documents/worker.ts" },
  format: "esm",
  banner: { js: REQUIRE_BANNER },
};

const launcher = {
  entryPoints: { cli: "src/cli/bin.ts", bundle: "src/cli/bundle.ts" },
  format: "cjs",
  outExtension: { ".js": ".cjs" },
};

// unpdf carries PDF.js inside its own files.
const PDF_JS = "node_modules/pdfjs-dist";

rmSync(outdir, { recursive: true, force: true });
const imported = new Set();
const plugins = [importFromVendor(imported, external)];
const [ours] = await Promise.all([
  Promise.all(
    [command, short, hook, library, documents, launcher].map((part) =>
      build({ ...common, ...part, plugins: [...plugins, ...(part.plugins ?? [])] }),
    ),
  ),
  buildConsole(outdir),
]);
const bundles = [...ours, await buildVendor(imported, common)];
writeFileSync(join(outdir, "licenses.txt"), licencesOf(bundles, root, [PDF_JS]));
// PDF.js needs these for Chinese, Japanese and Korean. They come with their licence, and the rest of that package is 40 MB.
cpSync(join(root, PDF_JS, "cmaps"), join(outdir, "cmaps"), { recursive: true });
chmodSync(join(outdir, "cli.cjs"), 0o755);

// esbuild escapes everything but regular expressions and comments.
const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
for (const file of ["program", "short", "hook"].map((name) => join(outdir, `${name}.cjs`))) {
  writeFileSync(file, readFileSync(file, "utf8").replace(/[\u0080-\uffff]/g, escaped));
}
execFileSync(process.execPath, [join(root, "scripts/compile-command.cjs"), outdir], {
  env: { NODE_PATH: process.env.NODE_PATH },
  stdio: ["ignore", "ignore", "inherit"],
});
