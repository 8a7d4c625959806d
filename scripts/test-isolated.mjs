// Installs what a suite needs, then runs it with only loopback and a cleared environment.
// Usage: npm run test:system [-- NAME...] or npm run test:models [-- NAME...], where a name is part of a file's name.
import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { toolCache } from "../test/support/isolated.ts";

/** For each suite, how many files run at once, and the Debian packages that it needs, each with a program of its own. */
const SUITES = {
  system: {
    workers: 2,
    packages: {
      chromium: "chromium",
      "firefox-esr": "firefox-esr",
      openssl: "openssl",
      make: "make",
      pgbouncer: "pgbouncer",
      postgresql: "initdb",
      tmux: "tmux",
    },
  },
  // A model takes a whole core.
  models: { workers: 1, packages: { "espeak-ng": "espeak-ng", ffmpeg: "ffmpeg" } },
};
const COMMON_PACKAGES = { bubblewrap: "bwrap", curl: "curl", git: "git", procps: "ps", iproute2: "ip" };

const [suite, ...names] = process.argv.slice(2);
const { workers, packages } = SUITES[suite];
const isRoot = process.getuid() === 0;

await installDebianPackages({ ...COMMON_PACKAGES, ...packages });
const installers = readdirSync(`test/${suite}`).filter(
  (file) => file.endsWith(".install.ts") && (names.length === 0 || names.some((name) => file.includes(name))),
);
await Promise.all(installers.map(async (file) => (await import(`../test/${suite}/${file}`)).default()));

const home = mkdtempSync(join(tmpdir(), `cuegate-${suite}-`));
const { PATH, NO_COLOR, CUEGATE_BUILD, CUEGATE_NODE24 } = process.env;
const env = { PATH: `${PATH}:/usr/sbin`, HOME: home, LANG: "C.UTF-8", NO_COLOR, CUEGATE_BUILD, CUEGATE_NODE24 };
// Someone who is not root needs capabilities to bring loopback up, and bubblewrap refuses to start with them.
const enter = isRoot ? ["--net"] : ["--net", "--user", "--map-current-user", "--keep-caps"];
const drop = isRoot ? [] : ["setpriv", "--ambient-caps=-all", "--inh-caps=-all"];
const vitest = [
  process.execPath,
  "node_modules/vitest/vitest.mjs",
  "run",
  "--project",
  suite,
  `--maxWorkers=${workers}`,
  ...names,
];
const { exitCode } = await execa(
  "unshare",
  [...enter, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...drop, ...vitest],
  {
    env: { ...env, CUEGATE_TOOLS: toolCache, CUEGATE_ISOLATED: "1" },
    extendEnv: false,
    stdio: "inherit",
    reject: false,
  },
);
rmSync(home, { recursive: true, force: true });
process.exitCode = exitCode ?? 1;

async function installDebianPackages(wanted) {
  const servers = existsSync("/usr/lib/postgresql") ? readdirSync("/usr/lib/postgresql") : [];
  const folders = [
    ...process.env.PATH.split(":"),
    "/usr/sbin",
    ...servers.map((version) => `/usr/lib/postgresql/${version}/bin`),
  ];
  const missing = Object.keys(wanted).filter(
    (name) => !folders.some((folder) => existsSync(join(folder, wanted[name]))),
  );
  if (missing.length === 0) return;
  if (!isRoot) {
    console.error(`The ${suite} suite needs more programs: sudo apt-get install ${missing.join(" ")}`);
    process.exit(1);
  }
  const apt = execa({ env: { DEBIAN_FRONTEND: "noninteractive" }, stderr: "inherit" });
  await apt`apt-get update`;
  await apt`apt-get install -y --no-install-recommends ${missing}`;
}
