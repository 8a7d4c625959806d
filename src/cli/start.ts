import { once } from "node:events";
import { assemble } from "../app/app.js";
import type { Cuegate } from "../app/app-port.js";
import { removeHostNote } from "../app/hosted-home.js";
import { openServices } from "../app/open-services.js";
import { formatDiagnostics } from "../definition/diagnostics.js";
import { messageOf } from "../system/log.js";
import { isInteractive } from "./ask.js";
import { readableLog, serviceLog } from "./logger.js";
import { EXIT, paint, print } from "./output.js";
import { ANY_PLATFORM, pairingAdvice, platformsOn } from "./platforms.js";
import { stopSignal } from "./signals.js";

interface Part {
  close(): unknown;
}

export async function startBot({ chat = isInteractive() }: { chat?: boolean }): Promise<number> {
  const signal = stopSignal();
  const stops: Promise<unknown>[] = [once(signal, "abort")];
  const services = await openServices({ log: chat ? readableLog() : await serviceLog(), role: "bot" });
  const app = assemble(services, { isStandalone: true });
  process.on("unhandledRejection", (error) => app.log.error({}, `unexpected: ${messageOf(error)}`));
  const parts: Part[] = [];
  try {
    if (services.database.dialect === "sqlite") await app.start();
    else stops.push((await (await import("./cluster.js")).startInTurn(app, services, signal)).deposed);
    if (signal.aborted) return EXIT.done;
    removeHostNote(app.config.home);
    const server = app.config.http ? await (await import("../../adapters/http/index.js")).serveHttp(app) : undefined;
    if (server) parts.push(server);
    for (const platform of platformsOn(app.config)) parts.push(await platform.start(app));
    await introduce(app, server?.signInLink());
    await Promise.race([...stops, ...(chat ? [converse(app, parts)] : [])]);
    return EXIT.done;
  } finally {
    // The platforms stay up while steps drain, so that what those say is still delivered.
    await app.triggers.close();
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
  const platforms = platformsOn(config).map(({ title }) => title);
  const code = platforms.length > 0 ? await chat.pairingCode() : undefined;
  const lines = [
    `${paint("bold", "Cuegate is running")} with ${workflows.length} workflows`,
    `  Home     ${config.home}`,
    `  Chat     ${platforms.join(" and ") || `no ${ANY_PLATFORM} bot yet; \`cuegate init\` adds one`}`,
    link && `  Console  ${link}`,
    code && `  Pairing  ${pairingAdvice(config, code)}`,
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
