import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { cleanEnv, makeHome, writeFiles } from "../support/home.js";
import { node24, pathWith } from "../support/isolated.js";
import { installs } from "./package.install.js";

const tool = (name, args, cwd) => execa(resolve("node_modules/.bin", name), args, { cwd, reject: false, all: true });

describe.each([
  ["packed", process.execPath],
  ["git", await node24()],
])("the %s install", (name, node) => {
  const cwd = join(installs, name);
  const run = (home, file, ...args) =>
    execa(file, args, {
      cwd,
      env: cleanEnv(home, { PATH: pathWith(node) }),
      extendEnv: false,
      reject: false,
      stdin: "ignore",
    });
  const cuegate = (home, ...args) => run(home, join(cwd, "node_modules/.bin/cuegate"), ...args);

  test("reaches a gate and finishes, with its shipped workflows and personas", async () => {
    const home = makeHome();
    expect((await cuegate(home, "run", "checkup")).exitCode).toBe(3);
    expect((await cuegate(home, "approve", "checkup-0001")).exitCode).toBe(0);
    expect((await cuegate(home, "run", "research", "-i", "topic=bees", "--dry-run")).stdout).toContain(
      "You are a researcher",
    );
    expect((await cuegate(home, "validate")).exitCode).toBe(0);
  });

  test("reads a PDF in a standard Chinese font", async () => {
    const path = resolve("test/documents/fixtures/lease.pdf");
    const step = {
      id: "a",
      kind: "capability",
      call: "ingest_to_collection",
      with: { collection: "c", path: "{{input.doc}}" },
    };
    const home = makeHome({
      "workflows/file.yaml": { name: "file", inputs: [{ name: "doc", type: "file" }], steps: [step] },
    });
    await cuegate(home, "run", "file", "-i", `doc=${path}`);
    expect((await cuegate(home, "kb", "search", "rent")).stdout).toContain("租金五月到期");
  });

  test("serves its console", async () => {
    const bot = cuegate(makeHome({ "cuegate.yaml": { http: { port: 0 } } }), "start");
    let output = "";
    onTestFinished(() => void bot.kill("SIGKILL"));
    bot.stdout.on("data", (chunk) => (output += chunk));
    await expect.poll(() => output).toContain("http://");
    const { origin } = new URL(output.match(/http:\/\/\S+/)[0]);
    const [, script] = (await (await fetch(origin)).text()).match(/<script[^>]* src="([^"]+)"/);
    expect((await fetch(new URL(script, origin))).headers.get("content-type")).toContain("javascript");
  });

  test("has its three exports", async () => {
    const program = `import { createCuegate } from "cuegate"; import { telegram } from "cuegate/telegram"; import { discord } from "cuegate/discord";
      const app = await createCuegate(); console.log((await app.run("checkup")).status, typeof telegram(app), typeof discord); await app.close();`;
    expect((await run(makeHome(), node, "--input-type=module", "-e", program)).stdout).toMatch(
      /^waiting (function|object) function$/,
    );
  });

  test("names the packages that PostgreSQL needs, and comes without them", async () => {
    const { exitCode, stderr } = await cuegate(
      makeHome({ "cuegate.yaml": { database: "postgres://127.0.0.1/x" } }),
      "worker",
    );
    expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/^.*npm install pg@8 graphile-worker.*$/)]);
  });
});

test("the tarball passes publint and attw, and its types hold in a strict program", async () => {
  const tarball = join(
    installs,
    readdirSync(installs).find((name) => name.endsWith(".tgz")),
  );
  const cwd = join(installs, "packed");
  writeFiles(cwd, {
    "use.ts": `import { createCuegate, type Capability } from "cuegate"; import { telegram } from "cuegate/telegram"; import { Bot } from "grammy";
      const ticket: Capability = ({ title }) => ({ title: title ?? "" });
      const app = await createCuegate({ capabilities: { ticket } });
      new Bot("").use(telegram(app));
      // @ts-expect-error A run has no such field.
      (await app.run("x")).colour;`,
    "tsconfig.json": {
      compilerOptions: {
        strict: true,
        module: "nodenext",
        target: "es2022",
        noEmit: true,
        skipLibCheck: true,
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
