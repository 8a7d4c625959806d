import { setTimeout as sleep } from "node:timers/promises";
import { type APIApplicationCommand, ApplicationCommandType, RESTJSONErrorCodes, Routes } from "discord.js";
import pLimit from "p-limit";
import type { Cuegate } from "../../src/app/app-port.js";
import { commandNames } from "../../src/chat/command-names.js";
import type { MenuEntry } from "../../src/chat/platform-port.js";
import { RecordSpace } from "../../src/engine/record-space.js";
import { backOffMs } from "../../src/system/back-off.js";
import { messageOf } from "../../src/system/log.js";
import type { Api } from "./api.js";
import { isRateLimit, isRefusal } from "./api.js";
import {
  COMMAND_SCOPE,
  type Definition,
  fingerprint,
  isOurs,
  wfDefinition,
  workflowDefinition,
} from "./command-definitions.js";
import { waitOf } from "./delivery-error.js";

/** Of Discord's 100 commands and 200 creations a day, some are left for a host. */
const MAX_COMMANDS = 90;
const CREATIONS_PER_DAY = 150;
const DAY_MS = 86_400_000;
const CREATIONS = new RecordSpace<number[]>("discord-creations");
/** Discord sends no event when a host's deploy script overwrites our commands, which mostly happens as it starts. */
const FIRST_RECHECK_MS = 15_000;
const RECHECK_MS = 600_000;
const FIRST_RETRY_MS = 1000;
const LISTING_PATIENCE_MS = 1000;

/** A command of ours: `/wf`, a workflow's, or one whose workflow has just gone. */
export type Target = "wf" | MenuEntry | "gone";

export interface CommandMenu {
  /** Resolves once ours can be told from a host's, or when an interaction cannot wait for that any longer. */
  listed(): Promise<void>;
  /** Undefined for a host's command. */
  targetOf(command: { name: string; type: ApplicationCommandType; guild?: string | null }): Target | undefined;
  /** Looks at the commands again, since someone else has changed them. */
  recheck(): void;
  close(): void;
}

