// Streamed answers and live lines: the built command, against loopback servers that enforce the platforms' rate limits.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { until } from "../test/support/chat-driver.ts";
import { startDiscordServer } from "../test/support/discord-server.ts";
import { serveStreamingModel } from "../test/support/streaming-model.ts";
import { startTelegramServer } from "../test/support/telegram-server.ts";
import { envOf, median, quantile, withFolder } from "./support/measure.mjs";

const STREAMS = 50;
const GATES = 20;
const BETWEEN_STREAMS_MS = 100;
const BETWEEN_GATES_MS = 400;
const WORD_EVERY_MS = 50;
const FLOOD_SECONDS = 10;
/** The unit of a process's times in /proc. */
const TICK_MS = 10;

const FLOOD = `const start = Date.now(); let lines = 0;
setInterval(() => {
  while (lines < Date.now() - start) console.log("compiled module number " + ++lines + " of many");
  if (lines >= ${(FLOOD_SECONDS + 2) * 1000}) process.exit();
}, 1);`;
const file = (name, step) => ({ [`workflows/${name}.yaml`]: { name, concurrency: "parallel", steps: [step] } });
const FILES = {
  "workflows/talk.yaml": { name: "talk", mode: "session", description: "Talk." },
  "flood.js": FLOOD,
  ...file("gated", { id: "review", kind: "gate", title: "Go on?" }),
  ...file("flood", { id: "build", kind: "script", run: `"${process.execPath}" "$HOME/flood.js" >&2` }),
};

export default async function activity(cuegate) {
  return [
    ...(await withBot(cuegate, startTelegramServer, (stage) => streaming("Telegram", stage))),
    ...(await withBot(cuegate, startDiscordServer, (stage) => streaming("Discord", stage))),
    ...(await withBot(cuegate, startTelegramServer, flood)),
  ];
}

async function withBot(cuegate, startServer, measure) {
  const server = await startServer({ floodLimits: true });
  const people = Array.from({ length: STREAMS + 2 * GATES }, (_, number) => server.person(`Person ${number}`));
  const talk = { firstWordsAt: [], isOver: false };
  const model = await serveStreamingModel(async ({ prompt, write }) => {
    talk.firstWordsAt[Number(/question (\d+)/.exec(prompt)[1])] = Date.now();
    do {
      write("word ");
      await sleep(WORD_EVERY_MS);
    } while (!talk.isOver);
    write("The end.");
  });
  const config = { ...server.config(people), http: false, maxAgents: STREAMS, agents: { default: model.agent } };
  return withFolder({ "cuegate.yaml": config, ...FILES }, async (home) => {
    const options = { env: envOf(home), extendEnv: false, reject: false };
    const bot = execa(process.execPath, [cuegate, "start"], { ...options, stdio: "ignore" });
    const command = (...words) => execa(process.execPath, [cuegate, ...words], options);
    try {
      await server.ready();
      return await measure({ server, people, talk, pid: bot.pid, command });
    } finally {
      bot.kill("SIGKILL");
      await bot;
      model.stop();
      await server.close();
    }
  });
}

async function streaming(platform, { server, people, talk }) {
  const talkers = people.slice(0, STREAMS);
  await inTurn(talkers, BETWEEN_STREAMS_MS, (person) => server.say(person, person.address, "/wf bind talk"));
  const quiet = await gates(server, people.slice(STREAMS, STREAMS + GATES));
  await inTurn(talkers, BETWEEN_STREAMS_MS, (person, number) =>
    server.say(person, person.address, `question ${number}`),
  );
  const shows = (text) => talkers.every(({ address }) => server.messages(address).at(-1)?.text.includes(text));
  await until(() => shows("word"), "everyone's first words");
  const busy = await gates(server, people.slice(STREAMS + GATES));
  talk.isOver = true;
  await until(() => shows("The end."), "everyone's whole answer");

  const firstWords = talkers.map(({ address }, number) => {
    const from = talk.firstWordsAt[number];
    return server.writes.find(({ conversation, at }) => conversation === address && at >= from).at - from;
  });
  const row = (name, value, target, unit = "ms") => ({ name: `${platform}: ${name}`, value, unit, target });
  const load = `with ${STREAMS} answers streaming`;
  return [
    row("model's first words to the chat, median", median(firstWords), 300),
    row(`model's first words to the chat, slowest of ${STREAMS}`, Math.max(...firstWords)),
    row("command to gate card, quiet, median", median(quiet.cards)),
    row(`command to gate card ${load}, median`, median(busy.cards)),
    row(`command to gate card ${load}, p95`, quantile(busy.cards, 0.94)),
    row("acknowledgement, quiet, median", median(quiet.acknowledgements)),
    row(`acknowledgement ${load}, median`, median(busy.acknowledgements), 100),
    row(`rate limits broken ${load}`, server.violations.length, 0, "calls"),
  ];
}

/** Each person starts a run with a gate. Gives the times to its card, and to the bot's first response. */
async function gates(server, people) {
  const from = server.acknowledgements.length;
  const waits = [];
  await inTurn(people, BETWEEN_GATES_MS, async (person) => {
    const start = Date.now();
    await server.say(person, person.address, "/wf run gated");
    const place = () =>
      server
        .messages(person.address)
        .findIndex(({ buttons }) => buttons.some(({ label }) => label.includes("Approve"))) + 1;
    const sends = () => server.writes.filter((one) => one.conversation === person.address && one.kind === "send");
    waits.push(until(place, "a gate's card").then((number) => sends()[number - 1].at - start));
  });
  return { cards: await Promise.all(waits), acknowledgements: server.acknowledgements.slice(from) };
}

async function flood({ server, people: [person], pid, command }) {
  await server.say(person, person.address, "/wf run flood");
  await until(() => server.messages(person.address).some(({ text }) => text.includes("compiled")), "the live line");
  const [before, start] = [cpuMs(pid), performance.now()];
  await sleep(FLOOD_SECONDS * 1000 - 1000);
  const share = (cpuMs(pid) - before) / (performance.now() - start);
  const log = (await command("logs", "flood-0001", "-f", "--json")).stdout.split("\n").map((line) => JSON.parse(line));
  const output = log.filter(({ type }) => type === "output");
  const lines =
    output
      .map(({ text }) => text)
      .join("")
      .split("\n").length - 1;
  const commits = new Set(output.map(({ seq }) => seq)).size;
  return [
    {
      name: "A script prints 1,000 lines a second: the bot's share of a core",
      value: share * 100,
      unit: "%",
      target: 10,
    },
    { name: "The same: lines in each commit of the log", value: lines / commits, unit: "lines" },
    { name: "The same: rate limits broken", value: server.violations.length, unit: "calls", target: 0 },
  ];
}

function cpuMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) * TICK_MS;
}

async function inTurn(people, gapMs, act) {
  for (const [number, person] of people.entries()) {
    await act(person, number);
    await sleep(gapMs);
  }
}
