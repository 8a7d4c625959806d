import type { Client } from "discord.js";
import type { Cuegate } from "../../src/app/app-port.js";
import { reportIfOld } from "../../src/app/old-host.js";
import { loadedCopy } from "../../src/system/loaded-copy.js";
import { plugInto } from "./plugin.js";
import type { DiscordOptions, DiscordPlugin, HostClient } from "./plugin-port.js";

export type { DiscordOptions, DiscordPlugin, HostClient };

/** An older client throws, in the host's own process, when it reads a submitted modal with labelled fields. */
const OLDEST_DISCORD_JS = "14.23.0";

/** Adds Cuegate to a discord.js client, before or after it logs in. The client's own commands and handlers stay. */
export function discord(app: Cuegate, client: HostClient, { hints = false }: DiscordOptions = {}): DiscordPlugin {
  const copy = loadedCopy<typeof import("discord.js")>(
    ["discord.js", "src", "index.js"],
    (library) => client instanceof library.Client,
  );
  const isOld =
    copy !== undefined &&
    reportIfOld(app, {
      name: "discord.js",
      version: copy.version,
      oldest: OLDEST_DISCORD_JS,
      effect: "it cannot read Cuegate's forms, so questions are asked as messages",
      fix: "npm install discord.js@14",
    });
  return plugInto(app, client as Client, { hints, isShared: true, isOld });
}
