import type { Cuegate } from "../../src/app/app-port.js";
import { type HostNote, readHostNote, writeHostNote } from "../../src/app/hosted-home.js";
import { commandNames } from "../../src/chat/command-names.js";
import { oneLine } from "../../src/chat/markdown/span.js";
import type { MenuEntry } from "../../src/chat/platform-port.js";
import { ownersOf } from "./access.js";
import type { Host } from "./host-port.js";

/** Discord's limit, which is the lowest. */
const DESCRIPTION_LENGTH = 100;
/** A channel has room for 100 commands, and the host's own take some 70. */
const MOST_COMMANDS = 25;

/** Keeps the home's note of this host current, for the command line and for the next start's menus. */
export function keepHostNote(app: Cuegate, host: Host, brings: Pick<HostNote, "agents" | "toolServers">): void {
  const { home } = app.config;
  const registered = readHostNote(home)?.commands ?? [];
  const write = (commands: HostNote["commands"]): void =>
    writeHostNote(home, { name: "OpenClaw", ...brings, admins: ownersOf(host.config()), commands });
  write(registered);
  app.chat.watchMenu(
    (entries) => {
      const commands = commandsFor(entries, host, registered);
      write(commands);
      if (JSON.stringify(commands) !== JSON.stringify(registered))
        app.log.info({}, "The workflows' commands have changed. The menus show that after the gateway's next restart.");
    },
    { isShared: true },
  );
}

function commandsFor(
  entries: MenuEntry[],
  { sdk, config }: Host,
  registered: HostNote["commands"],
): HostNote["commands"] {
  if (entries.length === 0) return [];
  const cfg = config();
  const others = [
    ...sdk.listSkillCommandsForAgents({ cfg }),
    ...sdk.listProviderPluginCommandSpecs().filter(({ name }) => !registered.some((ours) => ours.name === name)),
  ];
  const isFree = (name: string): boolean =>
    /^[a-z]/.test(name) && !others.some((other) => other.name === name) && !sdk.hasControlCommand(`/${name}`, cfg);
  const names = commandNames(
    entries.map(({ workflow }) => workflow),
    "ascii",
  );
  return entries
    .map(({ workflow, description }) => ({
      name: names.get(workflow) ?? "",
      description: oneLine(description.trim() || workflow, DESCRIPTION_LENGTH),
    }))
    .filter(({ name }) => isFree(name))
    .slice(0, MOST_COMMANDS);
}
