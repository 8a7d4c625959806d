import type { Transformer } from "grammy";
import type { BotCommand } from "grammy/types";
import pLimit from "p-limit";
import type { Cuegate } from "../../src/app/app-port.js";
import { commandNames } from "../../src/chat/command-names.js";
import { oneLine } from "../../src/chat/markdown/span.js";
import type { MenuEntry } from "../../src/chat/platform-port.js";
import { wordsFor } from "../../src/chat/words/words.js";
import { RecordSpace } from "../../src/engine/record-space.js";
import { isBadRequest, reasonOf, refusalOf, within } from "./failures.js";
import type { Identity } from "./incoming.js";

/** For each bot, the entries of its menu that we put there. The rest are its owner's. */
const OWN_ENTRIES = new RecordSpace<string[]>("telegram-menu");
const MOST_COMMANDS = 100;
const DESCRIPTION_LENGTH = { full: 256, short: 40 };
const RETRY_MS = 30_000;

const lineOf = ({ command, description }: BotCommand): string => `${command} ${description}`;

/** Keeps `/wf` and a command for each workflow in the bot's default menu, after whatever else is there. */
export class Menu {
  private entries: MenuEntry[] = [];
  private foreign: BotCommand[] = [];
  /** What the host last set, which our own call may have overwritten in flight. */
  private hostsOwn?: readonly BotCommand[];
  private readonly ownCalls = new WeakSet<object>();
  private readonly oneAtATime = pLimit(1);
  private isClosed = false;
  private retry?: NodeJS.Timeout;
  private readonly unwatch: () => void;

  constructor(
    private readonly app: Cuegate,
    private readonly bot: Identity,
    /** What the host handles with `bot.command`, whether or not it lists them. */
    private readonly hostCommands: ReadonlySet<string> = new Set(),
  ) {
    this.unwatch = app.chat.watchMenu(
      (entries) => {
        this.entries = entries;
        this.refresh();
      },
      { isShared: !bot.isAlone },
    );
  }

  /** Whether the menu has this command from someone else. */
  isForeign(name: string): boolean {
    return name !== "wf" && (this.hostsOwn ?? this.foreign).some(({ command }) => command === name);
  }

  /** Notes a call by the host that replaces the default menu, and puts our commands back once it is `done`. */
  noteHostCall(method: Parameters<Transformer>[1], payload: object, done: Promise<unknown>): void {
    if ((method !== "setMyCommands" && method !== "deleteMyCommands") || this.ownCalls.has(payload)) return;
    const { commands = [], scope, language_code } = payload as MenuCall;
    if (language_code || (scope?.type ?? "default") !== "default") return;
    this.hostsOwn = commands;
    const refresh = (): void => this.refresh();
    done.then(refresh, refresh);
  }

  close(): void {
    this.isClosed = true;
    this.unwatch();
    clearTimeout(this.retry);
  }

  private refresh(): void {
    // One that has not begun will see the newest entries.
    if (this.oneAtATime.pendingCount > 0) return;
    clearTimeout(this.retry);
    void this.oneAtATime(async () => {
      if (!this.isClosed) await this.publish().catch((error: unknown) => this.recover(error));
    });
  }

  private recover(error: unknown): void {
    if (this.isClosed) return;
    this.app.log.warn({}, `Telegram's command menu was not updated: ${reasonOf(error)}. /wf run NAME still works.`);
    const refusal = refusalOf(error);
    const wait = Math.max(RETRY_MS, (refusal?.parameters.retry_after ?? 0) * 1000);
    if (refusal?.error_code !== 400) this.retry = setTimeout(() => this.refresh(), wait).unref();
  }

  private async publish(): Promise<void> {
    const { app, bot } = this;
    const key = String(bot.me.id);
    const current = await bot.api.getMyCommands({}, within());
    const recorded = (await app.operations.records.get(OWN_ENTRIES, key)) ?? [];
    const isOurs = (entry: BotCommand): boolean => entry.command === "wf" || recorded.includes(lineOf(entry));
    this.foreign = (this.hostsOwn ?? current).filter((entry) => !isOurs(entry));
    const wanted = this.wanted();

    // The old menu stays until a new one is accepted. Telegram also has a limit on size that it does not publish.
    let count = Math.min(wanted.length, MOST_COMMANDS - this.foreign.length);
    for (let length = DESCRIPTION_LENGTH.full; count > 0; length = DESCRIPTION_LENGTH.short) {
      const own = wanted
        .slice(0, count)
        .map((entry) => ({ ...entry, description: oneLine(entry.description, length) }));
      const call = { commands: [...this.foreign, ...own] };
      if (call.commands.map(lineOf).join("\n") === current.map(lineOf).join("\n")) break;
      const value = [...current.filter(isOurs), ...own].map(lineOf);
      await app.operations.commit({ records: [OWN_ENTRIES.put(key, value)] });
      if (await this.isAccepted(call)) break;
      if (length === DESCRIPTION_LENGTH.short) count = Math.floor(count * 0.75);
    }
    if (count === wanted.length) return;
    const shown = `${Math.max(0, count - 1)} of ${wanted.length - 1} workflows`;
    app.log.warn({}, `Telegram's command menu has room for ${shown}. All of them still start with /wf run NAME.`);
  }

  private async isAccepted(call: { commands: BotCommand[] }): Promise<boolean> {
    this.ownCalls.add(call);
    return this.bot.api.raw.setMyCommands(call, within()).catch((error: unknown) => {
      if (isBadRequest(error, /TOO_MUCH|too (long|large|many)/i)) return false;
      throw error;
    });
  }

  private wanted(): BotCommand[] {
    const names = commandNames(
      this.entries.map(({ workflow }) => workflow),
      "ascii",
    );
    const workflows = this.entries.map(({ workflow, description }) => ({
      command: names.get(workflow) ?? "",
      description: description.trim() || workflow,
    }));
    const generic = { command: "wf", description: wordsFor(this.app.config).helpTitle };
    return [generic, ...workflows.filter(({ command }) => !this.isForeign(command) && !this.hostCommands.has(command))];
  }
}

interface MenuCall {
  commands?: readonly BotCommand[];
  scope?: { type: string };
  language_code?: string;
}
