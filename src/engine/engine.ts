import { setTimeout as sleep } from "node:timers/promises";
import { hasEnded, type RunStatus } from "../core/state.js";
import type { Plan } from "../definition/plan.js";
import { messageOf } from "../system/log.js";
import { ActivityBuffer } from "./activity-buffer.js";
import { Admission } from "./admission.js";
import { permit, reply, tell } from "./agent-commands.js";
import type { Answer, EngineCommand } from "./command.js";
import { cancel, decide } from "./decisions.js";
import { BOT_LOCK, type EngineOptions } from "./engine-options.js";
import type { Change, Engine, RunView } from "./engine-port.js";
import { Loops } from "./loops.js";
import { passOnEvents } from "./pass-on-events.js";
import { Plans } from "./plans.js";
import { duplicate } from "./refusal.js";
import { wasEdited } from "./resume-latest.js";
import { previewResume, resume } from "./resume-run.js";
import { createRoster } from "./roster.js";
import { Slots } from "./slots.js";
import type { Commit, Committed, ExtraWrites } from "./store-port.js";
import { Upkeep } from "./upkeep.js";
import { viewOf } from "./view.js";
import { watchActivity } from "./watch-activity.js";

const ACTIVITY_PAGE = 1000;
const SHORT_WAIT_MS = 60_000;
const DEFAULT_GRACE_MS = 3000;
/** A follower looks this often for what makes no commit: a worker's death. */
const FOLLOW_POLL_MS = 500;

const isStop = (status: RunStatus): boolean => status === "waiting" || hasEnded(status);

/** Whether all that it waits for is a time so near that its follower may as well stay. */
function goesOnSoon({ status, gates, waits }: RunView, now: number): boolean {
  const isNear = (wait: RunView["waits"][number]): boolean =>
    wait.kind === "time" && wait.expiresAt - now <= SHORT_WAIT_MS;
  return status === "waiting" && gates.length === 0 && waits.length > 0 && waits.every(isNear);
}

