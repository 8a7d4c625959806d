import { stringify } from "yaml";
import type { Attempt, RunState, StepState } from "../core/step-state.js";
import type { Gate } from "../core/wait.js";
import type { Json, JsonObject } from "../definition/plan.js";
import { TIMEOUT } from "./given.js";
import { hasBegun } from "./rehearse.js";

/** A test file whose one case gives what a stored run's steps and people gave, and expects what came of it. */
export function caseFromRun({ run, steps, items }: RunState, attempts: Attempt[], gates: Gate[]): string {
  const values = new Map<string, Json[]>();
  const add = (key: string, value: Json | undefined): void => {
    if (value !== undefined && value !== null) values.set(key, [...(values.get(key) ?? []), value]);
  };
  const tries = [...attempts.map(({ state }) => state), ...steps.values()];
  // An attempt that an edit has changed is in both, and the first has what the step itself gave.
  const once = new Map(tries.toReversed().map((state) => [`${state.key} ${state.round} ${state.attempt}`, state]));
  for (const state of [...once.values()].sort((a, b) => a.round - b.round || a.attempt - b.attempt))
    add(state.key, workOf(state));
  for (const gate of gates) add(gate.step, decisionOf(gate));
  const given = [...values].map(([key, list]) => [key, list.length === 1 && !Array.isArray(list[0]) ? list[0] : list]);
  const files = [...items].flatMap(([key, list]) =>
    "files" in list ? [[key, list.files.map(({ path }) => path)]] : [],
  );

  const top = [...steps.values()].filter(({ key, id }) => key === id);
  const idsOf = (...statuses: string[]): string[] =>
    top.filter(({ status }) => statuses.includes(status)).map(({ id }) => id);
  const begun = new Set(tries.filter(hasBegun).map(({ key }) => key));
  const skipped = idsOf("skipped").filter((id) => !begun.has(id));
  const { text, payload } = run.trigger;
  const only = {
    name: `as ${run.id}`,
    inputs: run.inputs,
    trigger: text === undefined && payload === undefined ? undefined : { text, payload },
    given: Object.fromEntries([...given, ...files]),
    expect: { status: run.status, ran: idsOf("done", "failed"), skipped },
  };
  return stringify({ workflow: run.workflow, cases: [only] }, { aliasDuplicateObjects: false, lineWidth: 0 });
}

function workOf(state: StepState): Json | undefined {
  const { kind, status, error, edits = [] } = state;
  const outputs = { ...(Array.isArray(state.outputs) ? {} : (state.outputs as JsonObject | undefined)) };
  if (kind === "wait") return status === "failed" && "hasSearched" in state ? TIMEOUT : outputs.payload;
  if (kind !== "agent" && kind !== "script" && kind !== "capability") return undefined;
  if (status !== "done") return error === undefined ? undefined : { error };
  // The edits are given to the gate, and one that changes nothing is refused.
  const before = Object.fromEntries(edits.toReversed().map(({ field, was }) => [field, was]));
  const { result, ...fields } = { result: state.result ?? "", ...outputs, ...before };
  return Object.keys(fields).length > 0 ? { ...fields, result } : result;
}

function decisionOf({ status, decision }: Gate): Json | undefined {
  if (!decision) return status === "expired" ? TIMEOUT : undefined;
  const { choice, feedback, values = {} } = decision;
  if (choice === "answer") return values;
  return choice === "edit" ? { edit: values } : choice !== "approve" && feedback ? { [choice]: feedback } : choice;
}
