import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { parse } from "yaml";
import { cached, installTools, node24, pathWith } from "../support/isolated.js";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));

const VERSION = "2026.9.6";
/** The channels that the host installs by itself, once its config allows them. */
const CHANNEL_PACKAGES = { discord: `@openclaw/discord@${VERSION}`, slack: `@openclaw/slack@${VERSION}` };

export default async function installOpenClaw() {
  const node = await node24();
  const host = join(await installTools("openclaw", { openclaw: VERSION }, { node }), "node_modules/openclaw");
  const npmrc = readFileSync(join(await fillCache(node, host), "npmrc"), "utf8");
  return { node, command: join(host, "openclaw.mjs"), npmrc };
}

/** Packs a copy of the package, with `build` as its dist, and gives the tarball's path. */
export async function pack(folder, build) {
  const stage = join(folder, "package");
  mkdirSync(stage, { recursive: true });
  for (const entry of ["package.json", ...manifest.files]) {
    const source = entry === "dist" ? build : entry;
    if (source && existsSync(source)) cpSync(source, join(stage, entry), { recursive: true });
  }
  // npm runs `prepare` even when told to ignore scripts.
  writeFileSync(join(stage, "package.json"), JSON.stringify({ ...manifest, scripts: {} }));
  const { stdout } = await execa("npm", ["pack", "--ignore-scripts", "--json", "--pack-destination", folder], {
    cwd: stage,
  });
  return join(folder, JSON.parse(stdout)[0].filename);
}

/** The host installs our dependencies with no network, so they are fetched first, on the Node that it runs on. */
function fillCache(node, host) {
  // The host forces its own versions of some packages on a plugin. npm does not take those written as a path.
  const forced = Object.entries(parse(readFileSync(join(host, "pnpm-workspace.yaml"), "utf8")).overrides);
  const overrides = Object.fromEntries(forced.filter(([name]) => !name.includes(">")));
  const { dependencies, optionalDependencies, peerDependencies } = manifest;
  return cached(
    "openclaw-npm",
    [dependencies, optionalDependencies, peerDependencies, overrides, CHANNEL_PACKAGES],
    async (cwd) => {
      const npm = execa({ cwd, env: { PATH: pathWith(node) } });
      const cache = join(cwd, "cache");
      writeFileSync(join(cwd, "package.json"), JSON.stringify({ overrides }));
      await npm`npm install ${await pack(cwd)} --ignore-scripts --no-audit --no-fund --cache ${cache}`;
      for (const channel of Object.values(CHANNEL_PACKAGES)) {
        await npm`npm view ${channel} version --cache ${cache}`;
        await npm`npm install ${channel} --legacy-peer-deps --ignore-scripts --no-audit --no-fund --cache ${cache}`;
      }
      rmSync(join(cwd, "node_modules"), { recursive: true });
      const { stdout: registry } = await npm`npm config get registry`;
      writeFileSync(join(cwd, "npmrc"), `cache=${cache}\nregistry=${registry}\noffline=true\n`);
    },
  );
}
