import { setTimeout as sleep } from "node:timers/promises";
import { RecordSpace } from "../../engine/record-space.js";
import { type Operations, StoreError } from "../../operations/operations-port.js";
import type { Incoming, Message } from "../platform-port.js";
import { MessageOrder } from "./message-order.js";
import { belongsTo, joined, waitAfter } from "./pieces.js";
import { hasVoiceNote } from "./voice-notes.js";

/** Most events are dealt with sooner, and are never written twice. */
const JOURNAL_AFTER_MS = 15;
/** As long as Telegram keeps a message, and as Discord's link to a file lasts. */
const JOURNAL_KEPT_MS = 24 * 60 * 60_000;
/** After a restart the rest of a message may still be with the platform, and the first request is a slow one. */
const WAIT_AFTER_RESTART_MS = 4000;
const RETRY_DELAYS_MS = [100, 1000, 5000];

/** What an adapter knows of its platform's events, which have to be plain JSON. */
export interface InboxSource<Event> {
  /** Names the journal, so it is unique to the platform and the bot. */
  name: string;
  /** Unique, the same when the event comes again, and sorting in the order of arrival. */
  idOf(event: Event): string;
  /** Events that give the same value are dealt with in order. */
  queueOf(event: Event): string;
  incomingOf(event: Event): Incoming | undefined;
  /** Hands the whole message to chat, and says whether it was ours. `event` is its first piece. */
  deliver(incoming: Incoming | undefined, event: Event): Promise<boolean>;
  /** The event stays in the journal for the next start. */
  onFailure(error: unknown): void;
}

export interface Accepted {
  /** Resolves once the event, or all that it causes, is on disk. Only then may it be confirmed. */
  stored: Promise<void>;
  /** Whether it was ours. It never rejects, and the pieces of one message share it. */
  handled: Promise<boolean>;
  /** It is, or may be, one of several pieces, so `handled` can depend on events that have yet to be accepted. */
  isPiece: boolean;
}

interface Job<Event> {
  events: Event[];
  /** The events as messages, when they are. */
  pieces: Message[];
  /** It may have more pieces until this time, by `performance.now()`. */
  completeAt: number;
  /** Ends the wait for that time, after it has changed. */
  wake?(): void;
  isFinished: boolean;
  journalled: Set<Event>;
}

type Entry<Event> = { job: Job<Event>; handled: Promise<boolean> };

/**
 * Hands a platform's events to chat: conversations side by side, each in order, and a message that came in pieces as
 * one. An event that takes a while (a download, a further piece, a failing store) is written to a journal, so that it
 * can be confirmed and a restart still finds it.
 */
export class Inbox<Event> {
  private readonly space: RecordSpace<Event>;
  private readonly queues = new MessageOrder();
  /** Each speaker's newest message, until chat is given it. */
  private readonly newest = new Map<string, Entry<Event>>();
  private readonly open = new Map<string, Entry<Event>>();
  private readonly closing = new AbortController();

  constructor(
    private readonly operations: Pick<Operations, "commit" | "records" | "hasSeen">,
    private readonly source: InboxSource<Event>,
  ) {
    this.space = new RecordSpace(source.name);
  }

  /** Takes up what an earlier process confirmed and did not finish. */
  async replay(): Promise<void> {
    for (const { key, value: event } of await this.operations.records.list(this.space)) {
      const { job } = this.open.get(key) ?? this.enqueue(event, WAIT_AFTER_RESTART_MS);
      job.journalled.add(event);
    }
  }

  accept(event: Event): Accepted {
    const { job, handled } = this.open.get(this.source.idOf(event)) ?? this.enqueue(event);
    const stored = Promise.race([handled, sleep(JOURNAL_AFTER_MS)]).then(async () => {
      if (!job.isFinished) await this.keep(job, [event]);
    });
    return { stored, handled, isPiece: job.events.length > 1 || job.completeAt > performance.now() };
  }

  /** Starts nothing more. What has not begun is in the journal. */
  async close(): Promise<void> {
    this.closing.abort();
    for (const { job } of this.open.values()) job.wake?.();
    await Promise.race([this.queues.drained(), sleep(1000, undefined, { ref: false })]);
  }

