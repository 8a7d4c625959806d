import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { counted, gate } from "../chat/stage.js";
import { workflow } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { cuegate, cuegateJson } from "../support/command.js";
import { startDiscordServer } from "../support/discord-server.js";
import { makeHome } from "../support/home.js";
import { startModel } from "../support/model.js";
import { startTelegramServer } from "../support/telegram-server.js";

test("from pairing to the result in a thread, with a SIGKILL while the modal is open", async () => {
  const discord = await startDiscordServer();
  onTestFinished(discord.close);
  discord.settings.messageContent = false;
  const model = await startModel(({ prompt }) => (prompt.includes("shorter") ? "Short draft" : "A long draft"));
  const steps = [
    counted("facts"),
    { id: "draft", kind: "agent", prompt: "Write about {{input.topic}}" },
    gate("review", { summary: "{{steps.draft.result}}", reviseTo: "draft" }),
    counted("publish"),
  ];
  const home = makeHome({
    "cuegate.yaml": { http: false, agents: { default: model.agent }, discord: { apiRoot: discord.apiRoot } },
    ...workflow("blog-post", steps, { inputs: [{ name: "topic", required: true }] }),
  });
  const start = () => cuegate(home, ["start"], { env: { DISCORD_BOT_TOKEN: discord.token } });
  const ann = discord.person("Ann");
  const thread = discord.thread();
  const sees = (words) => until(() => discord.messages(thread).find(({ text }) => text.includes(words)), words);
  const hears = (words) => until(() => discord.notices(ann).join().includes(words), words);

  const first = start();
  const [, code] = await until(() => /\/wf pair (\S+)/.exec(first.output()), "a pairing code");
  await discord.ready();
  await discord.invoke(ann, thread, "wf pair", { code });
  await hears("Paired");
  await discord.invoke(ann, thread, "blog-post", { topic: "tides" });
  const oldCard = await sees("A long draft");
  await discord.press(ann, oldCard, "Revise");
  await discord.form(ann);
  first.kill("SIGKILL");
  await first;

  const second = start();
  await discord.ready();
  await discord.submit(ann, ["shorter"]);
  const newCard = await sees("Short draft");
  await discord.press(ann, oldCard, "Approve");
  await hears("already sent back");
  await discord.press(ann, newCard, "Approve");
  await sees("publish 1");
  expect(await sees("Approved by Ann")).toMatchObject({ id: newCard.id, buttons: [] });
  second.kill("SIGTERM");
  expect((await second).exitCode).toBe(0);

  const runs = await cuegateJson(home, ["runs"]);
  expect(runs).toMatchObject([{ id: "blog-post-0001", status: "done" }]);
  expect([readFileSync(join(home, "facts.count")).length, model.requests.length]).toEqual([1, 2]);
  expect(discord.messages(thread).filter(({ text }) => text.startsWith("**Ship it?"))).toHaveLength(2);
  const stored = readdirSync(home).flatMap((name) =>
    name.includes(".db") ? readFileSync(join(home, name), "latin1") : [],
  );
  expect([first.output(), second.output(), ...stored].join().includes(discord.token)).toBe(false);
  expect(discord.violations).toEqual([]);
});

test.each([
  ["discord", startDiscordServer],
  ["grammy", startTelegramServer],
])("a bot that needs only %s never loads another platform's SDK", async (sdk, startServer) => {
  const server = await startServer();
  onTestFinished(server.close);
  const home = makeHome({
    "cuegate.yaml": { http: false, ...server.config([]) },
    "report.cjs": `process.on("exit", () => {
      const session = new (require("node:inspector").Session)();
      session.connect();
      session.on("Debugger.scriptParsed", ({ params }) => params.url.includes("/vendor/") && console.log(params.url));
      session.post("Debugger.enable");
    });`,
  });
  const bot = cuegate(home, ["start"], { env: { NODE_OPTIONS: "--require ./report.cjs" } });
  await server.ready();
  bot.kill("SIGTERM");
  expect(new Set((await bot).stdout.match(/(?<=vendor\/)(discord|grammy|slack)/g))).toEqual(new Set([sdk]));
});
