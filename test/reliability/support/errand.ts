import { RESPONSE } from "../../support/discord/interaction-routes.js";
import { note } from "./ledger.js";

const FLAG = "possibly a repeat";

/** What the harness knows of the bot. `life` counts its kills, and `tags` are the runs stored at the last one. */
export interface BotState {
  life: number;
  isUp: boolean;
  tags: Set<string>;
}

/**
 * One person taking one run to its end, by what their chat shows. Telegram keeps what they do for the bot, so they do
 * it once. Discord and Slack keep no command or press, so there they try again, but only what got no reply.
 */
export class Errand {
  readonly bornIn: number;
  readonly tag: string;
  readonly revises: boolean;
  readonly approves: boolean;
  private readonly way: string;
  private readonly tries = new Map<string, { life: number; interaction? }>();
  private firstCard?: string;

  constructor(
    private readonly home: string,
    private readonly server,
    readonly person,
    private readonly bot: BotState,
    random: () => number,
  ) {
    this.bornIn = bot.life;
    this.tag = `t${person.name.replace("Person", "")}`;
    this.revises = random() < 0.4;
    this.approves = random() < 0.8;
    this.way = random() < 0.15 ? "model" : "plain";
  }

  get messages() {
    return this.server.messages(this.person.address);
  }

  get ending(): string {
    return this.approves ? `${this.tag}/publish/` : "· rejected";
  }

  get isOver(): boolean {
    return this.messages.some(({ text }) => text.includes(this.ending));
  }

  async act(): Promise<void> {
    const { server, person, tag, way } = this;
    const isDiscord = server.platform === "discord";
    if (server.platform !== "telegram" && !this.bot.isUp) return;
    if (!this.bot.tags.has(tag)) {
      await this.attempt("start", () =>
        isDiscord
          ? server.invoke(person, person.address, "everything", { tag, way })
          : server.say(person, person.address, `/wf run everything tag=${tag} way=${way}`),
      );
    }
    for (const message of this.messages) {
      const [first] = message.buttons;
      if (first?.label.includes("Resume")) await this.press(message.id, message, "Resume", "resumed");
      if (first?.label.includes("Approve")) await this.decide(message, first.data);
      if (message.text.includes("Reply to this message")) {
        await this.attempt("feedback", () => server.answer(person, person.address, "shorter"));
      }
    }
  }

  /** Each message must have come, and any further copy must say that it may be one. */
  faults(): string[] {
    const { tag } = this;
    const faults = [`${tag}/prepare/`, `${tag}/told/`, this.approves && this.ending]
      .filter(Boolean)
      .flatMap((words) => {
        const copies = this.messages.filter(({ text }) => text.includes(words));
        if (copies.length === 0) return `${words} was not delivered`;
        const allowed =
          this.server.platform === "discord" ? [] : copies.slice(1).filter(({ text }) => text.includes(FLAG));
        return copies.length > 1 + allowed.length ? `${words} was repeated without a flag` : [];
      });
    // On Telegram, a copy whose id was lost can never be edited.
    const stale = this.messages.filter(({ buttons }) => /Approve|Cancel/.test(buttons[0]?.label));
    return this.server.platform === "discord" && stale.length > 0 ? [...faults, `${tag} has a stale card`] : faults;
  }

  get flagged(): number {
    return this.messages.filter(({ text }) => text.includes(FLAG)).length;
  }

  private async decide(card, gate: string): Promise<void> {
    this.firstCard ??= gate;
    if (!this.revises || gate !== this.firstCard) {
      return this.press(gate, card, ...(this.approves ? ["Approve", "approved"] : ["Reject", "rejected"]));
    }
    await this.press(gate, card, "Revise", "revised");
    const tried = this.tries.get(gate);
    if (this.server.platform === "slack") return this.submitModal(gate, tried);
    const { response, replies } = tried.interaction ?? {};
    const hasForm = response?.type === RESPONSE.modal || replies?.[0]?.components?.length > 0;
    if (!hasForm) return;
    // A slow bot puts its form behind a button, and pressing Revise again does as well.
    if (response.type !== RESPONSE.modal) return void this.tries.delete(gate);
    this.tries.set(gate, { life: this.bot.life, interaction: await this.server.submit(this.person, ["shorter"]) });
  }

  /** A modal opens by a call of its own, after the acknowledgement, so a kill may fall between the two. */
  private async submitModal(gate: string, { life, interaction }): Promise<void> {
    if (interaction.hasForm) {
      const submission = this.server.submit(this.person, ["shorter"]);
      this.tries.set(gate, { life: this.bot.life, interaction: Object.assign(submission, { isSubmission: true }) });
    } else if (!interaction.isSubmission && (life !== this.bot.life || interaction.responses > 0)) {
      this.tries.delete(gate);
    }
  }

  private press(key: string, message, label: string, verb: string): Promise<void> {
    return this.attempt(key, () => {
      note(this.home, `${verb} ${this.tag}`);
      return this.server.press(this.person, message, label);
    });
  }

  private async attempt(key: string, act): Promise<void> {
    const tried = this.tries.get(key);
    const isUnanswered = tried?.interaction?.replies.length === 0 && tried.life !== this.bot.life;
    if (!tried || isUnanswered) this.tries.set(key, { life: this.bot.life, interaction: await act() });
  }
}
