import { randomUUID } from "node:crypto";
import { readFile, stat } from "node:fs/promises";
import { basename } from "node:path";
import { LRUCache } from "lru-cache";
import type { Cuegate } from "../../src/app/app-port.js";
import { readAction } from "../../src/chat/actions.js";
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

/** Turns the host's commands, presses and messages into what chat receives. */
export class Inbox {
  /** One hook tells of a message's files, sender and thread, and only a later one can claim it. */
  private readonly details = new LRUCache<string, HookEvent>({ max: 200 });

  constructor(
    private readonly app: Cuegate,
    private readonly host: Host,
    private readonly channels: Channels,
  ) {}

  async command(context: CommandContext): Promise<CommandResult> {
    const text = context.commandBody.trim();
    const action = typedPress(text);
    // The host gives a command no id, and drops repeats itself.
    const id = randomUUID();
    await this.app.chat.receive({
      ...this.originOf(context),
      key: `openclaw:${id}`,
      ...(action ? { kind: "press", action } : { kind: "message", id, text, attachments: [] }),
    });
    if (context.channel !== WEBCHAT) return { suppressReply: true };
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
    const gate = await this.app.operations.as(THE_OPERATOR).gate(readAction(action)?.subject ?? "");
    if (gate && gate.status !== "open") await respond.clearButtons?.().catch(() => {});
  }

  note(event: HookEvent, context: HookContext): void {
    this.details.set(detailKey(event, context), event);
  }

  /** Revise feedback, a bound conversation, keywords and workflows' own commands. The rest is left to the host. */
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
    if (!mayCommand(this.host, place)) return false;
    this.channels.attach(channel);
    const conversation = addressOf(place);
    const { handled } = await this.app.chat.receive({
      kind: "message",
      key: `openclaw:${conversation}:${messageId}`,
      conversation,
      sender: { id: personOf(channel, senderId), name: details?.metadata?.senderName, authorised: true },
      id: messageId,
      text,
      attachments: await Promise.all((details?.media ?? []).flatMap(({ path }) => (path ? attachmentAt(path) : []))),
      replyTo: event.replyToId,
      sentAt: event.timestamp,
    });
    return handled;
  }

  /** `/wf` comes this way too on some channels, before the host runs it as a command. */
  private isHostCommand(text: string): boolean {
    return (
      text.startsWith("/") &&
      (/^\/(wf|start)(?![\w-])/i.test(text) || this.host.sdk.hasControlCommand(text, this.host.config()))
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
