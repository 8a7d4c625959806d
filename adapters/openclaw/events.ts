import { LRUCache } from "lru-cache";
import type { Cuegate } from "../../src/app/app-port.js";
import type { Json } from "../../src/definition/plan.js";
import { contentHash } from "../../src/system/content-hash.js";
import { clip } from "../../src/system/shorten.js";
import type { EventOrigin } from "../../src/triggers/triggers-port.js";
import { mayCommand } from "./access.js";
import { addressOf, personOf, WEBCHAT } from "./address.js";
import type { HookContext, HookEvent, Host } from "./host-port.js";
import { isOurSession } from "./names.js";

/** Two copies of the plugin can each be told of one thing, a moment apart. */
const ECHO_MS = 2000;
const MAX_TEXT = 10_000;
const MAX_FIELD = 50_000;
/** Whole transcripts, and the host's own bookkeeping. */
const LEFT_OUT = new Set(["messages", "trace", "traceId", "spanId", "parentSpanId"]);
/** The host's wrapper around a tool that it offers by search. The tool's own call is reported too. */
const WRAPPER_TOOL = "tool_call";

/** Stores the host's hooks as `openclaw.*` events. */
export class HostEvents {
  private readonly heardAt = new LRUCache<string, number>({ max: 200 });

  constructor(
    private readonly app: Cuegate,
    private readonly host: Host,
  ) {}

  forward(hook: string, event: HookEvent, context: HookContext = {}): Promise<void> | undefined {
    const name = `openclaw.${hook}`;
    if (!this.app.triggers.wants(name) || isOurOwn(hook, event, context) || event.toolName === WRAPPER_TOOL)
      return undefined;
    const origin = hook === "message_received" ? this.originOf(event, context) : {};
    if (!origin) return undefined;
    const { channelId: channel, accountId, agentId, sessionKey } = context;
    // First, because a secret that is cut in two would no longer be found.
    const payload = bounded(
      this.app.operations.withoutSecrets(plain({ channel, accountId, agentId, sessionKey, ...event })),
    );
    const identity = event.toolCallId ? [event.runId, event.toolCallId] : payload;
    if (this.isEcho(contentHash(JSON.stringify([hook, identity])))) return undefined;
    return this.app.emit(name, payload, { source: "openclaw", ...origin });
  }

  /** Undefined for a stranger's message, which must start nothing. */
  private originOf({ from, threadId, messageId, metadata }: HookEvent, context: HookContext): EventOrigin | undefined {
    const { channelId: channel = "", senderId, accountId } = context;
    if (channel === WEBCHAT) return {};
    const place = { channel, id: from ?? "", threadId, accountId, senderId };
    if (!senderId || !mayCommand(this.host, place)) return undefined;
    const conversation = addressOf(place);
    const user = { id: personOf(channel, senderId), name: metadata?.senderName };
    return { conversation, user, key: messageId && `openclaw:${conversation}:${messageId}` };
  }

  private isEcho(fingerprint: string): boolean {
    const now = performance.now();
    if (now - (this.heardAt.get(fingerprint) ?? -Infinity) < ECHO_MS) return true;
    this.heardAt.set(fingerprint, now);
    return false;
  }
}

/** What a run does must not start runs, or a hook would feed itself. Our messages are those sent with no session. */
function isOurOwn(hook: string, event: HookEvent, context: HookContext): boolean {
  if (hook === "message_sent" && !(event.sessionKey ?? context.sessionKey)) return true;
  return [context.sessionKey, event.sessionKey, event.childSessionKey, event.targetSessionKey].some(isOurSession);
}

function plain(fields: object): Record<string, Json> {
  return JSON.parse(JSON.stringify(Object.fromEntries(Object.entries(fields).filter(([name]) => !LEFT_OUT.has(name)))));
}

/** A tool's result can be a whole file or picture. */
function bounded(fields: Record<string, Json>): Json {
  const entries = Object.entries(fields).map(([name, value]) => {
    const json = JSON.stringify(value, (_key, part) => (typeof part === "string" ? clip(part, MAX_TEXT) : part));
    return [name, json.length > MAX_FIELD ? clip(json, MAX_TEXT) : JSON.parse(json)];
  });
  return Object.fromEntries(entries);
}
