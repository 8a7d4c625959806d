import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { until } from "../support/chat-driver.js";
import { builtFolder } from "../support/command.js";
import { startDiscordServer } from "../support/discord-server.js";
import { cleanEnv, makeHome } from "../support/home.js";
import { startTelegramServer } from "../support/telegram-server.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
const page = readFileSync(join(root, "docs/embedding.md"), "utf8");
const fenced = (language) => [...page.matchAll(new RegExp(`^\`\`\`${language} ?(.*)\n([^]*?)^\`\`\``, "gm"))];
const examples = Object.fromEntries(fenced("js").map(([, name, code]) => [name, code]));
/** What an example's comments say that it prints. */
const promised = (name) => [...examples[name].matchAll(/console\.log.*; \/\/ (.*)/g)].map(([, line]) => line);

/** Runs an example in a project that has the built package installed. `rewrite` points it at a loopback server. */
function runExample(name, { config = {}, token = "", rewrite = ["import", "import"] } = {}) {
  expect(examples[name]).toContain(rewrite[0]);
  const home = makeHome({
    ...Object.fromEntries(fenced("yaml").map(([, , text], index) => [`workflows/${index}.yaml`, text])),
    "cuegate.yaml": config,
    [name]: examples[name].replace(...rewrite),
    "node_modules/cuegate/package.json": readFileSync(join(root, "package.json")),
  });
  symlinkSync(builtFolder, join(home, "node_modules/cuegate/dist"));
  for (const sdk of ["grammy", "discord.js"])
    symlinkSync(join(root, "node_modules", sdk), join(home, "node_modules", sdk));
  const env = cleanEnv(home, { BOT_TOKEN: token });
  const child = execa(process.execPath, [name], { cwd: home, env, extendEnv: false, reject: false });
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await child;
  });
  return child;
}

/** Runs a host bot, and takes the page's workflow through its gate. Then `ping` tries the host's own command. */
async function tryHost(name, server, rewrite, ping) {
  onTestFinished(server.close);
  const ann = server.person("Ann");
  const config = { [server.platform]: { allow: [ann.id] } };
  const host = runExample(name, { config, token: server.token, rewrite });
  const sees = (words) => until(() => server.messages(ann.address).findLast(({ text }) => text.includes(words)), words);
  await server.ready();
  await ping(ann);
  await sees("pong");
  await server.say(ann, ann.address, "/wf run weekly-report team=core");
  await server.press(ann, await sees("Open until"), "Approve");
  await sees("Approved by Ann");
  host.kill("SIGTERM");
  expect(await host).toMatchObject({ exitCode: 0, stderr: "" });
  expect(server.messages(ann.address).filter(({ text }) => /pong|starts nothing/.test(text))).toHaveLength(1);
  expect(server.violations).toEqual([]);
}

test("every example on the embedding page is run here", () => {
  expect(Object.keys(examples)).toEqual(["run.mjs", "telegram.mjs", "discord.mjs", "extend.mjs", "platform.mjs"]);
});

test.each(["run.mjs", "extend.mjs"])("%s prints what its comments say, and exits", async (name) => {
  expect(await runExample(name)).toMatchObject({ exitCode: 0, stderr: "", stdout: promised(name).join("\n") });
});

test("platform.mjs takes a run through its gate", async () => {
  const child = runExample("platform.mjs");
  let printed = "";
  child.stdout.on("data", (chunk) => (printed += chunk));
  await expect.poll(() => printed).toContain(promised("platform.mjs")[0]);
  await expect.poll(() => printed).toMatch(/A good week for core\W+weekly-report-0001\W+done/);
});

test("telegram.mjs shares a grammY bot with its host", async () => {
  const server = await startTelegramServer();
  const rewrite = ["process.env.BOT_TOKEN", `$&, { client: { apiRoot: "${server.apiRoot}" } }`];
  await tryHost("telegram.mjs", server, rewrite, (ann) => server.say(ann, ann.address, "/ping"));
});

test("discord.mjs shares a client with its host, whose bulk overwrite is made good", async () => {
  const server = await startDiscordServer();
  const rewrite = ["new Client({", `$& rest: { api: "${server.apiRoot}" },`];
  await tryHost("discord.mjs", server, rewrite, async (ann) => {
    await server.say(ann, ann.address, "a word for the host");
    await server.invoke(ann, ann.address, "ping");
  });
  expect(server.commands().map(({ name }) => name)).toEqual(expect.arrayContaining(["ping", "wf", "weekly-report"]));
});
