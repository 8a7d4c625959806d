import { setTimeout as sleep } from "node:timers/promises";

/** Waits for `find` to give something. Unlike `expect.poll`, it works in concurrent tests and in benchmarks. */
export async function until<T>(find: () => T | Promise<T>, what: string | (() => string)): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + 45_000, pause = growingPause(10); Date.now() < deadline; await pause()) {
    const found = await find();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${typeof what === "string" ? what : what()}`);
}

/** Pauses between two looks at something. They grow to 50 ms, as frequent looks take the CPU from what is awaited. */
export function growingPause(firstMs: number): () => Promise<void> {
  const began = performance.now();
  return () => sleep(Math.min(50, Math.max(firstMs, (performance.now() - began) / 4)));
}

/** How a test uses a chat platform the way people do. Each loopback server offers one. */
export interface ChatDriver {
  readonly platform: string;
  /** The part of `cuegate.yaml` that points a bot at this server and lets these people use it. */
  config(allowed: Person[]): Record<string, unknown>;
  /** Resolves once a bot is connected and can be given commands. After a kill, it waits for the next bot. */
  ready(): Promise<void>;

  /** The same name gives the same person. */
  person(name: string): Person;
  /** The address of a new conversation that everyone is in. */
  group(): string;
  /** The address of a new thread or topic. */
  thread(): string;

  /** Text that starts with `/wf` is sent as the platform sends commands, such as `/wf run NAME k=v`. */
  say(person: Person, conversation: string, text: string, files?: SentFile[]): Promise<void>;
  /** Presses the button whose label contains `label`, on the message as it was when read, so old cards can be tried. */
  press(person: Person, message: SeenMessage, label: string): Promise<void>;
  /**
   * Waits for a form or reply prompt that has not been answered, then fills its first field. `by` submits the one
   * that was shown to `person` as someone else, and leaves it open.
   */
  answer(person: Person, conversation: string, text: string, by?: Person): Promise<void>;
  /** Replies to one of the bot's messages. */
  reply(person: Person, message: SeenMessage, text: string, files?: SentFile[]): unknown;
  /** On a platform with forms: waits for one, and changes these fields, named by part of their label, before submitting it. */
  fill?(person: Person, values: Record<string, string | string[]>): Promise<void>;
  /** Sends text of any length as the platform's own client does: in several messages, or as a file. */
  paste(person: Person, conversation: string, text: string): void;
  /** Forwards what someone else wrote, with the sender's own comment if there is one. */
  forward(person: Person, conversation: string, original: { text: string; file?: SentFile }, comment?: string): void;
  /** Replies with `text` to what someone else wrote. */
  quote(person: Person, conversation: string, original: { text: string; file?: SentFile }, text: string): void;
  /** Changes the text of the last message that anyone sent. */
  editLast(text: string): void;
  /** Delivers the last `say`, `press` or `answer` again, with the same ids. */
  repeat(): Promise<void>;

  /** Copies of the bot's messages that the whole conversation sees, oldest first, as last edited. */
  messages(conversation: string): SeenMessage[];
  /** What only this person was shown, oldest first: toasts and ephemeral replies. */
  notices(person: Person): string[];
  /** Every try at a send or an edit, refused ones too. */
  readonly writes: Write[];
  /** For each command, press and answer, the milliseconds from handing it to the bot to the bot's first response. */
  readonly acknowledgements: number[];
  /** Rules of the platform that the bot broke, in words. Injected faults are not among them. */
  readonly violations: string[];

  /** Applies to the next send or edit that it matches, once. */
  inject(fault: Fault): void;
  /** Drops every connection and refuses new ones, until `restore` listens on the same port. Messages are kept. */
  outage(): Promise<void>;
  restore(): Promise<void>;
  close(): Promise<void>;
}

export interface DriverOptions {
  /** Answers 429, and records a violation, when the bot sends faster than the platform allows. Off by default. */
  floodLimits?: boolean;
}

export interface Person {
  name: string;
  /** As `allow` lists it. */
  id: string;
  /** `platform:id`, which is also the address of their private conversation. */
  address: string;
}

export interface SentFile {
  name: string;
  bytes: Uint8Array;
  image?: boolean;
}

export interface SeenMessage {
  id: string;
  conversation: string;
  /** The text or caption. Telegram's tags are parsed away; Discord's Markdown is as sent. */
  text: string;
  buttons: { label: string; data: string }[];
  files: SentFile[];
  edits: number;
  /** It arrived without a sound. */
  silent?: boolean;
  /** The id of the message that it points to. */
  replyTo?: string;
}

export interface Write {
  kind: "send" | "edit";
  conversation: string;
  /** `Date.now()` on arrival. */
  at: number;
  status: number;
}

export type Fault = {
  /** Any, when left out. */
  conversation?: string;
  on?: Write["kind"];
  /** Only a message whose text contains this. */
  containing?: string;
} & (
  | /** A 429. Writing to that conversation again before the time is up is a violation. */
  { kind: "rate-limit"; seconds: number }
  /** Stores the message, then cuts the connection instead of answering. */
  | { kind: "cut" }
  /** Stores nothing, and answers with this status: 500 for a passing failure, 403 for a lasting one. */
  | { kind: "error"; status: number }
);
