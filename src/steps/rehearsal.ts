import { randomUUID } from "node:crypto";
import { createMachine } from "../core/create-machine.js";
import type { RunEvent } from "../core/event.js";
import { hasEnded, OPERATOR, type Run } from "../core/state.js";
import type { Outcome, Task } from "../core/task.js";
import { flatten, type Json, type JsonObject, type Plan, type Step } from "../definition/plan.js";
import { loneReference } from "../definition/references.js";
import { asText, referencesIn } from "../definition/render.js";
import type { CapabilitySignature } from "../definition/signature.js";
import { outputsOf } from "../definition/step-kinds/table.js";
import { transitionFully } from "../engine/computations.js";
import { expandGlob } from "../workspace/files.js";
import type { AgentSteps } from "./agent/agent-steps.js";
import { describeStep, type Rehearsed, standInItem } from "./rehearsed-step.js";

/** Drives the real scheduler with stand-in results, and approves every gate. It starts nothing and writes nothing. */
export async function rehearse(
  plan: Plan,
  run: Run,
  { preview }: Pick<AgentSteps, "preview">,
  capabilities: Record<string, CapabilitySignature>,
): Promise<Rehearsed[]> {
  const world = { now: run.createdAt, newToken: randomUUID, executes: true, takeSlot: () => true, backoffMs: 0 };
  const machine = createMachine(plan, { run, steps: new Map(), items: new Map() }, world);
  const steps: Rehearsed[] = [];
  let events: RunEvent[] = [{ type: "begin" }];
  for (let wave = 1; events.length > 0; wave++) {
    const result = await transitionFully(machine, events, world, undefined);
    if (result.objection || hasEnded(run.status)) break;
    events = [];
    const before = steps.length;
    for (const task of machine.tasks.values()) {
      if (task.kind === "step")
        steps.push({ id: task.key, kind: task.step.kind, wave, status: "pending", ...describeStep(task, preview) });
      events.push({ type: "finished", task, outcome: await pretend(task, capabilities) });
    }
    for (const wait of result.changes.waits.values()) {
      if (wait.kind !== "gate" || wait.status !== "open") continue;
      steps.push({ id: wait.step, kind: "gate", wave, status: "pending", title: wait.title });
      const answer = { kind: "gate", choice: "approve", by: { id: OPERATOR, operator: true } } as const;
      events.push({ type: "answer", token: wait.token, answer });
    }
    if (steps.length === before) wave -= 1;
  }
  const stuck = [...machine.steps.values()].filter(({ status }) => status === "failed");
  const unreached = flatten(plan.steps).filter(
    ({ id, kind }) =>
      kind !== "map" &&
      kind !== "switch" &&
      kind !== "repeat" &&
      kind !== "workflow" &&
      !steps.some((one) => one.id === id || one.id.endsWith(`/${id}`)),
  );
  return [
    ...steps,
    ...stuck.map(({ key, kind, error }): Rehearsed => ({ id: key, kind, wave: 0, status: "failed", error })),
    ...unreached.map(({ id, kind }): Rehearsed => ({ id, kind, wave: 0, status: "skipped" })),
  ];
}

async function pretend(task: Task, capabilities: Record<string, CapabilitySignature>): Promise<Outcome> {
  if (task.kind === "expand") {
    const { glob } = task;
    const found = await expandGlob(task.run, glob).catch(() => []);
    const sample = { path: `<a file of ${glob}>`, name: "<name>", stem: "<stem>", relative: "<relative>" };
    return { ok: true, items: { files: found.length > 0 ? found : [sample] } };
  }
  if (task.kind !== "step") return { ok: true };
  const { step, plan } = task;
  const mapsOver = (field: string): Step[] =>
    flatten(plan.steps).filter(
      (map) =>
        map.kind === "map" && referencesIn(map.over).some(({ path }) => path[0] === step.id && path[1] === field),
    );
  const fieldValue = (field: string, schema: JsonObject): Json =>
    steeredBy(plan, step.id).find((use) => use.field === field)?.value ??
    standIn(`<${field} of ${step.id}>`, schema, mapsOver(field));
  // What an embedder's capability returns is not declared, so the fields that steer the run stand for it.
  const steering = Object.fromEntries(steeredBy(plan, step.id).map(({ field }) => [field, {}]));
  const fields = Object.entries(outputsOf(step, { children: {}, capabilities }) ?? steering).map(([field, schema]) => [
    field,
    fieldValue(field, schema),
  ]);
  const out = task.out?.path;
  return {
    ok: true,
    result: asText(fieldValue("result", {})),
    out,
    outputs: fields.length > 0 ? Object.fromEntries(fields) : undefined,
  };
}

/** The values of a step's fields that let a repeat end, and then those that take a switch into its first case. */
function steeredBy({ steps }: Plan, id: string): { field: string; value: Json | undefined }[] {
  const all = flatten(steps);
  const uses = [
    ...all.flatMap((step) => (step.kind === "repeat" ? [[step.until, step.equals] as const] : [])),
    ...all.flatMap((step) => (step.kind === "switch" ? [[loneReference(step.on), step.cases[0]?.value] as const] : [])),
  ];
  return uses.flatMap(([reference, value]) =>
    reference?.root === "steps" && reference.path[0] === id ? [{ field: reference.path[1] ?? "", value }] : [],
  );
}

function standIn(label: string, { type, enum: members }: JsonObject, maps: Step[]): Json {
  if (Array.isArray(members)) return members[0] ?? label;
  if (type === "array") return [standInItem(`<an item of ${label.slice(1)}`, maps)];
  // Data of no declared shape has a list wherever a map looks for one, as in `json.rows`.
  const [over] = maps.flatMap((map) => (map.kind === "map" ? referencesIn(map.over) : []));
  const item = standInItem(label, maps);
  if (over && (item !== label || over.path.length > 2))
    return over.path.slice(2).reduceRight<Json>((inner, field) => ({ [field]: inner }), [item]);
  return type === "boolean" ? true : type === "integer" || type === "number" ? 1 : label;
}
