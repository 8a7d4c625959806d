import { LRUCache } from "lru-cache";
import type { Services } from "../../app/services-port.js";
import { progressTopic } from "../../core/announce.js";
import type { Rewrite } from "../../core/notice.js";
import type { Run } from "../../core/state.js";
import type { Change } from "../../engine/engine-port.js";
import { RunActivity } from "./run-activity.js";

const TICK_MS = 250;
/** A card needs only the end of the log: this many commits of it. */
const LOOK_BACK = 200;

/** A run that is shown live. */
export interface LiveRun {
  readonly activity: RunActivity;
  /** When its card is out of date even if the run does nothing, as it shows a time. */
  staleAt: number;
}

type RunFacts = Pick<Run, "id" | "trigger" | "createdAt" | "resumes">;

interface Followed extends LiveRun {
  run: RunFacts;
  /** Where its answer is written, if it is a session's. */
  draft?: { conversation: string; isPosted: boolean };
  cursor?: number;
  hasUnread: boolean;
  hasChanged: boolean;
  /** Its card has been queued and not drawn yet. A chat that cannot be written to thus costs no more commits. */
  isQueued: boolean;
  reading: Promise<unknown>;
}

const draftTopic = (run: string, resumes: number): string => `draft:${run}:${resumes}`;

/**
 * Follows the logs of running runs, and has their cards drawn again when there is something new to show. It sends
 * nothing: a redraw is an outbox entry like any other, so it keeps to the chat's pace and makes way for gates.
 */
export class LiveRuns {
  private readonly followed = new Map<string, Followed>();
  private readonly notStreamed = new LRUCache<string, true>({ max: 500 });
  private timer?: NodeJS.Timeout;
  private isClosed = false;

  constructor(
    private readonly services: Services,
    private readonly canDraw: (conversation: string) => boolean,
    private readonly inBackground: (work: Promise<void>) => void,
  ) {}

  hear({ run, activity }: Change): void {
    if (run?.status === "running") this.stream(run);
    const grown = activity === true ? this.followed.values() : [this.followed.get(activity ?? "")];
    for (const one of grown) {
      if (!one) continue;
      one.hasUnread = true;
      // The first words do not wait for the tick.
      if (one.draft?.isPosted === false) this.inBackground(this.postDraft(one));
    }
  }

  /** From now on shows the run's answer as it is written, if it is a session's. */
  stream(run: Run): void {
    const { conversation } = run.trigger;
    if (conversation === undefined || this.followed.has(run.id) || !this.canDraw(conversation)) return;
    // A wide run commits thousands of times a second, and each look-up checks the disk.
    if (this.notStreamed.has(run.id)) return;
    const plan = this.services.catalog.find(run.workflow)?.plan;
    // A quiet session may end with no message, and nothing would then take the draft's place.
    if (plan?.mode === "session" && !plan.quiet) this.follow(run, { conversation, isPosted: false });
    else this.notStreamed.set(run.id, true);
  }

  /** For a card that is about to be drawn: the run as its log has it now. It is then kept up to date. */
  async toDraw(run: RunFacts, isDraft = false): Promise<LiveRun> {
    const draft = isDraft ? { conversation: run.trigger.conversation ?? "", isPosted: true } : undefined;
    const one = this.followed.get(run.id) ?? this.follow(run, draft);
    one.run = run;
    await this.read(one);
    one.hasChanged = one.isQueued = false;
    one.staleAt = Number.POSITIVE_INFINITY;
    return one;
  }

  /** Whether the chat already shows what a session is at, so that a typing indicator would add nothing. */
  isShown(run: string): boolean {
    const one = this.followed.get(run);
    return Boolean(one?.draft?.isPosted) || one?.activity.doing()?.kind === "asking";
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
    this.followed.clear();
  }

  private follow(run: RunFacts, draft: Followed["draft"]): Followed {
    const one: Followed = {
      run,
      draft,
      activity: new RunActivity(draft !== undefined),
      cursor: draft && 0,
      staleAt: Number.POSITIVE_INFINITY,
      hasUnread: true,
      hasChanged: false,
      isQueued: false,
      reading: Promise.resolve(),
    };
    this.followed.set(run.id, one);
    this.tickSoon();
    return one;
  }

  private tickSoon(): void {
    if (this.timer || this.isClosed || this.followed.size === 0) return;
    const done = (): void => {
      this.timer = undefined;
      this.tickSoon();
    };
    this.timer = setTimeout(() => this.inBackground(this.tick().finally(done)), TICK_MS).unref();
  }

  /** One commit queues the cards of all runs. */
  private async tick(): Promise<void> {
    const due: Followed[] = [];
    for (const one of [...this.followed.values()]) {
      await (one.draft?.isPosted === false ? this.postDraft(one) : this.read(one));
      const { status = "running" } = one.activity;
      if (status !== "running" && status !== "queued") this.followed.delete(one.run.id);
      else if (one.draft?.isPosted !== false && !one.isQueued && (one.hasChanged || one.staleAt <= Date.now()))
        due.push(one);
    }
    if (due.length === 0 || this.isClosed) return;
    await this.queue(due, () => this.services.operations.commit({ rewrites: due.map(rewriteOf) }));
  }

  private async postDraft(one: Followed): Promise<void> {
    await this.read(one);
    const { run, draft, activity } = one;
    if (!draft || draft.isPosted || activity.text === "" || activity.status !== "running" || this.isClosed) return;
    draft.isPosted = true;
    const { topic, notice } = rewriteOf(one);
    const outbox = [{ conversation: draft.conversation, run: run.id, topic, notice }];
    const { operations } = this.services;
    await this.queue([one], async () => {
      // A process that has since died may have posted it.
      const committed = await operations.commit({ key: `${topic}:${run.createdAt}`, outbox });
      if (committed === "duplicate") await operations.commit({ rewrites: [{ topic, notice }] });
    });
  }

  private async queue(runs: Followed[], commit: () => Promise<unknown>): Promise<void> {
    for (const one of runs) one.isQueued = true;
    await commit().catch((error) => {
      for (const one of runs) one.isQueued = false;
      throw error;
    });
  }

  /** One read at a time, so that no entry is counted twice. */
  private read(one: Followed): Promise<void> {
    const { store, engine } = this.services;
    const read = one.reading.then(async () => {
      if (!one.hasUnread) return;
      one.hasUnread = false;
      one.cursor ??= Math.max(0, (await store.lastActivity(one.run.id)) - LOOK_BACK);
      for (;;) {
        const entries = await engine.activity(one.run.id, one.cursor);
        if (entries.length === 0) return;
        for (const entry of entries) one.hasChanged = one.activity.add(entry) || one.hasChanged;
        one.cursor = entries.at(-1)?.seq;
      }
    });
    one.reading = read.catch(() => (one.hasUnread = true));
    return read;
  }
}

function rewriteOf({ run, draft }: Followed): Rewrite {
  const notice = { kind: "progress", run: run.id } as const;
  if (!draft) return { topic: progressTopic(run), notice };
  const resumes = run.resumes ?? 0;
  return { topic: draftTopic(run.id, resumes), notice: { ...notice, draft: resumes } };
}
