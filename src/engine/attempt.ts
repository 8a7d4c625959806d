import type { StepActivity } from "../core/activity.js";
import type { Snapshot } from "../core/state.js";
import type { Told } from "../core/step-state.js";
import type { Outcome, Task } from "../core/task.js";
import type { AgentRequest, Wait } from "../core/wait.js";
import { contentHash } from "../system/content-hash.js";
import { messageOf } from "../system/log.js";
import { fileWithoutSecrets } from "../system/redact.js";
import { MAX_TIMER_MS } from "../system/timer-limit.js";
import type { ActivityBuffer, ActivityWriter } from "./activity-buffer.js";
import { searchEvents } from "./awaited-events.js";
import type { EngineOptions } from "./engine-options.js";
import type { TaskContext } from "./executor-port.js";
import type { BudgetShare } from "./shared-budgets.js";
import type { Reservations } from "./slots.js";
import type { Blob } from "./store-port.js";

/** An executor that ignores its signal, such as an embedder's capability, is abandoned after this. */
const STOP_WAIT_MS = 10_000;

/** The error of an attempt that the scheduler no longer wants. */
export const STOPPED = "stopped";

export interface AttemptDeps {
  options: EngineOptions;
  activity: ActivityBuffer;
  reservations: Reservations;
  ask(task: Task, request: AgentRequest, signal: AbortSignal): Promise<RequestResult>;
  decline(task: Task, heard: number): void;
}

/** The wait as it ended, if one was opened; and the scopes that the run is allowed. */
export interface RequestResult {
  wait?: Wait;
  allowed?: string[];
}

/** What keeps an attempt from beginning, and would keep the next one too. */
export class Hopeless extends Error {}

/** One task being performed: its clock, its signal and the bytes that it keeps. */
export class Attempt implements TaskContext {
  readonly blobs: Blob[] = [];
  /** Never rejects. */
  readonly outcome: Promise<Outcome>;
  isOver = false;
  private controller?: AbortController;
  private stopped?: string;
  private hasAsked = false;
  private messages: Told[];
  /** Set once its agent has said that it takes no more messages: how many it took. */
  private heardInAll?: number;
  private writer?: ActivityWriter;
  private timer?: NodeJS.Timeout;
  private clock?: { leftMs: number; since: number; pauses: number };
  private settle: (outcome: Outcome) => void = () => {};

  constructor(
    readonly task: Task,
    readonly budget: BudgetShare,
    private readonly deps: AttemptDeps,
    /** What has to be over first. A rejection fails the attempt. */
    after: Promise<unknown> | undefined,
  ) {
    this.messages = toldIn(task);
    this.outcome = new Promise((resolve) => {
      this.settle = resolve;
    });
    this.perform(after).then(
      (outcome) => this.finish(outcome),
      (error) => this.finish({ ok: false, error: messageOf(error), final: error instanceof Hopeless }),
    );
  }

  /** Made on first use, as most steps end before anyone listens. */
  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    if (this.stopped !== undefined) this.controller.abort(new Error(this.stopped));
    return this.controller.signal;
  }

  stop(reason: string): void {
    if (this.stopped !== undefined || this.isOver) return;
    this.stopped = reason;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.finish({ ok: false, error: reason }), STOP_WAIT_MS);
    this.controller?.abort(new Error(reason));
  }

  untimed = async <T>(waiting: Promise<T>): Promise<T> => {
    const { clock } = this;
    if (clock && clock.pauses++ === 0 && this.stopped === undefined) {
      clearTimeout(this.timer);
      clock.leftMs -= performance.now() - clock.since;
    }
    try {
      return await waiting;
    } finally {
      if (clock && --clock.pauses === 0) this.runClock();
    }
  };

  emit = (activity: StepActivity): void => {
    if (this.isOver) return;
    this.writer ??= this.deps.activity.open(this.task);
    this.writer.emit(activity);
  };

  keep = (name: string, found: Uint8Array): Snapshot => {
    const hash = contentHash(found);
    const bytes = fileWithoutSecrets(found, this.deps.options.config().secrets);
    if (!bytes) return { name, hash, size: found.length, withheld: "it holds a secret, and is not text" };
    this.blobs.push({ run: this.task.run.id, hash, bytes });
    return { name, hash, size: bytes.length };
  };

  askPermission: TaskContext["askPermission"] = async (request, { scope, isForAdmins } = {}) => {
    const scopeKey = contentHash(JSON.stringify([scope ?? request, isForAdmins === true]));
    const { wait, allowed } = await this.ask({ kind: "permission", request, scope, scopeKey, isForAdmins });
    if (wait?.kind !== "permission") return allowed?.includes(scopeKey) ?? false;
    return wait.decision !== undefined && wait.decision.choice !== "deny";
  };

  askPerson: TaskContext["askPerson"] = async (question, options = []) => {
    const { wait } = await this.ask({ kind: "question", question, options });
    return wait?.kind === "question" ? wait.answer?.text : undefined;
  };

  told = (): Told[] => this.messages;

  declineMessages = (heard: number): void => {
    this.heardInAll = heard;
    if (this.messages.length > heard) this.deps.decline(this.task, heard);
  };

  /** Takes up what has been said to the step since its task was made. */
  update(task: Task): void {
    this.messages = toldIn(task);
    if (this.heardInAll !== undefined) this.declineMessages(this.heardInAll);
  }

  private ask(request: AgentRequest): Promise<RequestResult> {
    this.hasAsked = true;
    return this.untimed(this.deps.ask(this.task, request, this.signal));
  }

  private async perform(after: Promise<unknown> | undefined): Promise<Outcome> {
    const { task, deps } = this;
    if (after) await after;
    if (this.stopped !== undefined) return { ok: false, error: this.stopped };
    if (task.kind === "slot") {
      await deps.reservations.wait(task.key, task.request, this.signal);
      return { ok: true };
    }
    if (task.kind === "search") return { ok: true, event: await searchEvents(deps.options, task) };
    if (task.kind === "step") this.clock = { leftMs: task.step.timeoutMs, since: 0, pauses: 0 };
    this.runClock();
    return deps.options.executors.perform(task, this);
  }

  private runClock(): void {
    const { clock, task } = this;
    if (!clock || task.kind !== "step" || this.stopped !== undefined || this.isOver) return;
    clock.since = performance.now();
    const timeOut = (): void =>
      this.stop(`timed out after ${task.step.timeoutMs / 1000} s; if it needs longer, raise its timeout`);
    this.timer = setTimeout(timeOut, Math.min(clock.leftMs, MAX_TIMER_MS));
  }

  private finish(outcome: Outcome): void {
    this.isOver = true;
    this.writer?.close();
    clearTimeout(this.timer);
    const { stopped } = this;
    if (stopped === undefined) this.settle(outcome);
    else
      this.settle({
        ok: false,
        error: stopped,
        usage: outcome.usage,
        agents: outcome.agents,
        transcript: outcome.transcript,
        notes: outcome.notes,
      });
    // A question that the step asked has nobody left to hear the answer.
    if (this.hasAsked) this.controller?.abort(new Error("the step is over"));
  }
}

const toldIn = (task: Task): Told[] => (task.kind === "step" && task.told) || [];
