import type { Cuegate } from "../../src/app/app-port.js";
import { Inbox } from "../../src/chat/intake/inbox.js";
import { RecordSpace } from "../../src/engine/record-space.js";
import { KeyedQueue } from "../../src/system/keyed-queue.js";
import { within } from "../../src/system/within.js";
import { isDirect, personOf, threadOf } from "./address.js";
import type { Api } from "./api.js";
import type { Directory } from "./directory.js";
import {
  conversationOfMessage,
  type Heard,
  incomingMessage,
  keyOf,
  mentions,
  type SlackMessage,
  threadRoleOf,
} from "./incoming.js";
import { mentionedIn } from "./mrkdwn.js";

/** Joins, topics, pins and the like have subtypes of their own, and are nobody's words. */
const SPOKEN = new Set([undefined, "file_share", "thread_broadcast", "me_message"]);
const MAX_NAMED = 20;
const ROOT_PATIENCE_MS = 1500;
const PROMPT_KEPT_MS = 60 * 60_000;
/** Inside a thread nobody can reply to one message, so a person's next one answers what they were last asked. */
const PROMPTS = new RecordSpace<string>("slack-prompts");

export type MessageEvent = SlackMessage & { channel: string; message?: SlackMessage; previous_message?: SlackMessage };

export async function notePrompt(app: Cuegate, conversation: string, person: string, id: string): Promise<void> {
  if (!threadOf(conversation)) return;
  await app.operations.commit({ records: [PROMPTS.put(`${conversation} ${person}`, id, Date.now() + PROMPT_KEPT_MS)] });
}

/** Takes in `message` and `app_mention` events. */
export class Messages {
  private readonly inbox: Inbox<Heard>;
  /** A look-up for one message must not let the next overtake it. */
  private readonly lookUps = new KeyedQueue();

  constructor(
    private readonly app: Cuegate,
    private readonly api: Api,
    private readonly directory: Directory,
    private readonly bot: string,
  ) {
    this.inbox = new Inbox(app.operations, {
      name: `slack-inbox:${bot}`,
      idOf: keyOf,
      queueOf: (heard) => conversationOfMessage(heard, bot),
      incomingOf: (heard) => incomingMessage(heard, bot, api),
      deliver: async (incoming) => incoming !== undefined && (await app.chat.receive(incoming)).handled,
      onFailure: (error) => app.log.error({ error }, "A Slack message could not be handled"),
    });
  }

  replay(): Promise<void> {
    return this.inbox.replay();
  }

  /** Resolves once the message, or all that it causes, is on disk. */
  async take(event: MessageEvent): Promise<void> {
    const { channel } = event;
    const isEdit = event.subtype === "message_changed";
    const message = (isEdit && event.message) || event;
    const { user } = message;
    if (!user || user === this.bot || user === "USLACKBOT" || message.bot_id || !SPOKEN.has(message.subtype)) return;
    // A link's preview and a new reply change a message too.
    if (isEdit && (!message.edited || message.text === event.previous_message?.text)) return;
    if (isDirect(channel)) this.directory.noteChannel(user, channel);
    const { stored } = await this.lookUps.run(channel, async () =>
      this.inbox.accept(await this.lookUp({ channel, message: { ...message, user }, isEdit, names: {} })),
    );
    await stored;
  }

  close(): Promise<void> {
    return this.inbox.close();
  }

  private async lookUp(heard: Heard): Promise<Heard> {
    const { channel, message } = heard;
    const { thread, replyTo } = threadRoleOf(channel, message, this.bot);
    const isForBot = isDirect(channel) || mentions(message, this.bot);
    const rootId = isForBot ? (replyTo ?? thread) : undefined;
    const root = rootId ? await within(ROOT_PATIENCE_MS, this.rootOf(channel, rootId)) : undefined;
    const asked = `${conversationOfMessage(heard, this.bot)} ${personOf(message.user)}`;
    const prompt = thread ? await this.app.operations.records.get(PROMPTS, asked) : undefined;
    const people = new Set([message.user, root?.user ?? message.user, ...mentionedIn(`${message.text} ${root?.text}`)]);
    const names = [...people].slice(0, MAX_NAMED).map(async (id) => [id, await this.directory.nameOf(id)]);
    return { ...heard, root, prompt, names: Object.fromEntries(await Promise.all(names)) };
  }

  private async rootOf(channel: string, ts: string): Promise<SlackMessage | undefined> {
    const thread = this.api.call<{ messages: SlackMessage[] }>("conversations.replies", { channel, ts, limit: 1 });
    return (await thread.catch(() => undefined))?.messages[0];
  }
}
