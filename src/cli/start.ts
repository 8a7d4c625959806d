import { once } from "node:events";
import { assemble } from "../app/app.js";
import type { Cuegate } from "../app/app-port.js";
import { openServices } from "../app/open-services.js";
import { formatDiagnostics } from "../definition/diagnostics.js";
import { messageOf } from "../system/log.js";
import { isInteractive } from "./ask.js";
import { readableLog, serviceLog } from "./logs.js";
import { EXIT, paint, print } from "./output.js";
import { stopSignal } from "./signals.js";

interface Part {
  close(): unknown;
}

export async function startBot({ chat = isInteractive() }: { chat?: boolean }): Promise<number> {
  const signal = stopSignal();
  const stops: Promise<unknown>[] = [once(signal, "abort")];
  const services = await openServices({ log: chat ? readableLog() : await serviceLog(), role: "bot" });
  const app = assemble(services);
  process.on("unhandledRejection", (error) => app.log.error({}, `unexpected: ${messageOf(error)}`));
  const parts: Part[] = [];
  try {
    if (services.database.dialect === "sqlite") await app.start();
    else stops.push((await (await import("./cluster.js")).startInTurn(app, services, signal)).deposed);
    if (signal.aborted) return EXIT.done;
    const { http, telegram, discord } = app.config;
    const server = http ? await (await import("../../adapters/http/index.js")).serveHttp(app) : undefined;
    if (server) parts.push(server);
    if (telegram.token) parts.push(await (await import("../../adapters/telegram/start.js")).startTelegram(app));
    if (discord.token) parts.push(await (await import("../../adapters/discord/start.js")).startDiscord(app));
    await introduce(app, server?.signInLink());
    await Promise.race([...stops, ...(chat ? [converse(app, parts)] : [])]);
    return EXIT.done;
  } finally {
    // The platforms stay up while steps drain, so that what those say is still delivered.
    await app.engine.close();
    await app.chat.close();
    await Promise.all(parts.map((part) => part.close()));
    await app.close();
  }
}

async function introduce({ config, catalog, chat, log }: Cuegate, link: string | undefined): Promise<void> {
  const workflows = catalog.list();
  const problems = [...config.warnings, ...workflows.flatMap(({ plan, diagnostics }) => (plan ? [] : diagnostics))];
  if (problems.length > 0) log.warn({}, formatDiagnostics(problems));
  const platforms = [config.telegram.token && "Telegram", config.discord.token && "Discord"].filter(Boolean);
  const code = platforms.length > 0 ? await chat.pairingCode() : undefined;
  const pairing = [
    config.telegram.token && `/start ${code} on Telegram`,
    config.discord.token && `/wf pair ${code} on Discord`,
  ];
  const lines = [
    `${paint("bold", "Cuegate is running")} with ${workflows.length} workflows`,
    `  Home     ${config.home}`,
    `  Chat     ${platforms.join(" and ") || "no Telegram or Discord bot yet; `cuegate init` adds one"}`,
    link && `  Console  ${link}`,
    code && `  Pairing  to become the admin, send the bot ${pairing.filter(Boolean).join(", or ")}`,
  ];
  print(lines.filter(Boolean).join("\n"));
}

/** Resolves when the person leaves. A bot started with nothing on stdin has no such person, and goes on. */
async function converse(app: Cuegate, parts: Part[]): Promise<void> {
  const { openTerminal } = await import("../../adapters/terminal/index.js");
  const { stdin: input, stdout: output } = process;
  const terminal = openTerminal(app, { input, output });
  parts.push(terminal);
  let hasSpoken = input.isTTY;
  input.once("data", () => {
    hasSpoken = true;
  });
  await terminal.closed;
  if (!hasSpoken) await new Promise(() => {});
}
