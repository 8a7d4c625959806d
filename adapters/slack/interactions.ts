import { LRUCache } from "lru-cache";
import type { Cuegate } from "../../src/app/app-port.js";
import { split } from "../../src/chat/markdown/split.js";
import { workflowForCommand } from "../../src/chat/menu.js";
import type { Button, Incoming, Reaction, Sender } from "../../src/chat/platform-port.js";
import { conversationOf, personOf, placeOf, threadOf } from "./address.js";
import type { Api } from "./api.js";
import { type Content, contentOf, MAX_TEXT_LENGTH, modalOf, NO_PREVIEWS, threadOfButtons } from "./blocks.js";
import type { Directory } from "./directory.js";
import { isOutsideChannel } from "./failures.js";
import { mentionedIn, typedText } from "./mrkdwn.js";
import { slackMarkup } from "./rich-text.js";
import { type Words, wordsIn } from "./words.js";

/** Slack waits three seconds for an acknowledgement, and drops what a later one holds. */
const IN_TIME_MS = 2500;
/** A response address works five times, for half an hour. One use is kept for a card, or for saying that the bot cannot post. */
const RESPONSES = { uses: 4, lifeMs: 29 * 60_000 };

/** False when the socket has closed meanwhile. */
export type Acknowledge = (payload?: object) => Promise<boolean>;

export interface SlashCommand {
  command: string;
  text: string;
  user_id: string;
  user_name: string;
  channel_id: string;
  trigger_id: string;
  response_url: string;
}

interface FieldState {
  type: string;
  value?: string | null;
  selected_option?: { value: string } | null;
  selected_options?: { value: string }[];
}

export interface Interaction {
  type: string;
  user: { id: string; username?: string };
  trigger_id: string;
  response_url?: string;
  channel?: { id: string };
  container?: { message_ts?: string };
  actions?: { block_id: string; value?: string }[];
  view?: {
    callback_id: string;
    private_metadata: string;
    state: { values: Record<string, Record<string, FieldState>> };
  };
}

/** Whom to answer, and by what means. */
interface Asker {
  user: string;
  conversation: string;
  trigger: string;
  responseUrl?: string;
}

/** Slash commands, presses and forms. Each is acknowledged after its commit, and answered to its sender alone. */
export class Interactions {
  private readonly lastAskers = new LRUCache<string, Asker>({ max: 1000, ttl: RESPONSES.lifeMs });
  /** The response address of each card's last press. */
  private readonly presses = new LRUCache<string, string>({ max: 1000, ttl: RESPONSES.lifeMs });

  constructor(
    private readonly app: Cuegate,
    private readonly api: Api,
    private readonly directory: Directory,
  ) {}

  private get words(): Words {
    return wordsIn(this.app.config.language);
  }

  async command(body: SlashCommand, acknowledge: Acknowledge): Promise<void> {
    const began = performance.now();
    const { user_id: user, channel_id: channel, trigger_id: trigger } = body;
    const conversation = conversationOf({ channel, user });
    const asker = { user, conversation, trigger, responseUrl: body.response_url };
    this.lastAskers.set(conversation, asker);
    const [sender, ...names] = await Promise.all([
      this.senderOf(user, body.user_name),
      ...mentionedIn(body.text).map(async (id) => [id, await this.directory.nameOf(id)]),
    ]);
    // The app may have a command for a workflow. One by any other name is `/wf`, renamed.
    const command = (await workflowForCommand(this.app, body.command.slice(1))) ? body.command : "/wf";
    const text = `${command} ${typedText(body.text, Object.fromEntries(names))}`;
    const message = { kind: "message", id: trigger, text, attachments: [] as never[] } as const;
    const reaction = await this.receive({ ...baseOf(asker, sender), ...message, addressed: true });
    const [only, ...more] = reaction.form ? [] : this.noticesOf(asker, reaction);
    const fits = only && more.length === 0 && performance.now() - began < IN_TIME_MS;
    if (fits && (await acknowledge(only))) return;
    await Promise.all([acknowledge(), this.answer(asker, reaction)]);
  }

  async interaction(body: Interaction, acknowledge: Acknowledge): Promise<void> {
    const began = performance.now();
    const { user, channel, view, trigger_id: trigger } = body;
    const [pressed] = body.actions ?? [];
    const sender = await this.senderOf(user.id, user.username);
    if (body.type === "view_submission" && view) {
      const asker = { user: user.id, conversation: view.private_metadata, trigger };
      const answers = answersIn(view.state.values);
      const reaction = await this.receive({
        ...baseOf(asker, sender),
        kind: "form",
        action: view.callback_id,
        ...answers,
      });
      const next = performance.now() - began < IN_TIME_MS ? this.modalFor(asker, reaction) : undefined;
      if (next && (await acknowledge({ response_action: "update", view: next }))) return;
      await Promise.all([acknowledge(), this.answer(asker, reaction)]);
    } else if (body.type === "block_actions" && channel && pressed?.value) {
      const thread = threadOfButtons(pressed.block_id);
      const conversation = conversationOf({ channel: channel.id, user: user.id, thread });
      const asker = { user: user.id, conversation, trigger, responseUrl: body.response_url };
      this.presses.set(`${conversation} ${body.container?.message_ts}`, body.response_url);
      const press = { kind: "press", action: pressed.value, messageId: body.container?.message_ts } as const;
      const reaction = await this.receive({ ...baseOf(asker, sender), ...press });
      await Promise.all([acknowledge(), this.answer(asker, reaction)]);
    } else {
      await acknowledge();
    }
  }

