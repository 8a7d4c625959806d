import { join } from "node:path";
import { involvesAdmins, routeOf } from "../core/audience.js";
import type { Run, Trigger } from "../core/state.js";
import type { Plan } from "../definition/plan.js";
import { contentHash } from "../system/content-hash.js";
import { KeyedQueue } from "../system/keyed-queue.js";
import { messageOf } from "../system/log.js";
import { runId } from "../system/safe-name.js";
import type { Answer, Refusal, StartCommand } from "./command.js";
import type { EngineOptions } from "./engine-options.js";
import type { Loops } from "./loops.js";
import {
  badInputs,
  brokenWorkflow,
  busy,
  disabledWorkflow,
  duplicate,
  notConfigured,
  refuse,
  unknownWorkflow,
} from "./refusal.js";
import type { Roster } from "./roster.js";
import { planCheckout } from "./start-checkout.js";
import { bindStart, type StartInputs } from "./start-inputs.js";
import type { ExtraWrites } from "./store-port.js";

/** Nobody is there to try these again, so they wait for a busy workspace whatever the workflow says. */
const ALWAYS_QUEUED = new Set(["message", "event", "webhook", "schedule"]);
/** A conflict that outlasts this many tries is not a race. */
const MAX_TRIES = 200;

/** Turns start commands into runs, or says why not. */
export class Admission {
  /** Starts of one workflow take their numbers in turn, and so queue in the order in which they came. */
  private readonly turns = new KeyedQueue();

  constructor(
    private readonly options: EngineOptions,
    private readonly roster: Roster,
    private readonly loops: Loops,
  ) {}

  start(command: StartCommand, extraWrites?: ExtraWrites): Promise<Answer> {
    return this.turns.run(command.workflow, () => this.admit(command, extraWrites));
  }

  private async admit(command: StartCommand, extraWrites?: ExtraWrites): Promise<Answer> {
    const plan = await this.findPlan(command);
    if ("refused" in plan) return plan;
    const bound = bindStart(plan.inputs, command, Object.keys(this.options.config().repos));
    if (bound.problems.length > 0) return badInputs(plan.name, bound.problems);
    const draft = await this.draft(plan, command, bound);
    return "refused" in draft ? draft : this.enter(plan, draft, bound, extraWrites);
  }

  private async findPlan({ workflow }: StartCommand): Promise<Plan | Refusal> {
    const { catalog, executors } = this.options;
    const entry = catalog.find(workflow);
    if (!entry) return unknownWorkflow(workflow, catalog.nearest(workflow));
    const { plan, name } = entry;
    if (!plan) return brokenWorkflow(entry);
    if (!(await this.roster.isEnabled(entry))) return disabledWorkflow(name);
    return notConfigured(name, executors.missing(plan)) ?? plan;
  }

  private async draft(plan: Plan, command: StartCommand, bound: StartInputs): Promise<Run | Refusal> {
    const createdAt = this.options.now();
    const trigger: Trigger = { ...command.trigger, time: command.trigger.time ?? new Date(createdAt).toISOString() };
    const admins = involvesAdmins(trigger) ? await this.roster.admins() : [];
    const { audience, reviewers } = routeOf(plan, trigger, admins);
    const { user } = trigger;
    const isTrusted = Boolean(command.trusted || user?.operator || (user && admins.includes(user.id)));
    const request = { plan, trigger, chosen: command.workspace, isTrusted, conversation: audience[0] };
    const origin = await planCheckout({ ...this.options, config: this.options.config() }, plan, command, bound);
    if ("refused" in origin) return origin;
    let workspace: string;
    try {
      workspace = this.options.workspaces.create(this.options.workspaces.locate(request));
    } catch (error) {
      return refuse("not-configured", `The workspace of ${plan.name} cannot be made: ${messageOf(error)}`);
    }
    const attachments = [...bound.attachments].map(([name, bytes]) => ({
      name,
      hash: contentHash(bytes),
      size: bytes.length,
    }));
    const { inputs } = bound;
    const workflow = plan.name;
    return {
      id: "",
      workflow,
      title: plan.title,
      inputs,
      trigger,
      workspace,
      ...origin,
      attachments,
      audience,
      reviewers,
      createdAt,
      status: "queued",
    };
  }

  private async enter(plan: Plan, draft: Run, bound: StartInputs, extraWrites?: ExtraWrites): Promise<Answer> {
    const { store, config, workspaces } = this.options;
    const isParallel = plan.concurrency === "parallel" && plan.mode === "steps";
    const mayQueue = plan.concurrency !== "reject" || ALWAYS_QUEUED.has(draft.trigger.source);
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const { lastNumber, holder, queued } = await store.admission(plan.name, draft.workspace);
      const isBusy = !isParallel && (holder !== undefined || queued > 0);
      if (isBusy && !mayQueue) {
        if (tries === 0 && holder !== undefined && (await this.loops.clearUp(holder))) continue;
        return busy(holder);
      }
      const limit = config().limits.queuedRuns;
      if (isBusy && queued >= limit) {
        return refuse("queue-full", `${plan.name} already has ${limit} runs queued, which is the limit.`, {
          run: holder,
        });
      }
      const number = Math.max(lastNumber, workspaces.lastNumber(plan.name)) + 1;
      const id = runId(plan.name, number);
      const run = { ...draft, id, workspace: isParallel ? join(draft.workspace, id) : draft.workspace };
      const blobs = run.attachments.map(({ name, hash }) => ({
        run: id,
        hash,
        bytes: bound.attachments.get(name) ?? new Uint8Array(),
      }));
      const event = { type: isBusy ? "tick" : "begin" } as const;
      const admitted = await this.loops.of(id).admit(run, plan, number, { event, extraWrites, blobs, claim: true });
      if (admitted.problem === "duplicate") return duplicate();
      if (admitted.problem) continue;
      workspaces.keepNumber(plan.name, number);
      // The holder may have ended since it was read, with nobody yet in line to hand over to.
      if (isBusy) this.loops.promote(run.workspace);
      return { run: admitted.run };
    }
    return refuse("busy", `${plan.name} could not be started, because what it depends on kept changing.`);
  }
}
