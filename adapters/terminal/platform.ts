import { randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { LRUCache } from "lru-cache";
import { bold, code, joined, type Rich, spansOf } from "../../src/chat/markdown/span.js";
import { ansi } from "../../src/chat/markdown/write.js";
import type { Button, Outgoing, OutgoingFile, Platform } from "../../src/chat/platform-port.js";
import { contentHash } from "../../src/system/content-hash.js";
import { safeName } from "../../src/system/safe-name.js";
import type { Screen } from "./screen.js";

/** Cards further up than this are forgotten, like those from before a restart. */
const REMEMBERED_CARDS = 200;

export const styled = (rich: Rich): string => ansi(spansOf(rich));

/** A terminal as a chat platform: buttons become numbered commands, files are saved, and an edit shows what changed. */
export class TerminalPlatform implements Platform {
  readonly name = "terminal";
  readonly markup = "ansi";
  readonly limits = { textLength: 16_000, fileBytes: 256 * 1024 * 1024 };
  readonly unmetered = true;
  /** The message that the next line answers, if one is waiting for that. */
  question?: string;
  /** A number is never used for another action, so one from an old card cannot decide a new round. */
  private readonly numbers = new Map<string, number>();
  /** For each message, its rows as they are now, and those that the screen shows for good. */
  private readonly cards = new LRUCache<string, { rows: string[]; settled: string[]; isDraft?: boolean }>({
    max: REMEMBERED_CARDS,
  });

  constructor(
    private readonly screen: Screen,
    private readonly folder: string,
  ) {}

  get printsEdits(): boolean {
    return !this.screen.isLive;
  }

  actionOf(number: number): string | undefined {
    return [...this.numbers.keys()][number - 1];
  }

  async send(_conversation: string, message: Outgoing): Promise<string> {
    const id = randomUUID();
    const file = message.file && styled(["📎 ", code(await this.save(message.file))]);
    const rows = [...this.rowsOf(message), ...(file ? [file] : [])];
    if (message.prompt) this.question = id;
    this.cards.set(id, { rows, settled: [], isDraft: message.isDraft });
    this.screen.print(rows.join("\n"), id);
    return id;
  }

  async edit(_conversation: string, id: string, message: Outgoing): Promise<void> {
    // A card from before a restart is not on this screen, and once it is closed there is nothing to do with it.
    if (!this.cards.has(id) && !message.buttons?.length) return;
    const { rows: before = [], settled: above = [], isDraft: wasDraft } = this.cards.get(id) ?? {};
    const rows = this.rowsOf(message);
    const isRedrawn = this.screen.canRedraw(id);
    // A draft shows only the end of the answer, so the whole of that is printed whatever the screen has.
    const settled = wasDraft && !message.isDraft ? [] : isRedrawn ? above : before;
    const known = new Set(settled.map(gist));
    const changed = rows.filter((row, index) => index === 0 || !known.has(gist(row)));
    this.cards.set(id, { rows, settled, isDraft: message.isDraft });
    if (isRedrawn || changed.length > 1 || rows[0] !== before[0]) this.screen.print(changed.join("\n"), id);
  }

  private rowsOf({ text, plain, isDraft, buttons = [] }: Outgoing): string[] {
    if (isDraft) return this.screen.steadyEndOf(plain);
    const choices = styled(joined(buttons.map(this.choiceOf), "   "));
    return [...(text === "" ? [] : text.split("\n")), ...(choices === "" ? [] : [choices])];
  }

  private readonly choiceOf = ({ label, action }: Button): Rich => {
    if (!this.numbers.has(action)) this.numbers.set(action, this.numbers.size + 1);
    return ["[", code(`/${this.numbers.get(action)}`), " ", bold(label), "]"];
  };

  /** By its content, so that a later draft does not replace the one that was reviewed. */
  private async save({ name, bytes }: OutgoingFile): Promise<string> {
    const folder = join(this.folder, contentHash(bytes).slice(0, 8));
    const path = join(folder, name.split(".").map(safeName).join("."));
    await mkdir(folder, { recursive: true });
    await writeFile(path, bytes);
    return path;
  }
}

/** A count that ticks up is not worth a line of its own each time. */
function gist(row: string): string {
  const bare = stripVTControlCharacters(row);
  return bare.startsWith("▸") ? bare.replace(/\d+/g, "") : bare;
}
