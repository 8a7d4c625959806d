// Installs what the system suite needs, then runs it with only loopback and a cleared environment.
// Usage: npm run test:system [-- NAME...], where a name is part of a test file's name.
import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { toolCache } from "../test/support/isolated.ts";

const names = process.argv.slice(2);
const isRoot = process.getuid() === 0;

await installDebianPackages();
const installers = readdirSync("test/system").filter(
  (file) => file.endsWith(".install.ts") && (names.length === 0 || names.some((name) => file.includes(name))),
);
await Promise.all(installers.map(async (file) => (await import(`../test/system/${file}`)).default()));

const home = mkdtempSync(join(tmpdir(), "cuegate-system-"));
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
  "system",
  "--maxWorkers=2",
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

async function installDebianPackages() {
  const has = (program) =>
    `${process.env.PATH}:/usr/sbin`.split(":").some((folder) => existsSync(join(folder, program)));
  const servers = existsSync("/usr/lib/postgresql") ? readdirSync("/usr/lib/postgresql") : [];
  const missing = Object.entries({
    bubblewrap: has("bwrap"),
    chromium: has("chromium"),
    curl: has("curl"),
    git: has("git"),
    make: has("make"),
    pgbouncer: has("pgbouncer"),
    procps: has("ps"),
    iproute2: has("ip"),
    postgresql: servers.some((version) => existsSync(`/usr/lib/postgresql/${version}/bin/initdb`)),
  }).flatMap(([name, isThere]) => (isThere ? [] : [name]));
  if (missing.length === 0) return;
  if (!isRoot) {
    console.error(`The system suite needs more programs: sudo apt-get install ${missing.join(" ")}`);
    process.exit(1);
  }
  const apt = execa({ env: { DEBIAN_FRONTEND: "noninteractive" }, stderr: "inherit" });
  await apt`apt-get update`;
  await apt`apt-get install -y --no-install-recommends ${missing}`;
}
