import { mkdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { workflow } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { startDiscordServer } from "../support/discord-server.js";
import { examples, hostProject, runExample, runProgram, toLoopback } from "../support/embedding-examples.js";
import { startTelegramServer } from "../support/telegram-server.js";
import installHosts from "./embedding.install.js";

const hosts = await installHosts();
const SERVERS = { telegram: startTelegramServer, discord: startDiscordServer };
const files = workflow(
  "post",
  [
    { id: "draft", kind: "script", run: 'cat "$WF_INPUT_NOTES" > draft.csv' },
    { id: "review", kind: "gate", title: "Publish it?", summaryFrom: "draft.csv", reviseTo: "draft" },
  ],
  { inputs: [{ name: "notes", type: "file", required: true }] },
);
const note = workflow("note", [
  { id: "draft", kind: "script", run: "echo Draft" },
  { id: "review", kind: "gate", title: "Send it?", reviseTo: "draft" },
]);
const NOTES = { name: "notes.csv", bytes: Buffer.from("bees,12\n".repeat(1000)) };

async function openHost(platform, start) {
  const server = await SERVERS[platform]();
  onTestFinished(server.close);
  const ann = server.person("Ann");
  const config = { [platform]: { allow: [ann.id] }, admins: [ann.address] };
  const host = await start(server, config);
  const sees = (words) => until(() => server.messages(ann.address).findLast(({ text }) => text.includes(words)), words);
  await server.ready();
  return { server, ann, sees, ...host };
}

const example = (platform, libraries) => (server, config) => ({
  child: runExample(`${platform}.mjs`, {
    config,
    token: server.token,
    rewrite: toLoopback(server),
    files: { ...files, ...note },
    libraries,
  }),
});

async function sendsFilesBothWays({ server, ann, sees }) {
  await server.say(ann, ann.address, "/wf run post", [NOTES]);
  const card = await sees("✋");
  const [sent] = server.messages(ann.address).flatMap((message) => message.files);
  expect([sent.name, Buffer.from(sent.bytes)]).toEqual(["draft.csv", NOTES.bytes]);
  return card;
}

describe.each(["telegram", "discord"])("a %s host with its own copy of the library", (platform) => {
  test.each(["oldest", "newest"])("at the %s version gets files, gates and forms", async (age) => {
    const host = await openHost(platform, example(platform, hosts[age]));
    const { server, ann, sees, child } = host;
    await server.press(ann, await sendsFilesBothWays(host), "Revise");
    await server.answer(ann, ann.address, "More");
    await server.press(ann, await sees("round 2"), "Approve");
    await sees("Approved by Ann");
    child.kill("SIGTERM");
    expect(await child).toMatchObject({ exitCode: 0, stderr: "" });
    expect(server.violations).toEqual([]);
  });

  test("that is too old is named with the fix, in the log and to the admins, and still gets its gates", async () => {
    const { server, ann, sees, child } = await openHost(platform, example(platform, hosts.tooOld));
    expect((await sees("too old")).text).toContain("npm install");
    await server.say(ann, ann.address, "/wf run note");
    await server.press(ann, await sees("✋"), "Revise");
    await sees("What should change");
    child.kill("SIGKILL");
    expect((await child).stderr).toMatch(/is older than .*npm install/);
  });
});

test("a host that has bundled its grammY gets files too", async () => {
  const host = await openHost("telegram", async (server, config) => {
    const source = examples["telegram.mjs"].replace(...toLoopback(server));
    const home = hostProject({ ...files, "cuegate.yaml": config, "bot.mjs": source }, { libraries: hosts.oldest });
    const banner = { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' };
    const options = { bundle: true, platform: "node", format: "esm", external: ["cuegate"], banner } as const;
    await build({ ...options, entryPoints: [join(home, "bot.mjs")], outfile: join(home, "bundle.mjs") });
    return { child: runProgram(home, "bundle.mjs", server.token) };
  });
  await sendsFilesBothWays(host);
});

describe("the manual's bots as TypeScript", () => {
  // Inside the project, so that the package's own imports resolve to its own copies of the libraries.
  const dist = resolve("node_modules/.cache/embedding-types");
  const tsc = (...args) => execa(resolve("node_modules/.bin/tsc"), args, { reject: false });
  beforeAll(async () => {
    mkdirSync(dist, { recursive: true });
    expect((await tsc("-p", "tsconfig.types.json", "--outDir", join(dist, "types"))).stdout).toBe("");
  });
  afterAll(() => rmSync(dist, { recursive: true, force: true }));

  test.each(["oldest", "newest"])("compile against the %s libraries", async (age) => {
    // What a strict program adds to any such JavaScript.
    const typed = (name) => examples[name].replace(/process\.env\.BOT_TOKEN|client\.application/g, "$&!");
    const compilerOptions = { strict: true, module: "nodenext", target: "es2022", noEmit: true, skipLibCheck: true };
    const project = {
      "telegram.mts": typed("telegram.mjs"),
      "discord.mts": typed("discord.mjs"),
      "tsconfig.json": {
        compilerOptions: { ...compilerOptions, types: ["node"], typeRoots: [resolve("node_modules/@types")] },
        files: ["telegram.mts", "discord.mts"],
      },
    };
    expect(await tsc("-p", hostProject(project, { libraries: hosts[age], dist }))).toMatchObject({
      stdout: "",
      exitCode: 0,
    });
  });
});
