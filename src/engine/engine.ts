import { setTimeout as sleep } from "node:timers/promises";
import { hasEnded, type RunStatus } from "../core/state.js";
import type { Plan } from "../definition/plan.js";
import { messageOf } from "../system/log.js";
import { Admission } from "./admission.js";
import type { Answer, Command } from "./command.js";
import { cancel, decide, resume } from "./decisions.js";
import type { Change, Engine, RunView } from "./engine-port.js";
import { Loops } from "./loops.js";
import { Permissions } from "./permissions.js";
import { Plans } from "./plans.js";
import { duplicate } from "./refusal.js";
import { createRoster } from "./roster.js";
import { BOT_LOCK, type Setting } from "./setting.js";
import type { Commit, Committed, Enclosures } from "./store-port.js";
import { Upkeep } from "./upkeep.js";
import { viewOf } from "./view.js";

const DEFAULT_GRACE_MS = 3000;
/** A follower looks this often for what makes no commit: a worker's death. */
const FOLLOW_POLL_MS = 500;

const isStop = (status: RunStatus): boolean => status === "waiting" || hasEnded(status);

export function createEngine(setting: Setting): Engine {
  const { store, log } = setting;
  const listeners = new Set<(change: Change) => void>();
  /** Runs that callers in this process are waiting on, with how to wake each caller. */
  const followers = new Map<string, Set<(hasStopped?: boolean) => void>>();
  let wanted = (_event: string): boolean => true;
  let workerId: Promise<string> | undefined;
  let stopWatching: (() => void) | undefined;
  let closing: Promise<void> | undefined;

  const plans = new Plans(store);
  const roster = createRoster(setting, publish);
  const permissions = new Permissions(setting, publish, onChange);
  const loops: Loops = new Loops(
    {
      setting,
      plans,
      publish,
      ask: permissions.ask,
      workerId: enlist,
      accepts,
      isClosing: () => closing !== undefined,
    },
    (run) => upkeep.isServing || followers.has(run),
  );
  const upkeep = new Upkeep(setting, loops);
  const admission = new Admission(setting, roster, loops);
  const desk = { setting, loops, plans };

  async function send(command: Command, enclosures?: Enclosures): Promise<Answer> {
    if (closing) throw new Error("Cuegate is shutting down");
    const answer = await dispatch(command, enclosures);
    // A command that comes again is often refused for its own first effect, such as a busy workspace.
    const first = answer.refused && enclosures?.key !== undefined ? await store.seen(enclosures.key) : undefined;
    return first ? duplicate(first.run) : answer;
  }

  function dispatch(command: Command, enclosures?: Enclosures): Promise<Answer> {
    switch (command.type) {
      case "start":
        return admission.start(command, enclosures);
      case "decide":
        return decide(desk, command, enclosures);
      case "cancel":
        return cancel(desk, command, enclosures);
      case "resume":
        return resume(desk, command, enclosures);
      case "permit":
        return permissions.answer(command, enclosures);
    }
  }

  async function publish(commit: Commit): Promise<Committed> {
    const events = commit.events?.filter(({ name }) => wanted(name));
    const committed = await store.commit(events?.length === commit.events?.length ? commit : { ...commit, events });
    if (committed !== "committed") return committed;
    const { run, steps, filing } = commit.run ?? {};
    if (run && filing) {
      log.info({ run: run.id, workflow: run.workflow, status: run.status }, `${run.id} is ${run.status}`);
      upkeep.afterCommit(run);
      if (isStop(run.status)) for (const wake of followers.get(run.id) ?? []) wake(true);
    }
    const letters = Boolean(commit.letters?.length || commit.rewrites?.length);
    announce({ run, steps, letters, events: Boolean(events?.length) });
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
      announce({ letters: true, events: true });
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
    if (!setting.executes()) return false;
    if (upkeep.isServing || (!setting.prefersBot && setting.executors.missing(plan).length === 0)) return true;
    return !(await store.isHeld(BOT_LOCK));
  }

  async function view(id: string, detail?: "outline"): Promise<RunView | undefined> {
    const stored = await store.load(id, detail);
    if (!stored) return undefined;
    const gates = hasEnded(stored.run.status) ? [] : await store.gates({ run: id });
    const open = gates.filter(({ status }) => status === "open");
    return viewOf(stored, await plans.get(stored.planHash), open);
  }

  async function follow(id: string, signal?: AbortSignal): Promise<RunView> {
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
          if (run === undefined) throw new Error(`There is no run called "${id}".`);
          if (run && (isLeaving || isStop(run.status))) return run;
          await ((run?.status ?? status) === "queued" ? reconcile() : loops.attend(id));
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
    const { runs } = await store.unattended(setting.now());
    await Promise.all(runs.map((run) => loops.clearUp(run)));
  }

  async function shutDown(graceMs: number): Promise<void> {
    upkeep.close();
    const patience = new AbortController();
    await Promise.race([loops.whenIdle(), sleep(graceMs, undefined, { signal: patience.signal }).catch(() => {})]);
    patience.abort();
    for (const loop of loops.held()) loops.inBackground(() => loop.abandon());
    await loops.whenIdle();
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
    follow,
    onChange,
    workflows: roster.workflows,
    setEnabled: roster.setEnabled,
    admins: roster.admins,
    missing: (plan) => setting.executors.missing(plan),
    filterEvents(filter) {
      wanted = filter;
    },
    async serve() {
      watchOthers();
      await upkeep.serve();
    },
    reconcile,
    wake: (run) => loops.attend(run, false),
    async work(run) {
      await loops.attend(run, true);
      await loops.whenLetGo(run);
    },
    close(graceMs = DEFAULT_GRACE_MS) {
      closing ??= Promise.resolve().then(() => shutDown(graceMs));
      return closing;
    },
  };
}
