import type { Run } from "../core/state.js";
import type { Attempt, StepState } from "../core/step-state.js";
import type { Plan } from "../definition/plan.js";
import type { Refusal } from "../engine/command.js";
import type { ResumePreview } from "../engine/engine-port.js";
import type { OutboxEntry, RunQuery } from "../engine/store-port.js";
import type { LoggedActivity } from "./activity.js";
import { authorize } from "./authorize.js";
import type { Backend } from "./backend.js";
import type { Identity } from "./caller.js";
import { type Artifact, artifactsOf, type InnerSteps, type InnerStepsQuery, innerSteps } from "./run-contents.js";
import { type CallerRunView, type GateView, gatesFor, stepFor, viewFor, withoutContents } from "./run-view.js";

export type { OutboxEntry };

/** What can be read about runs. One that the caller may not see gives undefined, as one that does not exist does. */
export interface RunQueries {
  /** Newest first. Only an admin is given those of other conversations. */
  runs(query: RunQuery): Promise<Run[]>;
  /** A run without its steps. `isUnattended` when it is running, and no process has taken it up. */
  run(id: string): Promise<(Run & { isUnattended: boolean }) | undefined>;
  view(id: string, detail?: "outline"): Promise<CallerRunView | undefined>;
  /** Resolves when the run ends or waits, or at the signal. Meanwhile this process executes it if no other does. */
  follow(id: string, signal?: AbortSignal): Promise<CallerRunView | undefined>;
  /** The plan that the run follows. */
  plan(id: string): Promise<Plan | undefined>;
  /** What a resume with today's file would keep, and what it would run. */
  previewResume(id: string, from?: string): Promise<ResumePreview | Refusal>;
  step(id: string, key: string): Promise<StepState | undefined>;
  /** A page of the run's log. `limit` counts the commits that the entries were stored in. */
  activity(id: string, after?: number, limit?: number): Promise<LoggedActivity[] | undefined>;
  /** Where the log ends now. */
  lastActivity(id: string): Promise<number | undefined>;
  innerSteps(id: string, query: InnerStepsQuery): Promise<InnerSteps | undefined>;
  attempts(id: string, step?: string): Promise<Attempt[] | undefined>;
  artifacts(id: string): Promise<Artifact[] | undefined>;
  deliveries(id: string, status?: OutboxEntry["status"]): Promise<OutboxEntry[] | undefined>;
  gate(token: string): Promise<GateView | undefined>;
  /** Oldest first: every round of one run's gates, or the open gates of all runs. */
  gates(query: { run: string } | { limit: number }): Promise<GateView[]>;
  /** The outbox of the caller's own conversation. */
  messagesHere(query: {
    topic?: string;
    topics?: string[];
    status?: OutboxEntry["status"];
    limit?: number;
  }): Promise<OutboxEntry[]>;
  /** The status of the run that holds the workspace for which this one is queued. */
  statusAhead(id: string): Promise<Run["status"] | undefined>;
}

export function runQueries(backend: Backend, identify: () => Promise<Identity>): RunQueries {
  const { store, engine } = backend;

  async function ifVisible<Value>(run: string, read: (who: Identity) => Promise<Value>): Promise<Value | undefined> {
    const who = await identify();
    return (await authorize(backend, who, "see", { run })) ? undefined : read(who);
  }

  async function ifReadable<Value>(run: string, read: (who: Identity) => Promise<Value>): Promise<Value | undefined> {
    const who = await identify();
    return (await authorize(backend, who, "read", { run })) ? undefined : read(who);
  }

  /** For what would otherwise be an empty list when there is no such run. */
  const ifStored = <Value>(run: string, read: (who: Identity) => Promise<Value>): Promise<Value | undefined> =>
    ifReadable(run, async (who) => (await store.header(run)) && read(who));

  async function shownTo(who: Identity, run: Run): Promise<Run> {
    return (await authorize(backend, who, "read", { run: run.id })) ? withoutContents(run) : run;
  }

  return {
    async runs(query) {
      const who = await identify();
      const conversation = who.isAdmin || who.seesAllRuns ? query.conversation : (who.conversation ?? "");
      const runs = (await store.runs({ ...query, conversation })).map(({ run }) => run);
      const refusals = await Promise.all(runs.map(({ id }) => authorize(backend, who, "see", { run: id })));
      return Promise.all(runs.filter((_, index) => !refusals[index]).map((run) => shownTo(who, run)));
    },
    run: (id) =>
      ifVisible(id, async (who) => {
        const header = await store.header(id);
        const isUnattended = header?.run.status === "running" && header.owner === null;
        return header && { ...(await shownTo(who, header.run)), isUnattended };
      }),
    view: (id, detail) =>
      ifVisible(id, async (who) => {
        const run = await engine.view(id, detail);
        return run && viewFor(backend, who, run);
      }),
    async follow(id, signal) {
      const run = await ifVisible(id, () => engine.follow(id, signal));
      // They may have lost their access during the wait.
      return run && ifVisible(id, (who) => viewFor(backend, who, run));
    },
    plan: (id) =>
      ifReadable(id, async () => {
        const header = await store.header(id);
        return header && store.plan(header.planHash);
      }),
    previewResume: async (id, from) =>
      (await authorize(backend, await identify(), "resume", { run: id })) ?? engine.previewResume(id, from),
    step: (id, key) =>
      ifReadable(id, async (who) => {
        const state = await store.step(id, key);
        return state && stepFor(who, state);
      }),
    activity: (id, after, limit) => ifStored(id, () => engine.activity(id, after, limit)),
    lastActivity: (id) => ifReadable(id, () => store.lastActivity(id)),
    innerSteps: (id, query) =>
      ifReadable(id, async (who) => {
        const page = await innerSteps(backend, id, query);
        return page && { ...page, steps: page.steps.map((state) => stepFor(who, state)) };
      }),
    attempts: (id, step) =>
      ifStored(id, async (who) =>
        (await store.attempts(id, step)).map((past) => ({ ...past, state: stepFor(who, past.state) })),
      ),
    artifacts: (id) => ifReadable(id, () => artifactsOf(store, id)),
    deliveries: (id, status) =>
      ifVisible(id, async (who) => {
        // A message to another conversation may hold a gate that is not for this one.
        const conversation = who.isAdmin || who.seesAllRuns ? undefined : (who.conversation ?? "");
        return (await store.header(id)) && store.outbox({ run: id, status, conversation });
      }),
    async gate(token) {
      const gate = await store.gate(token);
      return gate && (await gatesFor(backend, await identify(), [gate]))[0];
    },
    gates: async (query) => gatesFor(backend, await identify(), await store.gates(query)),
    async messagesHere(query) {
      const { conversation } = await identify();
      return conversation !== undefined ? store.outbox({ ...query, conversation }) : [];
    },
    statusAhead: (id) =>
      ifVisible(id, async () => {
        const run = (await store.header(id))?.run;
        const holder = run && (await store.admission(run.workflow, run.workspace)).holder;
        return holder === undefined ? undefined : (await store.header(holder))?.run.status;
      }),
  };
}
