// The built command against a loopback Bot API server that enforces Telegram's flood limits.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { until } from "../test/support/chat-driver.ts";
import { cleanEnv, writeFiles } from "../test/support/home.ts";
import { startTelegramServer } from "../test/support/telegram-server.ts";

const CONVERSATIONS = 200;
const RUNNING = 50;
const REPLIES = 60;
/** Telegram lets a bot send 30 messages a second in all, and a press costs three: a card, a result and a redraw. */
const EVENTS_PER_SECOND = 10;
const IDLE_MS = 3000;

const script = (id, run) => ({ id, kind: "script", run });
const WORKFLOWS = {
  quick: [script("say", "echo done")],
  gated: [{ id: "review", kind: "gate", title: "Go on?" }],
  // Its count keeps changing, so its card always has an edit waiting.
  busy: [{ id: "each", kind: "map", over: { range: 100 }, concurrency: 1, do: [script("work", "sleep 5")] }],
};

export default async function chat(cuegate) {
  const server = await startTelegramServer({ floodLimits: true });
  const people = Array.from({ length: CONVERSATIONS }, (_, number) => server.person(`Person ${number}`));
  const home = mkdtempSync(join(tmpdir(), "cuegate-bench-"));
  writeFiles(home, { "cuegate.yaml": { ...server.config(people), http: { port: 0 } } });
  for (const [name, steps] of Object.entries(WORKFLOWS)) {
    writeFiles(home, { [`workflows/${name}.yaml`]: { name, concurrency: "parallel", steps } });
  }
  const options = { env: cleanEnv(home), extendEnv: false, reject: false, stdio: "ignore" };
  const bot = execa(process.execPath, [cuegate, "start"], options);
  try {
    await server.ready();
    await sleep(IDLE_MS);
    const idle = Number((await execa("ps", ["-o", "rss=", "-p", String(bot.pid)])).stdout) / 1024;
    const replies = await measure(server, people.slice(-REPLIES), (person) => say(server, person, "/wf run quick"));
    const sounds = await soundsOfGatedRun(server, people[0]);
    const loaded = await underLoad(server, people);
    return [
      { name: "Telegram: idle bot", value: idle, unit: "MB", target: 90 },
      { name: "Telegram: update to first reply, median", value: percentile(replies, 0.5), unit: "ms", target: 20 },
      {
        name: `Telegram: acknowledgement with ${CONVERSATIONS} conversations and ${RUNNING} runs, p99`,
        value: percentile(loaded, 0.99),
        unit: "ms",
        target: 100,
      },
      { name: "Telegram: sounds for the initiator of a run with one gate", value: sounds, unit: "sounds", target: 2 },
      { name: "Telegram: rate limits broken", value: server.violations.length, unit: "calls", target: 0 },
    ];
  } finally {
    bot.kill("SIGKILL");
    await bot;
    await server.close();
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** From the command to the result. The person must have been sent nothing before. */
async function soundsOfGatedRun(server, person) {
  const find = (wanted) => until(() => server.messages(person.address).find(wanted), "a message of the run");
  await say(server, person, "/wf run gated");
  await server.press(person, await find(({ buttons }) => buttons.length === 2), "Approve");
  await find(({ text }) => text.endsWith("· done"));
  return server.messages(person.address).filter(({ silent }) => !silent).length;
}

/** Everyone sends a command, those with a running workflow too, and a fifth of them then press Approve. */
async function underLoad(server, people) {
  const deciders = people.slice(RUNNING, RUNNING + CONVERSATIONS / 5);
  await measure(server, people.slice(0, RUNNING), (person) => say(server, person, "/wf run busy"));
  const commands = await measure(server, people, (person, number) => {
    if (deciders.includes(person)) return say(server, person, "/wf run gated");
    return say(server, person, ["/wf status", "/wf list", "/wf gates"][number % 3]);
  });
  const presses = await measure(server, deciders, (person) => {
    const card = server.messages(person.address).find(({ buttons }) => buttons.length === 2);
    return server.press(person, card, "Approve");
  });
  return [...commands, ...presses];
}

/** Acts for each person at a steady rate, whatever the bot does, and gives the time to each first response. */
async function measure({ acknowledgements }, people, act) {
  const from = acknowledgements.length;
  for (const [number, person] of people.entries()) {
    await act(person, number);
    await sleep(1000 / EVENTS_PER_SECOND);
  }
  await until(() => acknowledgements.length >= from + people.length, "every acknowledgement");
  return acknowledgements.slice(from);
}

const say = (server, person, text) => server.say(person, person.address, text);
const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];
