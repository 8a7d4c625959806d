import { chownSync, readFileSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { makeHome, writeFiles } from "../support/home.js";
import { installs, NO_BINARY, POSTGRES_PACKAGES, runtimes, tarball } from "./package.install.js";
import { inInstall } from "./package-commands.js";

const all = await runtimes();
const [thisNode] = all;
const NEEDS_POSTGRES = { "cuegate.yaml": { database: "postgres://127.0.0.1/x" } };

describe.each(all)("on $name", (runtime) => {
  test("a clone's `npm start` opens a chat in which the checkup reaches its gate", async () => {
    const { run } = inInstall(`clone-${runtime.name}`, runtime);
    const home = makeHome({ "cuegate.yaml": { http: { port: 0 } } });
    const chat = run(home, "npm", ["start"], { input: undefined });
    chat.stdin.write("/wf run checkup\n");
    await expect.poll(chat.output, { timeout: 200_000 }).toContain("Approve");
    chat.stdin.end();
    expect((await chat).exitCode).toBe(0);
  });

  test.each(["tarball", "git"])("a %s install reaches a gate and finishes, with what it ships", async (way) => {
    const { cuegate } = inInstall(`${way}-${runtime.name}`, runtime);
    const home = makeHome();
    expect(await cuegate(home, ["run", "checkup"])).toMatchObject({ exitCode: 3 });
    expect(await cuegate(home, ["approve", "checkup-0001"])).toMatchObject({ exitCode: 0 });
    const rehearsal = await cuegate(home, ["run", "research", "-i", "topic=bees", "--dry-run"]);
    expect(rehearsal.stdout).toContain("You are a researcher");
    expect(await cuegate(home, ["validate"])).toMatchObject({ exitCode: 0, stderr: "" });
  });

  test("an install takes at most 100 MB", async () => {
    const { stdout } = await execa("du", ["-sk", join(installs, `git-${runtime.name}/node_modules`)]);
    expect(Number.parseInt(stdout, 10) * 1024).toBeLessThan(100e6);
  });

  test("an install comes without PostgreSQL's packages, and says where to add them", async () => {
    const { cwd, cuegate } = inInstall(`git-${runtime.name}`, runtime);
    expect(await cuegate(makeHome(NEEDS_POSTGRES), ["worker"])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(`\`npm install ${POSTGRES_PACKAGES.join(" ")}\` in ${realpathSync(cwd)}.`),
    });
  });
});

describe("with no compiler and no download", () => {
  const isNode20 = process.version.startsWith("v20.");

  test("an install works, or on Node 20 its first command says what to install", async () => {
    expect(await inInstall("no-binary", thisNode).cuegate(makeHome(), ["runs"])).toMatchObject(
      isNode20 ? { failed: true, stderr: expect.stringMatching(/C\+\+ compiler.*Node 22/) } : { exitCode: 0 },
    );
  });

  test("a clone names the missing tool before it tries to compile", async () => {
    const { run } = inInstall("clone-this-node", thisNode);
    const { exitCode, stderr } = await run(makeHome(), "node", ["scripts/sqlite-for-node-20.mjs"], { env: NO_BINARY });
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining("Missing here: no-compiler.")]);
  });
});

describe("a global install", () => {
  const { run } = inInstall("global", { PATH: `${join(installs, "global/bin")}:${thisNode.PATH}` });

  test("says to add PostgreSQL's packages globally", async () => {
    expect((await run(makeHome(NEEDS_POSTGRES), "cuegate", ["worker"])).stderr).toContain("@0.17 --global`.");
  });

  test("runs the systemd unit's command as a user who can write only the home, and stops cleanly", async () => {
    const unit = readFileSync(join(installs, "global/lib/node_modules/cuegate/deploy/cuegate.service"), "utf8");
    const [file, ...args] = unit.match(/^ExecStart=(.*)$/m)[1].split(" ");
    const home = makeHome({ "cuegate.yaml": { http: { port: 0 } } });
    const nobody = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
    if (nobody.uid) for (const path of [home, join(home, "cuegate.yaml")]) chownSync(path, nobody.uid, nobody.gid);
    const service = run(home, file, args, { ...nobody, cwd: "/" });
    await expect.poll(service.output).toContain("http://");
    expect(await run(home, "cuegate", ["run", "checkup"], { ...nobody, cwd: "/" })).toMatchObject({ exitCode: 3 });
    service.kill("SIGTERM");
    expect(await service).toMatchObject({ exitCode: 0 });
  });
});

test("the licence file has each package that is in the build", () => {
  const dist = join(installs, "git-this-node/node_modules/cuegate/dist");
  const names = (file) => readFileSync(join(dist, file), "utf8").match(/(?<=^== )\S+/gm);
  const indirect = ["@ai-sdk/provider", "@discordjs/rest", "axios", "pdfjs-dist"];
  expect(names("licenses.txt")).toEqual(expect.arrayContaining(["yaml", "grammy", "unpdf", "jsonata", ...indirect]));
  expect(names("console/licenses.txt")).toEqual(expect.arrayContaining(["preact", "@codemirror/view"]));
  expect(readFileSync(join(dist, "cmaps/LICENSE"), "utf8")).toContain("Adobe");
});

test("the tarball passes publint and attw, and its types hold in a strict program that checks them too", async () => {
  const tool = (name, args, cwd) => execa(resolve("node_modules/.bin", name), args, { cwd, reject: false, all: true });
  const cwd = join(installs, "tarball-this-node");
  writeFiles(cwd, {
    "use.ts": `import { createCuegate, type Capability } from "cuegate";
      export { telegram } from "cuegate/telegram";
      export { discord } from "cuegate/discord";
      const ticket: Capability = ({ title }) => ({ title: title ?? "" });
      const app = await createCuegate({ capabilities: { ticket } });
      // @ts-expect-error A run has no such field.
      (await app.run("x")).colour;`,
    "tsconfig.json": {
      compilerOptions: {
        strict: true,
        module: "nodenext",
        target: "es2022",
        noEmit: true,
        skipLibCheck: false,
        types: ["node"],
      },
      files: ["use.ts"],
    },
  });
  const checks = [
    tool("publint", ["run", tarball, "--strict"]),
    tool("attw", [tarball, "--profile", "esm-only"]),
    tool("tsc", [], cwd),
  ];
  for (const { exitCode, all } of await Promise.all(checks)) expect(exitCode, all).toBe(0);
});