  /** A slash command works in any channel, and its response address is the bot's only voice in one that it is not in. */
  async sayNotInChannel(conversation: string): Promise<void> {
    const asker = this.lastAskers.get(conversation);
    this.lastAskers.delete(conversation);
    if (asker) await this.answer(asker, { handled: true, notice: this.words.notInChannel });
  }

  /** Rewrites a card that has just been pressed, which costs none of the workspace's edits. False when it cannot. */
  async replacePressed(conversation: string, id: string, content: Content): Promise<boolean> {
    const address = this.presses.get(`${conversation} ${id}`);
    this.presses.delete(`${conversation} ${id}`);
    return address !== undefined && this.api.respond(address, { ...content, replace_original: true });
  }

  private async senderOf(user: string, handle?: string): Promise<Sender> {
    return { id: personOf(user), name: (await this.directory.nameOf(user)) ?? handle };
  }

  /** Slack never sends an interaction again, so its sender is told of a fault. */
  private receive(incoming: Incoming): Promise<Reaction> {
    return this.app.chat.receive(incoming).catch((error) => {
      this.app.log.error({ error }, "A Slack interaction could not be handled");
      return { handled: true, notice: this.words.failed };
    });
  }

  private modalFor(asker: Asker, reaction: Reaction): object | undefined {
    if (!reaction.form) return undefined;
    const above = this.noticesOf(asker, reaction).flatMap(({ blocks }) => blocks);
    return modalOf(reaction.form, asker.conversation, this.words, above);
  }

  private noticesOf({ conversation }: Asker, { notice, spans }: Reaction, buttons: Button[] = []): Content[] {
    const pieces = split(spans ?? [{ text: notice ?? "" }], slackMarkup, MAX_TEXT_LENGTH);
    const last = pieces.length - 1;
    return pieces.map((piece, index) =>
      contentOf({ ...piece, buttons: index === last ? buttons : [] }, threadOf(conversation)),
    );
  }

  private async answer(asker: Asker, reaction: Reaction): Promise<void> {
    const { form } = reaction;
    let notices = this.noticesOf(asker, reaction);
    if (form) {
      const opening = this.api.call("views.open", { trigger_id: asker.trigger, view: this.modalFor(asker, reaction) });
      if (await opening.catch(() => undefined)) return;
      // A trigger lasts three seconds. A press brings a new one, and has chat offer the form again.
      const button: Button = { label: this.words.openForm, action: form.action, style: "primary" };
      notices = this.noticesOf(asker, { ...reaction, notice: reaction.notice ?? form.title }, [button]);
    }
    for (const [index, content] of notices.entries()) {
      await this.whisper(index < RESPONSES.uses ? asker : { ...asker, responseUrl: undefined }, content);
    }
  }

  private async whisper({ user, conversation, responseUrl }: Asker, content: Content): Promise<void> {
    const thread_ts = threadOf(conversation);
    const ephemeral = { ...content, response_type: "ephemeral", replace_original: false };
    // A response address reaches a thread only with a message that everyone sees.
    if (responseUrl && !thread_ts && (await this.api.respond(responseUrl, ephemeral))) return;
    const place = placeOf(conversation);
    const channel = place && "channel" in place ? place.channel : await this.directory.channelOf(user);
    await this.api.call("chat.postEphemeral", { ...content, channel, user, thread_ts }).catch((error) => {
      if (!isOutsideChannel(error)) throw error;
      return this.api.call("chat.postMessage", { ...content, ...NO_PREVIEWS, channel: user });
    });
  }
}

function baseOf(
  { trigger, conversation }: Asker,
  sender: Sender,
): Pick<Incoming, "key" | "conversation" | "sender" | "forms" | "notices"> {
  return { key: `slack:${trigger}`, conversation, sender, forms: true, notices: true };
}

function answersIn(blocks: Record<string, Record<string, FieldState>>): {
  values: Record<string, string>;
  chosen: Record<string, number[]>;
} {
  const fields = Object.values(blocks).flatMap((block) => Object.entries(block));
  const isBox = ([, { type }]: [string, FieldState]): boolean => type === "plain_text_input";
  const placesIn = ({ selected_option: one, selected_options: many }: FieldState): number[] =>
    (many ?? (one ? [one] : [])).map(({ value }) => Number(value));
  return {
    values: Object.fromEntries(fields.filter(isBox).map(([name, { value }]) => [name, value ?? ""])),
    chosen: Object.fromEntries(fields.filter((one) => !isBox(one)).map(([name, state]) => [name, placesIn(state)])),
  };
}
