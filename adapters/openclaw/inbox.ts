import { randomUUID } from "node:crypto";
import { readFile, stat } from "node:fs/promises";
import { basename } from "node:path";
import { LRUCache } from "lru-cache";
import type { Cuegate } from "../../src/app/app-port.js";
import { readAction } from "../../src/chat/actions.js";
import { readSubject } from "../../src/chat/answers/subject.js";
import type { Attachment, Incoming, Sender } from "../../src/chat/platform-port.js";
import { THE_OPERATOR } from "../../src/operations/caller.js";
import { mayCommand } from "./access.js";
import { addressOf, type Place, personOf, WEBCHAT } from "./address.js";
import { type Channels, WEBCHAT_ADDRESS } from "./channels.js";
import type { CommandContext, CommandResult, HookContext, HookEvent, Host, PressContext } from "./host-port.js";
import { inertText, typedPress } from "./host-text.js";
import { BUTTON_NAMESPACE } from "./names.js";

/** The host adds this to the name of a file that it has downloaded. */
const STORED_SUFFIX = /---[0-9a-f-]{36}(?=\.|$)/;

/** The host has already dropped a command for another bot. */
const BOT_SUFFIX = /^(\/\w+)@\w+/;

/** Turns the host's commands, presses and messages into what chat receives. */
export class Inbox {
  /** One hook tells of a message's files, sender and thread, and only a later one can claim it. */
  private readonly details = new LRUCache<string, HookEvent>({ max: 200 });

  /** Those whose `/wf` has just been left to the host, which may yet run it as a command. */
  private readonly passedOn = new LRUCache<string, true>({ max: 200, ttl: 10_000 });

  constructor(
    private readonly app: Cuegate,
    private readonly host: Host,
    private readonly channels: Channels,
  ) {}

  async command(context: CommandContext): Promise<CommandResult> {
    const text = context.commandBody.trim();
    // The host gives a command no id, and drops repeats itself.
    const id = randomUUID();
    const handled = await this.receive({
      ...this.originOf(context),
      key: `openclaw:${id}`,
      kind: "message",
      id,
      text,
      attachments: [],
    });
    if (!handled) return { text: "That workflow is gone or switched off. Send `/wf list` to see the others." };
    // The host reports an error for a command that came as a message and got no answer of its own.
    if (context.channel !== WEBCHAT)
      return this.passedOn.delete(personOf(context.channel, context.senderId ?? ""))
        ? { text: "👌" }
        : { suppressReply: true };
    const waiting = context.isAuthorizedSender ? await this.channels.collectWebchat() : [];
    return { text: inertText(waiting.join("\n\n")) || "Done. Send `/wf status` to see what happens next." };
  }

  async press(context: PressContext): Promise<void> {
    const { channel, conversationId, senderId, senderUsername, auth, callback, interaction, respond } = context;
    await respond.acknowledge?.();
    // The host passes on the press of any member of a group. Answering a stranger would let them fill the chat.
    if (!senderId || !auth.isAuthorizedSender) return;
    this.channels.attach(channel);
    const action = `${BUTTON_NAMESPACE}:${(callback ?? interaction)?.payload}`;
    await this.app.chat.receive({
      kind: "press",
      key: `openclaw:${channel}:${context.callbackId ?? context.interactionId ?? randomUUID()}`,
      conversation: addressOf({ ...context, id: conversationId }),
      sender: { id: personOf(channel, senderId), name: senderUsername, authorised: true },
      action,
      messageId: String(callback?.messageId ?? interaction?.messageId ?? interaction?.messageTs),
    });
    // A press is the one moment at which the host lets a card be changed.
    const { token } = readSubject(readAction(action)?.subject ?? "");
    const gate = await this.app.operations.as(THE_OPERATOR).gate(token);
    if (gate && gate.status !== "open") await respond.clearButtons?.().catch(() => {});
  }

  note(event: HookEvent, context: HookContext): void {
    this.details.set(detailKey(event, context), event);
  }

  /** A `/wf` that is no native command, answers to questions, a bound conversation, keywords and workflows' own commands. The rest is left to the host. */
  async message(event: HookEvent, context: HookContext): Promise<boolean> {
    const { content: text = "", messageId = randomUUID() } = event;
    const { channelId: channel, conversationId, senderId, accountId } = context;
    if (!channel || !conversationId || !senderId || channel === WEBCHAT || this.isHostCommand(text)) return false;
    const details = this.details.get(detailKey(event, context));
    const place: Place = {
      channel,
      id: details?.from || conversationId,
      threadId: details?.threadId,
      accountId,
      senderId,
    };
    if (text.includes("/wf")) this.passedOn.set(personOf(channel, senderId), true);
    if (!mayCommand(this.host, place)) return false;
    this.channels.attach(channel);
    const conversation = addressOf(place);
    const handled = await this.receive({
      kind: "message",
      key: `openclaw:${conversation}:${messageId}`,
      conversation,
      sender: { id: personOf(channel, senderId), name: details?.metadata?.senderName, authorised: true },
      id: messageId,
      text: text.replace(BOT_SUFFIX, "$1"),
      attachments: await Promise.all((details?.media ?? []).flatMap(({ path }) => (path ? attachmentAt(path) : []))),
      replyTo: event.replyToId,
      sentAt: event.timestamp,
    });
    if (handled) this.passedOn.delete(personOf(channel, senderId));
    return handled;
  }

  private async receive(message: Extract<Incoming, { kind: "message" }>): Promise<boolean> {
    const { key, conversation, sender, text } = message;
    const action = typedPress(text.trim());
    const incoming: Incoming = action ? { key, conversation, sender, kind: "press", action } : message;
    return (await this.app.chat.receive({ ...incoming, isShared: true, lacksPrompts: true })).handled;
  }

  private isHostCommand(text: string): boolean {
    return (
      text.startsWith("/") &&
      (/^\/start(?![\w-])/i.test(text) || this.host.sdk.hasControlCommand(text, this.host.config()))
    );
  }

  private originOf(context: CommandContext): Pick<Incoming, "conversation" | "sender"> {
    const { channel, senderId, from, accountId, messageThreadId: threadId, isAuthorizedSender } = context;
    if (channel === WEBCHAT) {
      const operator = context.gatewayClientScopes?.includes("operator.admin") === true;
      return {
        conversation: WEBCHAT_ADDRESS,
        sender: { id: WEBCHAT_ADDRESS, name: "the operator", operator, authorised: isAuthorizedSender },
      };
    }
    this.channels.attach(channel);
    const sender: Sender = {
      id: personOf(channel, senderId ?? ""),
      authorised: isAuthorizedSender && Boolean(senderId),
    };
    return { conversation: addressOf({ channel, id: from ?? senderId ?? "", accountId, threadId, senderId }), sender };
  }
}

/** The two hooks name a conversation differently, and its session alike. */
function detailKey({ messageId }: HookEvent, { channelId, accountId, sessionKey, senderId }: HookContext): string {
  return JSON.stringify([channelId, accountId, sessionKey, senderId, messageId]);
}

async function attachmentAt(path: string): Promise<Attachment> {
  return { name: basename(path).replace(STORED_SUFFIX, ""), size: (await stat(path)).size, read: () => readFile(path) };
}
