import type { Command } from "commander";
import { EXIT, type Flags } from "../output.js";
import { withServices } from "../with-services.js";
import { type Add, JSON_FLAG, served, wholeNumber } from "./declare.js";

export function addBotCommands(add: Add, program: Command): void {
  program.commandsGroup("The bot:");
  add(
    "start",
    "Run the bot: chat platforms, schedules, hooks and HTTP",
    "cuegate start --chat",
    async (flags: { chat?: boolean }) => (await import("../start.js")).startBot(flags),
  )
    .option("--chat", "open the terminal chat even when stdin is not a terminal")
    .option("--no-chat", "open no terminal chat");
  add("init", "Set up tokens and an agent, step by step", "cuegate init", async () =>
    (await import("../init.js")).init(),
  );
  add(
    "doctor",
    "Check tokens, agents, intents, privacy mode and files",
    "cuegate doctor",
    served(async () => (await import("../doctor.js")).doctor, { refusesEmptyStore: true }),
  ).option(...JSON_FLAG);
  const schedules = () => import("../schedules.js");
  add(
    "schedules",
    "List the schedules and reminders that people made in chat",
    "cuegate schedules",
    served(async () => (await schedules()).listSchedules),
  ).option(...JSON_FLAG);
  add(
    "unschedule <id>",
    "Remove a schedule or a reminder",
    "cuegate unschedule k3x9",
    served(async () => (await schedules()).removeSchedule),
  ).option(...JSON_FLAG);
  const people = () => import("../people.js");
  const remove = served(async () => (await people()).removePerson);
  const list = served(async () => (await people()).listPeople);
  add(
    "people [remove] [id]",
    "List who may use the bot, or withdraw a pairing",
    "cuegate people remove PLATFORM:ID",
    (verb: string | undefined, id: string | undefined, flags: Flags) => {
      if (verb === undefined) return list(flags);
      if (verb === "remove" && id !== undefined) return remove(id, flags);
      throw new Error("Usage: cuegate people, or cuegate people remove ID");
    },
  ).option(...JSON_FLAG);
  add("mcp", "Serve MCP on stdio, for an agent host", "claude mcp add cuegate -- cuegate mcp", () => {
    const agents = {};
    return withServices(
      async (services) => {
        await (await import("../../../adapters/mcp/index.js")).serveMcp(services, agents);
        return EXIT.done;
      },
      { prefersBot: true, agents },
    );
  });
  add(
    "worker",
    "Execute runs, when the config names a PostgreSQL database",
    "cuegate worker --slots 4",
    async (flags: { slots?: number }) => (await import("../cluster.js")).work(flags),
  ).option("--slots <count>", "runs at once; by default maxAgents", wholeNumber);
  add(
    "import [file]",
    "Copy the home's SQLite store, or a backup, into the configured PostgreSQL",
    "cuegate import",
    served(async () => (await import("../cluster.js")).importStore),
  );
  add(
    "backup <file>",
    "Write a consistent copy of the store, even while the bot runs",
    "cuegate backup cuegate-monday.db",
    served(async () => (await import("../backup.js")).backUp),
  );
}