/** Keeps the application's global commands in step with the workflows, one at a time and never by bulk overwrite. */
export function keepCommands(app: Cuegate, api: Api, application: string, isShared: boolean): CommandMenu {
  let entries = new Map<string, MenuEntry>();
  let registered: Map<string, APIApplicationCommand> | undefined;
  let markListed = (): void => {};
  const firstListing = new Promise<void>((resolve) => {
    markListed = resolve;
  });
  /** Definitions that Discord found invalid, which would only be refused again. */
  const refused = new Set<string>();
  const warned = new Set<string>();
  const oneAtATime = pLimit(1);
  let timer: NodeJS.Timeout | undefined;
  let notBefore = 0;
  let failures = 0;
  let recheckMs = FIRST_RECHECK_MS;
  let closed = false;

  function warnOnce(message: string): void {
    if (!warned.has(message)) app.log.warn({}, message);
    warned.add(message);
  }

  function isHosts(name: string): boolean {
    const command = registered?.get(name);
    return command !== undefined && !isOurs(command);
  }

  const wfName = (): string => (isHosts("wf") ? "cuegate" : "wf");

  function wanted(present: Map<string, APIApplicationCommand>): Definition[] {
    if (isHosts("wf")) warnOnce("The Discord application already has a /wf, so Cuegate's is /cuegate.");
    const free = [...entries].filter(([name]) => !isHosts(name) && name !== wfName());
    const room = Math.max(0, MAX_COMMANDS - 1 - [...present.keys()].filter(isHosts).length);
    // Those that exist keep their place, so that a full menu spends no creations on reshuffling.
    const kept = free.sort(([a], [b]) => Number(present.has(b)) - Number(present.has(a))).slice(0, room);
    if (kept.length < entries.size) {
      warnOnce(
        `${entries.size - kept.length} of ${entries.size} workflows have no Discord command of their own, because ` +
          `the name is taken or the menu is full. Start them with /${wfName()} run.`,
      );
    }
    const own = kept.map(([name, entry]) => workflowDefinition(name, entry));
    return isHosts(wfName()) ? own : [wfDefinition(wfName(), app.config.language), ...own];
  }

  async function create(definition: Definition): Promise<unknown> {
    const stored = (await app.operations.records.get(CREATIONS, application)) ?? [];
    const times = stored.filter((time) => time > Date.now() - DAY_MS);
    if (times.length >= CREATIONS_PER_DAY && definition.name !== wfName()) {
      warnOnce(
        `Today's new Discord commands are used up. The rest follow later; /${wfName()} run starts any workflow.`,
      );
      return undefined;
    }
    const created = await api.call("Post", Routes.applicationCommands(application), {
      body: { ...definition, ...COMMAND_SCOPE },
    });
    await app.operations.commit({ records: [CREATIONS.put(application, [...times, Date.now()])] });
    return created;
  }

  async function write(definition: Definition, present: Map<string, APIApplicationCommand>): Promise<void> {
    const existing = present.get(definition.name);
    const print = fingerprint(definition);
    if (refused.has(print) || (existing && fingerprint(existing) === print)) return;
    try {
      const written = existing
        ? await api.call("Patch", Routes.applicationCommand(application, existing.id), { body: definition })
        : await create(definition);
      if (written) present.set(definition.name, written as APIApplicationCommand);
    } catch (error) {
      if (!isRefusal(error) || error.status !== 400) throw error;
      if (error.code === RESTJSONErrorCodes.InvalidFormBodyOrContentType) refused.add(print);
      warnOnce(`Discord refused the command /${definition.name}: ${error.message}`);
    }
  }

  async function reconcile(): Promise<void> {
    const all = (await api.call("Get", Routes.applicationCommands(application))) as APIApplicationCommand[];
    const present = new Map(
      all.filter(({ type }) => type === ApplicationCommandType.ChatInput).map((command) => [command.name, command]),
    );
    registered = present;
    markListed();
    const definitions = wanted(present);
    for (const command of [...present.values()].filter(isOurs)) {
      if (closed || definitions.some(({ name }) => name === command.name)) continue;
      await api.call("Delete", Routes.applicationCommand(application, command.id));
      present.delete(command.name);
    }
    for (const definition of definitions) if (!closed) await write(definition, present);
  }

  async function attempt(): Promise<void> {
    if (closed) return;
    if (Date.now() < notBefore) return schedule(0);
    try {
      await reconcile();
      failures = 0;
      schedule(recheckMs);
      recheckMs = RECHECK_MS;
    } catch (error) {
      if (closed) return;
      if (isRateLimit(error)) {
        notBefore = Date.now() + waitOf(error);
      } else {
        warnOnce(`Discord's commands could not be updated, and will be tried again: ${messageOf(error)}`);
        notBefore = Date.now() + backOffMs(++failures, { firstMs: FIRST_RETRY_MS, longestMs: RECHECK_MS });
      }
      schedule(0);
    }
  }

  function enqueue(): void {
    void oneAtATime(attempt);
  }

  function schedule(delayMs: number): void {
    clearTimeout(timer);
    if (!closed) timer = setTimeout(enqueue, Math.max(delayMs, notBefore - Date.now())).unref();
  }

  const unwatch = app.chat.watchMenu(
    (menu) => {
      const names = commandNames(
        menu.map(({ workflow }) => workflow),
        "unicode",
      );
      entries = new Map(menu.map((entry) => [names.get(entry.workflow) ?? entry.workflow, entry]));
      enqueue();
    },
    { isShared },
  );

  return {
    async listed() {
      if (!registered) await Promise.race([firstListing, sleep(LISTING_PATIENCE_MS)]);
    },
    targetOf({ name, type, guild }) {
      if (guild || type !== ApplicationCommandType.ChatInput || isHosts(name)) return undefined;
      if (name === wfName()) return "wf";
      if (!registered) return undefined;
      return entries.get(name) ?? (registered.has(name) ? "gone" : undefined);
    },
    recheck: enqueue,
    close() {
      closed = true;
      clearTimeout(timer);
      unwatch();
    },
  };
}
