import type { JsonObject } from "../../definition/plan.js";
import { type OldPlan, stepsOf } from "./schema-2-plans.js";

/** Schema 1 kept a script's long result as a blob, with a pointer in its place. */
interface OldResult {
  result?: string;
  fullResult?: { hash: string };
}

export interface OldRun {
  id: string;
  inputs: JsonObject;
  workflow: string;
  workspace: string;
  reviewers: string[];
  trigger: { source: string; user?: { id: string } };
  createdAt: number;
}

export interface OldProgress extends OldResult {
  status: string;
  usage?: { inputTokens: number; outputTokens: number; usd?: number };
  finishedAt?: number;
}

interface OldGate {
  step: string;
  status: string;
  title: string;
  summary: string;
  glob?: string;
  files: unknown[];
  approvers?: string[];
  decision?: { choice: string; feedback?: string };
}

export interface OldState extends OldResult {
  key: string;
  kind: string;
  gate?: OldGate;
  startedAt?: number;
  finishedAt?: number;
}

type OldNotice =
  | { kind: "gate"; gate: OldGate }
  | { kind: "permission"; permission: { status: string; by?: unknown } }
  | ({ kind: "ended"; status: string } & OldResult)
  | { kind: "progress" | "observation" | "message" | "reply" };

/** Turns the JSON of one run from schema 1's shapes into schema 2's. */
export class RunUpgrade {
  /** Whole results, by the pointers that stood for them. */
  private readonly wholes = new Map<string, string>();

  constructor(
    private readonly run: OldRun,
    private readonly plan: OldPlan | undefined,
    private readonly states: OldState[],
    private readonly readBlob: (hash: string) => Promise<string | undefined>,
  ) {}

  async readLongResults(): Promise<void> {
    for (const state of this.states.filter(({ fullResult }) => fullResult)) {
      const { result } = await this.whole(state);
      if (state.result !== undefined && result !== undefined) this.wholes.set(state.result, result);
    }
  }

  /** A pointer may have been passed on, as a child's input or among a map's items or outputs. */
  withWholeResults = <T>(value: T): T => {
    if (this.wholes.size === 0) return value;
    return JSON.parse(JSON.stringify(value), (_, part) => (typeof part === "string" && this.wholes.get(part)) || part);
  };

  state = async (old: OldState): Promise<object> => {
    const { gate, ...state } = this.withWholeResults(await this.whole(old));
    if (state.kind === "script") return { ...state, exact: true };
    if (state.kind === "map" && "outputs" in state)
      return { ...state, exact: true, result: JSON.stringify(state.outputs) };
    if (!gate) return state;
    return gate.status === "open" ? { ...state, waits: [this.gate(gate)] } : { ...state, gate: this.gate(gate) };
  };

  attempt = async (old: { state: OldState }): Promise<object> => ({ ...old, state: await this.state(old.state) });

  gate = (old: OldGate): object => ({
    ...old,
    kind: "gate",
    parts: old.summary === "" ? [] : [{ text: old.summary, exact: false }],
    missing: old.files.length === 0 ? old.glob : undefined,
    approvers: this.approversAsWritten(old),
  });

  progress = async (old: OldProgress): Promise<object> => ({
    ...this.withWholeResults(await this.whole(old)),
    stop: this.stop(old.status),
  });

  notice = async (old: OldNotice): Promise<object> => {
    if (old.kind === "gate") return { ...old, gate: this.gate(old.gate) };
    if (old.kind === "ended") return { ...(await this.whole(old)), stop: this.stop(old.status) };
    if (old.kind !== "permission") return old;
    // Whoever asked has been stopped for the upgrade, so no request is still open.
    const { status, by, ...request } = old.permission;
    const choice = { allowed: "allow", denied: "deny" }[status];
    const ending = choice ? { status: "decided", decision: { choice, by, at: 0 } } : { status: "withdrawn" };
    return { ...old, permission: { ...request, ...ending, kind: "permission", workflow: this.run.workflow } };
  };

  private async whole<T extends OldResult>({ fullResult, ...rest }: T): Promise<Omit<T, "fullResult">> {
    const result = fullResult && (await this.readBlob(fullResult.hash));
    return result === undefined ? rest : { ...rest, result };
  }

  /** The word `admins` was replaced by the admins of the day, who would otherwise stay approvers for good. */
  private approversAsWritten({ step: key, approvers }: OldGate): string[] | undefined {
    if (!this.plan || !approvers?.includes("operator")) return approvers;
    const expanded = (written: string[]): string =>
      written.flatMap((one) => (one === "admins" ? [...this.run.reviewers, "operator"] : [one])).join();
    const step = stepsOf(this.plan).find(
      (one) => one.id === key.split("/").at(-1) && one.approvers && expanded(one.approvers) === approvers.join(),
    );
    return step?.approvers ?? approvers;
  }

  private stop(status: string): object | undefined {
    if (status !== "rejected" && status !== "expired") return undefined;
    const gate = this.states
      .map((state) => state.gate)
      .findLast((one) => (status === "expired" ? one?.status === "expired" : one?.decision?.choice === "reject"));
    return gate && { gate: gate.step, title: gate.title, feedback: gate.decision?.feedback };
  }
}