export function createEngine(options: EngineOptions): Engine {
  const { store, log } = options;
  const listeners = new Set<(change: Change) => void>();
  /** Runs that callers in this process are waiting on, with how to wake each caller. */
  const followers = new Map<string, Set<(hasStopped?: boolean) => void>>();
  let wanted = (_event: string): boolean => true;
  let workerId: Promise<string> | undefined;
  let stopWatching: (() => void) | undefined;
  let closing: Promise<void> | undefined;

  const plans = new Plans(store);
  const roster = createRoster(options, publish);
  const activity = new ActivityBuffer({
    now: options.now,
    secrets: () => options.config().secrets,
    write: (run, entries) => loops.inBackground(() => publish({ activity: { run, entries } })),
  });
  const loops: Loops = new Loops(
    {
      options,
      plans,
      publish,
      activity,
      slots: new Slots(() => options.config().maxAgents),
      admins: roster.admins,
      workerId: enlist,
      accepts,
      isClosing: () => closing !== undefined,
    },
    (run) => upkeep.isServing || followers.has(run),
  );
  const upkeep = new Upkeep(options, loops);
  const admission = new Admission(options, roster, loops);
  const deps = { options, loops, plans };

  async function send(command: EngineCommand, extraWrites?: ExtraWrites): Promise<Answer> {
    if (closing) throw new Error("Cuegate is shutting down");
    const answer = await dispatch(command, extraWrites);
    // A command that comes again is often refused for its own first effect, such as a busy workspace.
    const first = answer.refused && extraWrites?.key !== undefined ? await store.seen(extraWrites.key) : undefined;
    return first ? duplicate(first.run) : answer;
  }

  function dispatch(command: EngineCommand, extraWrites?: ExtraWrites): Promise<Answer> {
    switch (command.type) {
      case "start":
        return admission.start(command, extraWrites);
      case "decide":
        return decide(deps, command, extraWrites);
      case "cancel":
        return cancel(deps, command, extraWrites);
      case "resume":
        return resume(deps, command, extraWrites);
      case "permit":
        return permit(deps, command, extraWrites);
      case "reply":
        return reply(deps, command, extraWrites);
      case "tell":
        return tell(deps, command, extraWrites);
    }
  }

  async function publish(commit: Commit): Promise<Committed> {
    const events = commit.events?.filter(({ name }) => wanted(name));
    const committed = await store.commit(events?.length === commit.events?.length ? commit : { ...commit, events });
    if (committed !== "committed") return committed;
    const { run, steps, index } = commit.run ?? {};
    if (run && index) {
      log.info({ run: run.id, workflow: run.workflow, status: run.status }, `${run.id} is ${run.status}`);
      upkeep.afterCommit(run);
      if (isStop(run.status)) for (const wake of followers.get(run.id) ?? []) wake(true);
    }
    if (events?.length && upkeep.isServing) upkeep.passOnEvents();
    const outbox = Boolean(commit.outbox?.length || commit.rewrites?.length);
    const logged = commit.activity?.entries.length ? commit.activity.run : undefined;
    announce({ run, steps, outbox, events: Boolean(events?.length), activity: logged });
    return committed;
  }

  function announce(change: Change): void {
    for (const listener of listeners) {
      try {
        listener(change);
      } catch (error) {
        log.error({ run: change.run?.id }, `a listener failed: ${messageOf(error)}`);
      }
    }
  }

  function onChange(listener: (change: Change) => void): () => void {
    watchOthers();
    listeners.add(listener);
    return () => listeners.delete(listener);
  }

  function watchOthers(): void {
    if (closing) return;
    stopWatching ??= store.watch(() => {
      for (const loop of loops.held()) loops.inBackground(() => loop.refresh());
      if (upkeep.isServing) upkeep.requestSweep();
      for (const waiting of followers.values()) for (const wake of waiting) wake();
      announce({ outbox: true, events: true, activity: true });
    });
  }

  function enlist(): Promise<string> {
    watchOthers();
    workerId ??= store.enlist().catch((error) => {
      workerId = undefined;
      throw error;
    });
    return workerId;
  }

  /** A command leaves a run to the bot when only the bot has its agents or capabilities. */
  async function accepts(plan: Plan): Promise<boolean> {
    if (!options.executes()) return false;
    if (upkeep.isServing || (!options.prefersBot && options.executors.missing(plan).length === 0)) return true;
    return !(await store.isHeld(BOT_LOCK));
  }

  async function view(id: string, detail?: "outline"): Promise<RunView | undefined> {
    const stored = await store.load(id, detail ?? "top-level");
    if (!stored) return undefined;
    const open = hasEnded(stored.run.status) ? [] : await store.openWaits({ run: id });
    const plan = await plans.get(stored.planHash);
    return { ...viewOf(stored, plan, open), isEdited: wasEdited(deps, stored, plan) || undefined };
  }

  async function follow(id: string, signal?: AbortSignal): Promise<RunView | undefined> {
    watchOthers();
    let release = (_hasStopped: boolean): void => {};
    const wake = (hasStopped?: unknown): void => release(hasStopped === true);
    const waiting = followers.get(id) ?? new Set();
    followers.set(id, waiting.add(wake));
    const timer = setInterval(wake, FOLLOW_POLL_MS);
    signal?.addEventListener("abort", wake);
    try {
      for (let hasStopped = false; ; ) {
        const woken = new Promise<boolean>((resolve) => {
          release = resolve;
        });
        const isLeaving = signal?.aborted || closing !== undefined;
        if (isLeaving || !loops.isBusyWith(id)) {
          // The whole run may be large, so it is read only when it is likely to be the answer.
          const status = hasStopped ? undefined : (await store.header(id))?.run.status;
          const run = status === undefined || isStop(status) || isLeaving ? await view(id) : null;
          if (run === undefined) return undefined;
          if (run && (isLeaving || (isStop(run.status) && !goesOnSoon(run, options.now())))) return run;
          await ((run?.status ?? status) === "queued" ? reconcile() : loops.reconcileRun(id));
        }
        hasStopped = await woken;
        await loops.whenCommitted(id);
      }
    } finally {
      clearInterval(timer);
      signal?.removeEventListener("abort", wake);
      waiting.delete(wake);
      if (waiting.size === 0) followers.delete(id);
    }
  }

  async function reconcile(): Promise<void> {
    await passOnEvents(options, loops);
    const { runs } = await store.unattended(options.now());
    await Promise.all(runs.map((run) => loops.clearUp(run)));
  }

  async function shutDown(graceMs: number): Promise<void> {
    upkeep.close();
    const patience = new AbortController();
    await Promise.race([loops.whenIdle(), sleep(graceMs, undefined, { signal: patience.signal }).catch(() => {})]);
    patience.abort();
    for (const loop of loops.held()) loops.inBackground(() => loop.abandon());
    await loops.whenIdle();
    activity.flush();
    loops.inBackground(() => upkeep.prune());
    await loops.whenIdle();
    stopWatching?.();
    for (const waiting of followers.values()) for (const wake of waiting) wake();
    while (followers.size > 0) await sleep(1);
  }

  return {
    send,
    post: publish,
    view,
    previewResume: (run, from) => previewResume(deps, run, from),
    follow,
    activity: (run, after = 0, limit = ACTIVITY_PAGE) => store.activity(run, { after, limit }),
    watch: (run, page) => watchActivity({ store, onChange }, run, page),
    onChange,
    workflows: roster.workflows,
    summaries: roster.summaries,
    setEnabled: roster.setEnabled,
    admins: roster.admins,
    missing: (plan) => options.executors.missing(plan),
    filterEvents(filter) {
      wanted = filter;
    },
    async serve() {
      watchOthers();
      await upkeep.serve();
    },
    reconcile,
    wake: (run) => loops.reconcileRun(run, false),
    async work(run) {
      await loops.reconcileRun(run, true);
      await loops.whenLetGo(run);
    },
    close(graceMs = DEFAULT_GRACE_MS) {
      closing ??= Promise.resolve().then(() => shutDown(graceMs));
      return closing;
    },
  };
}
