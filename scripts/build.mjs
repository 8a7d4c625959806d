// Bundles the package. Usage: node scripts/build.mjs [FOLDER]
import { chmodSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const outdir = join(root, process.argv[2] ?? "dist");
const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

const entryPoints = Object.fromEntries(
  Object.entries({
    cli: "src/cli/main.ts",
    index: "src/index.ts",
    telegram: "adapters/telegram/index.ts",
    discord: "adapters/discord/index.ts",
    openclaw: "adapters/openclaw/index.ts",
  }).filter(([, file]) => existsSync(join(root, file))),
);

// Loading these file by file would take most of a short command's time. The rest stay in node_modules.
const bundled = new Set(["commander", "execa", "fastest-levenshtein", "ms", "p-limit", "yaml", "zod"]);
const dependencies = Object.keys({
  ...manifest.dependencies,
  ...manifest.optionalDependencies,
  ...manifest.peerDependencies,
});

rmSync(outdir, { recursive: true, force: true });
await build({
  absWorkingDir: root,
  entryPoints,
  outdir,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  external: dependencies.filter((name) => !bundled.has(name)),
  // Bundled CommonJS packages call require for Node's own modules.
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
  logLevel: "warning",
  plugins: [
    {
      name: "pending",
      setup(plugin) {
        plugin.onResolve({ filter: /^\..*\.js$/ }, ({ path, resolveDir }) =>
          !resolveDir.includes("node_modules") && !existsSync(join(resolveDir, path.replace(/js$/, "ts"))) ? { path, namespace: "pending" } : undefined,
        );
        plugin.onLoad({ filter: /./, namespace: "pending" }, () => ({ contents: "module.exports = {};" }));
      },
    },
  ],
});
chmodSync(join(outdir, "cli.js"), 0o755);
if (existsSync(join(root, "scripts/build-console.mjs"))) await (await import("./build-console.mjs")).buildConsole(outdir);
