import { SCOPES } from "../../../adapters/slack/manifest.js";
import type { Fault, Write } from "../chat-driver.js";

export const BOT_TOKEN = "xoxb-1111-2222-loopbackBotToken";
export const APP_TOKEN = "xapp-1-A111-2222-loopbackAppToken";
export const TEAM = "T00000001";
export const BOT = "UBOT00001";

/** An answer of `ok: false`. With `isViolation`, the bot should have known better than to ask. */
export class Refusal extends Error {
  constructor(
    readonly code: string,
    readonly details: { isViolation?: boolean; why?: string; needed?: string; status?: number; seconds?: number } = {},
  ) {
    super(code);
  }
}

/** All that the loopback Slack holds. */
export class Workspace {
  origin = "";
  readonly settings = { botToken: BOT_TOKEN, appToken: APP_TOKEN, scopes: Object.keys(SCOPES), refusesUploads: false };
  readonly members = new Map([[BOT, "cuegate"]]);
  readonly channels = new Map<string, { hasBot: boolean; user?: string }>();
  readonly messages = [];
  readonly files = new Map();
  /** By person. */
  readonly modals = new Map();
  readonly notices = new Map<string, { text: string; buttons; conversation?: string }[]>();
  /** Commands, presses and submissions, by their trigger. */
  readonly interactions = new Map();
  readonly faults: Fault[] = [];
  readonly writes: Write[] = [];
  readonly violations: string[] = [];
  readonly acknowledgements: number[] = [];
  private count = 0;
  private lastMicroseconds = 0;

  newId(letter: string): string {
    return letter + String(++this.count).padStart(8, "0");
  }

  newTs(): string {
    this.lastMicroseconds = Math.max(this.lastMicroseconds + 1, Date.now() * 1000);
    return String(this.lastMicroseconds).replace(/\d{6}$/, ".$&");
  }

  directChannel(user: string): string {
    if (!this.members.has(user)) throw new Refusal("user_not_found");
    this.channels.set(`D${user.slice(1)}`, { hasBot: true, user });
    return `D${user.slice(1)}`;
  }

  /** The channel and thread of an address. */
  locate(conversation: string): { channel: string; thread_ts?: string } {
    const [, id, thread_ts] = /^slack:(?:channel:)?(\w+)(?:;thread=(.+))?$/.exec(conversation);
    return { channel: id.startsWith("U") ? this.directChannel(id) : id, thread_ts };
  }

  /** Where people see a message. A broadcast from a thread shows in its channel. */
  addressOf({ channel, thread_ts, reply_broadcast }: Record<string, string>): string {
    const { user } = this.channels.get(channel) ?? {};
    const thread = thread_ts && !reply_broadcast ? `;thread=${thread_ts}` : "";
    return `slack:${user ?? `channel:${channel}`}${thread}`;
  }

  find(channel: string, ts: string) {
    return this.messages.find((one) => one.channel === channel && one.ts === ts);
  }

  add(message) {
    const parent_user_id = message.thread_ts && this.find(message.channel, message.thread_ts)?.user;
    this.messages.push({ ts: this.newTs(), edits: 0, parent_user_id, ...message });
    return this.messages.at(-1);
  }

  notify(user: string, { blocks, text }, conversation?: string): void {
    const notice = { text: blocks ? shownText(blocks) : text, buttons: buttonsOf(blocks), conversation };
    this.notices.set(user, [...(this.notices.get(user) ?? []), notice]);
  }
}

/** The words of some blocks as a person reads them. */
export function shownText(blocks = []): string {
  const paragraphs = blocks.flatMap((block) => (block.type === "rich_text" ? block.elements : []));
  const sections = blocks.flatMap(({ text }) => (text?.type === "mrkdwn" ? text.text : []));
  return [...sections, ...paragraphs.map(({ elements }) => elements.map(({ text }) => text).join(""))].join("\n");
}

export function buttonsOf(blocks = []) {
  const { elements = [], block_id } = blocks.find(({ type }) => type === "actions") ?? {};
  return elements.map(({ text, value, action_id }) => ({ label: text.text, data: value, block_id, action_id }));
}
