import { expect, onTestFinished, test } from "vitest";
import { until } from "../support/chat-driver.js";
import { startDiscordServer } from "../support/discord-server.js";
import { examples, runExample, toLoopback } from "../support/embedding-examples.js";
import { startTelegramServer } from "../support/telegram-server.js";

/** What an example's comments say that it prints. */
const promised = (name) => [...examples[name].matchAll(/console\.log.*; \/\/ (.*)/g)].map(([, line]) => line);

/** Runs a host bot, and takes the page's workflow through its gate. Then `ping` tries the host's own command. */
async function tryHost(name, server, ping) {
  onTestFinished(server.close);
  const ann = server.person("Ann");
  const config = { [server.platform]: { allow: [ann.id] } };
  const host = runExample(name, { config, token: server.token, rewrite: toLoopback(server) });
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
  await tryHost("telegram.mjs", server, (ann) => server.say(ann, ann.address, "/ping"));
});

test("discord.mjs shares a client with its host, whose bulk overwrite is made good", async () => {
  const server = await startDiscordServer();
  await tryHost("discord.mjs", server, async (ann) => {
    await server.say(ann, ann.address, "a word for the host");
    await server.invoke(ann, ann.address, "ping");
  });
  expect(server.commands().map(({ name }) => name)).toEqual(expect.arrayContaining(["ping", "wf", "weekly-report"]));
  expect(server.commands()).not.toContainEqual(expect.objectContaining({ name: "report" }));
});
