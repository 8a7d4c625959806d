import { randomUUID } from "node:crypto";
import { readFile, stat } from "node:fs/promises";
import { basename, resolve } from "node:path";
import type { Cuegate } from "../../src/app/app-port.js";
import { unquote } from "../../src/chat/intake/arguments.js";
import { commandIn } from "../../src/chat/intake/route.js";
import type { Attachment, Incoming } from "../../src/chat/platform-port.js";
import { OPERATOR } from "../../src/core/state.js";
import { expandHome } from "../../src/system/workspace-path.js";
import { styled, type TerminalPlatform } from "./platform.js";
import type { Screen } from "./screen.js";
import { wordsIn } from "./words.js";

export const CONVERSATION = "terminal:local";

/** Turns the lines that the operator types into chat's events. */
export class Operator {
  private attachments: Attachment[] = [];

  constructor(
    private readonly app: Cuegate,
    private readonly screen: Screen,
    private readonly platform: TerminalPlatform,
  ) {}

  async enter(text: string): Promise<void> {
    const { command = "", line = "" } = commandIn(text) ?? {};
    if (command === "attach") return this.attach(unquote(line));
    // Whatever comes next answers a question or leaves it, so that a later line is not taken for the answer.
    const replyTo = this.platform.question;
    this.platform.question = undefined;
    if (/^\d+$/.test(command)) return this.press(command, line);
    const attachments = this.attachments.splice(0);
    if (text.trim() === "" && attachments.length === 0) return;
    const base = this.base();
    await this.app.chat.receive({ ...base, kind: "message", id: base.key, text, attachments, replyTo });
  }

  /** Text after the number fills in the form that the button would open: `/3 shorter, please`. */
  private async press(number: string, text: string): Promise<void> {
    const { chat, config } = this.app;
    const action = this.platform.actionOf(Number(number));
    if (action === undefined) return this.say(wordsIn(config.language).noButton(number));
    const { form } = await chat.receive({ ...this.base(), kind: "press", action, forms: text !== "" });
    const field = form?.fields[0]?.name;
    if (form && field)
      await chat.receive({ ...this.base(), kind: "form", action: form.action, values: { [field]: text } });
  }

  private async attach(typed: string): Promise<void> {
    const words = wordsIn(this.app.config.language);
    const path = resolve(expandHome(typed));
    const stats = await stat(path).catch(() => undefined);
    if (!stats?.isFile()) return this.say(words.notAFile(path));
    this.attachments.push({ name: basename(path), size: stats.size, read: () => readFile(path) });
    this.say(words.attached(basename(path)));
  }

  private base(): Pick<Incoming, "key" | "conversation" | "sender" | "addressed" | "cwd"> {
    const sender = { id: OPERATOR, operator: true };
    return { key: `terminal:${randomUUID()}`, conversation: CONVERSATION, sender, addressed: true, cwd: process.cwd() };
  }

  private say(text: string): void {
    this.screen.print(styled(text));
  }
}