  private enqueue(event: Event, leastWaitMs = 0): Entry<Event> {
    const incoming = this.source.incomingOf(event);
    const piece = incoming?.kind === "message" ? incoming : undefined;
    const waitMs = piece ? waitAfter(piece) : 0;
    const conversation = this.source.queueOf(event);
    const sender = incoming?.sender.id ?? "";
    const speaker = `${conversation} ${sender}`;
    let entry = this.newest.get(speaker);
    if (!entry || !piece || !belongsTo(entry.job.pieces, piece)) {
      // Its sender has gone on to something else, so the earlier message is whole.
      if (entry && piece && !piece.isEdit) completeIn(entry.job, 0);
      const job: Job<Event> = { events: [], pieces: [], completeAt: 0, isFinished: false, journalled: new Set() };
      const isSlow = waitMs > 0 || (piece !== undefined && hasVoiceNote(piece));
      entry = { job, handled: this.queues.run({ conversation, sender, isSlow }, () => this.work(job, speaker)) };
      if (!piece?.isEdit) this.newest.set(speaker, entry);
    }
    entry.job.events.push(event);
    if (piece) entry.job.pieces.push(piece);
    completeIn(entry.job, waitMs && Math.max(waitMs, leastWaitMs));
    this.open.set(this.source.idOf(event), entry);
    return entry;
  }

  private async work(job: Job<Event>, speaker: string): Promise<boolean> {
    const { signal } = this.closing;
    try {
      while (job.completeAt > performance.now() && !signal.aborted) await nextChange(job);
      if (this.newest.get(speaker)?.job === job) this.newest.delete(speaker);
      const isHandled = await this.withRetries(() => this.deliver(job));
      job.isFinished = true;
      const records = [...job.journalled].map((event) => this.space.remove(this.source.idOf(event)));
      if (records.length > 0) await this.operations.commit({ records });
      return isHandled;
    } catch (error) {
      if (!signal.aborted) this.source.onFailure(error);
      return true;
    } finally {
      for (const event of job.events) this.open.delete(this.source.idOf(event));
    }
  }

  private async deliver(job: Job<Event>): Promise<boolean> {
    const { operations, source } = this;
    const [event, ...more] = job.events;
    if (event === undefined) return false;
    // Chat changes what it is given, so each try starts from the events.
    if (more.length === 0) return source.deliver(source.incomingOf(event), event);
    const pieces = job.events.flatMap((one) => source.incomingOf(one) ?? []).filter((one) => one.kind === "message");
    // What has been dealt with can come again, and must not swallow a new message that follows it.
    while (pieces[0] && (await operations.hasSeen(pieces[0].key))) pieces.shift();
    const [first, ...rest] = pieces;
    if (!first) return true;
    // Chat commits only the first piece's key. The others are spent here, once the journal can bring them back, so
    // that one which the platform repeats after a crash is not taken for a message of its own.
    await this.keep(job, job.events);
    await Promise.all(rest.map(({ key }) => operations.commit({ key })));
    return source.deliver(joined([first, ...rest]), event);
  }

  private async withRetries(deliver: () => Promise<boolean>): Promise<boolean> {
    const { signal } = this.closing;
    for (let tries = 0; ; tries++) {
      signal.throwIfAborted();
      try {
        return await deliver();
      } catch (error) {
        // A full disk is waited out. Any other fault may be this event's own, and must not hold up its chat.
        const delay = RETRY_DELAYS_MS[tries] ?? (error instanceof StoreError ? RETRY_DELAYS_MS.at(-1) : undefined);
        if (delay === undefined) throw error;
        await sleep(delay, undefined, { signal });
      }
    }
  }

  private async keep(job: Job<Event>, events: Event[]): Promise<void> {
    for (const event of events) job.journalled.add(event);
    const expiresAt = Date.now() + JOURNAL_KEPT_MS;
    await this.operations.commit({
      records: events.map((one) => this.space.put(this.source.idOf(one), one, expiresAt)),
    });
  }
}

function completeIn(job: Job<unknown>, waitMs: number): void {
  job.completeAt = waitMs && performance.now() + waitMs;
  job.wake?.();
}

function nextChange(job: Job<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, job.completeAt - performance.now());
    job.wake = () => {
      clearTimeout(timer);
      resolve();
    };
  });
}
