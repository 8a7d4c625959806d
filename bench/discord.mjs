// The built command against a loopback Discord that enforces deadlines and rate limits.
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { until } from "../test/support/chat-driver.ts";
import { startDiscordServer } from "../test/support/discord-server.ts";
import { startTelegramServer } from "../test/support/telegram-server.ts";
import { CONVERSATIONS, GATES, RUNNING, steadily, WORKFLOWS } from "./support/chat-load.mjs";
import { envOf, median, quantile, withFolder } from "./support/measure.mjs";

const IDLE_MS = 3000;

export default async function discord(cuegate) {
  const server = await startDiscordServer({ floodLimits: true });
  const telegram = await startTelegramServer();
  const seats = Array.from({ length: CONVERSATIONS }, (_, number) => [
    server.person(`Person ${number}`),
    server.group(),
  ]);
  const config = { ...server.config(seats.map(([person]) => person)), ...telegram.config([]), http: { port: 0 } };

  return withFolder({ "cuegate.yaml": config, ...WORKFLOWS }, async (home) => {
    const options = { env: envOf(home), extendEnv: false, reject: false, stdio: "ignore" };
    const bot = execa(process.execPath, [cuegate, "start"], options);
    try {
      await Promise.all([server.ready(), telegram.ready()]);
      await sleep(IDLE_MS);
      const { stdout: kilobytes } = await execa("ps", ["-o", "rss=", "-p", String(bot.pid)]);
      const { times, decided } = await underLoad(server, seats);
      const load = `with ${CONVERSATIONS} conversations and ${RUNNING} runs`;
      return [
        { name: "Discord and Telegram: idle bot", value: kilobytes / 1024, unit: "MB", target: 130 },
        { name: `Discord: acknowledgement ${load}, median`, value: median(times), unit: "ms" },
        { name: `Discord: acknowledgement ${load}, p99`, value: quantile(times, 0.99), unit: "ms", target: 100 },
        { name: `Discord: press to rewritten card ${load}, median`, value: median(decided), unit: "ms" },
        { name: "Discord: rate limits or deadlines broken", value: server.violations.length, unit: "calls", target: 0 },
      ];
    } finally {
      bot.kill("SIGKILL");
      await Promise.all([bot, server.close(), telegram.close()]);
    }
  });
}

/** Starts the long runs. Then everyone gives a command, and those who got a gate by it press Approve. */
async function underLoad(server, seats) {
  const deciders = seats.slice(-GATES);
  const find = (channel, words) =>
    until(() => server.messages(channel).find(({ text }) => text.includes(words)), words);
  await steadily(seats.slice(0, RUNNING), ([person, channel]) =>
    server.invoke(person, channel, "wf run", { workflow: "busy" }),
  );
  await steadily(seats, (seat, number) => {
    if (deciders.includes(seat)) return server.invoke(...seat, "wf run", { workflow: "ask" });
    return server.invoke(...seat, `wf ${["status", "list", "gates"][number % 3]}`);
  });
  const decided = await steadily(deciders, async ([person, channel]) => {
    const { sentAt } = await server.press(person, await find(channel, " · from "), "Approve");
    await find(channel, "Approved");
    return performance.now() - sentAt;
  });
  await until(() => server.acknowledgements.length === RUNNING + CONVERSATIONS + GATES, "every acknowledgement");
  return { times: server.acknowledgements, decided };
}
