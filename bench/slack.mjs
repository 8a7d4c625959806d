// The built command against a loopback Slack that enforces rate limits.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { until } from "../test/support/chat-driver.ts";
import { startSlackServer } from "../test/support/slack-server.ts";
import { CONVERSATIONS, GATES, RUNNING, steadily, WORKFLOWS } from "./support/chat-load.mjs";
import { envOf, median, quantile, withFolder } from "./support/measure.mjs";

const IDLE_MS = 3000;
/** Has the bot ask V8 for its scripts, and count the bytes of those that hold Slack's packages. */
const PROBE = `process.on("SIGUSR2", () => {
  const session = new (require("node:inspector").Session)();
  const scripts = [];
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => scripts.push(params));
  session.post("Debugger.enable");
  let bytes = 0;
  for (const { scriptId } of scripts.filter(({ url }) => !url.endsWith("probe.cjs"))) {
    session.post("Debugger.getScriptSource", { scriptId }, (_, { scriptSource }) => {
      if (/slack_(webapi|socket_mode)_/.test(scriptSource)) bytes += scriptSource.length;
    });
  }
  session.disconnect();
  console.log("loaded " + bytes + ";");
});`;

export default async function slack(cuegate) {
  const server = await startSlackServer({ floodLimits: true });
  const seats = Array.from({ length: CONVERSATIONS }, (_, number) => [
    server.person(`Person ${number}`),
    server.group(),
  ]);
  try {
    const off = await withBot(cuegate, {}, (idle) => idle);
    const on = await withBot(cuegate, server.config(seats.map(([person]) => person)), async (idle) => {
      await server.ready();
      return { ...idle, decided: await underLoad(server, seats) };
    });
    const times = server.acknowledgements;
    const load = `with ${CONVERSATIONS} conversations and ${RUNNING} runs`;
    return [
      { name: "Slack not set up: its SDK in memory", value: off.sdkKilobytes, unit: "kB", target: 0 },
      { name: "Slack set up: its SDK in memory", value: on.sdkKilobytes, unit: "kB" },
      { name: "No platform: idle bot", value: off.megabytes, unit: "MB" },
      { name: "Slack: idle bot", value: on.megabytes, unit: "MB", target: 130 },
      { name: `Slack: acknowledgement ${load}, median`, value: median(times), unit: "ms" },
      { name: `Slack: acknowledgement ${load}, p99`, value: quantile(times, 0.99), unit: "ms", target: 100 },
      { name: `Slack: press to the run's result ${load}, median`, value: median(on.decided), unit: "ms" },
      { name: "Slack: rate limits broken", value: server.violations.length, unit: "calls", target: 0 },
    ];
  } finally {
    await server.close();
  }
}

/** Starts a bot, lets it settle, and gives `use` its size. */
function withBot(cuegate, config, use) {
  const files = { "cuegate.yaml": { ...config, http: { port: 0 } }, "probe.cjs": PROBE, ...WORKFLOWS };
  return withFolder(files, async (home) => {
    const options = { env: envOf(home), extendEnv: false, reject: false, stdin: "ignore" };
    const bot = execa(process.execPath, ["--require", join(home, "probe.cjs"), cuegate, "start"], options);
    let output = "";
    bot.stdout.on("data", (chunk) => (output += chunk));
    try {
      await until(() => output.includes("Console"), "the bot");
      await sleep(IDLE_MS);
      const { stdout: kilobytes } = await execa("ps", ["-o", "rss=", "-p", String(bot.pid)]);
      bot.kill("SIGUSR2");
      const [, bytes] = await until(() => /loaded (\d+);/.exec(output), "the probe");
      return await use({ megabytes: kilobytes / 1024, sdkKilobytes: bytes / 1024 });
    } finally {
      bot.kill("SIGKILL");
      await bot;
    }
  });
}

/** Starts the long runs. Then everyone gives a command or says something, and those who got a gate press Approve. */
async function underLoad(server, seats) {
  const deciders = seats.slice(-GATES);
  const find = (channel, wanted) => until(() => server.messages(channel).find(wanted), String(wanted));
  await steadily(seats.slice(0, RUNNING), (seat) => server.say(...seat, "/wf run busy"));
  await steadily(seats, (seat, number) => {
    if (deciders.includes(seat)) return server.say(...seat, "/wf run ask");
    return server.say(...seat, ["/wf status", "/wf list", "Good morning"][number % 3]);
  });
  const decided = await steadily(deciders, async ([person, channel]) => {
    const card = await find(channel, ({ buttons }) => buttons[0]?.label === "Approve");
    const { sentAt } = await server.press(person, card, "Approve");
    await find(channel, ({ text, edits }) => edits === 0 && text.includes("· done"));
    return performance.now() - sentAt;
  });
  await until(() => server.socket.unacknowledged() === 0, "every acknowledgement");
  return decided;
}
