import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Cuegate } from "../../src/app/app-port.js";
import type { Outgoing, Platform } from "../../src/chat/platform-port.js";
import { THE_OPERATOR } from "../../src/operations/caller.js";
import { WEBCHAT } from "./address.js";
import { channelPlatform } from "./channel-platform.js";
import type { Host } from "./host-port.js";
import { withTypedButtons } from "./host-text.js";

/** Everyone in the web chat has signed in to the gateway, and they share one conversation. */
export const WEBCHAT_ADDRESS = `${WEBCHAT}:operator`;
/** Settings under `channels` that are not channels. */
const NOT_CHANNELS = new Set(["defaults", "modelByChannel"]);
const COLLECT_MS = 5000;
const POLL_MS = 10;

/** Keeps a platform attached for each of the host's channels. */
export class Channels {
  private readonly attached = new Set<string>([WEBCHAT]);
  private readonly oneAtATime = pLimit(1);

  constructor(
    private readonly app: Cuegate,
    private readonly host: Host,
  ) {
    // Delivery keeps mail only for a platform that it has seen attached. It has not started, so nothing is sent now.
    app.chat.attach(webchatPlatform([]))();
    this.attachConfigured();
    // A channel can be added while the gateway runs.
    app.operations.onChange(({ outbox }) => outbox && this.attachConfigured());
  }

  attach(channel: string): void {
    if (this.attached.has(channel) || NOT_CHANNELS.has(channel)) return;
    this.attached.add(channel);
    this.app.chat.attach(channelPlatform(channel, this.host, () => this.app.config));
  }

  /** What is waiting for the web chat. It stays in the outbox until a command's answer can carry it. */
  collectWebchat(): Promise<string[]> {
    return this.oneAtATime(() => this.drainWebchat());
  }

  private attachConfigured(): void {
    for (const channel of Object.keys(this.host.config().channels ?? {})) this.attach(channel);
  }

  private async drainWebchat(): Promise<string[]> {
    const { chat, operations } = this.app;
    const webchat = operations.as({ ...THE_OPERATOR, conversation: WEBCHAT_ADDRESS });
    const texts: string[] = [];
    const detach = chat.attach(webchatPlatform(texts));
    try {
      const isWaiting = async (): Promise<boolean> =>
        (await webchat.messagesHere({ status: "pending", limit: 1 })).length > 0;
      for (const deadline = Date.now() + COLLECT_MS; Date.now() < deadline && (await isWaiting()); )
        await sleep(POLL_MS);
    } finally {
      detach();
    }
    return texts;
  }
}

function webchatPlatform(texts: string[]): Platform {
  return {
    name: WEBCHAT,
    markup: "markdown",
    limits: { textLength: 16_000, fileBytes: 0 },
    async send(_conversation: string, message: Outgoing, nonce: string) {
      texts.push(withTypedButtons(message));
      return nonce;
    },
  };
}
