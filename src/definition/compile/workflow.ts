import type * as z from "zod/mini";
import { hasErrors } from "../diagnostics.js";
import type { Place } from "../document/place.js";
import { readFields, reportType } from "../document/read.js";
import { flatten, type Plan, type Template } from "../plan.js";
import { workflowSchema } from "../schema.js";
import { outputsOf } from "../step-kinds/table.js";
import { checkReferences } from "./check-references.js";
import { readCheckout } from "./checkout.js";
import { readInputs } from "./inputs.js";
import { orderSteps } from "./order.js";
import { refuseSharedOuts } from "./out-files.js";
import { readRoles } from "./roles.js";
import { linkVariables } from "./script-variables.js";
import { readSteps, stepsOf } from "./steps.js";
import { readTriggers } from "./triggers.js";
import { type Library, type Notation, templateAt, type Unit } from "./unit.js";

type Fields = Partial<z.output<typeof workflowSchema>>;

const SESSION_FIELDS = ["prompt", "persona", "model", "tools", "timeout"];

/** Reads a workflow in the native format. Every problem goes to the file's diagnostics, and with any there is no plan. */
export function compileWorkflow(root: Place, name: string, notation: Notation, library: Library): Plan | undefined {
  const fields = readFields(root, workflowSchema);
  if (!root.isMap) return undefined;
  const { mode = "steps", workspace } = fields;
  const inputs = readInputs(root.get("inputs"));
  const declared = readPhases(root.get("phases"), fields.phases);
  const config = root.get("config");
  if (config.exists && !config.isMap) reportType(config, "record");
  const unit: Unit = {
    library,
    notation,
    inputs,
    config: Object.fromEntries(config.entries().map((entry) => [entry.name, entry.json(true) ?? null])),
    phases: declared.map(({ id }) => id),
    checkout: readCheckout(root, inputs),
    allowsAbsolutePaths: Boolean(workspace) || inputs.some(({ type }) => type === "path"),
    inlineRoles: readRoles(root.get("roles")),
    roles: new Map(),
    skills: new Map(),
    children: {},
    nodes: new Map(),
    stepCount: 0,
    outputsOf: (step) => outputsOf(step, { children: unit.children, capabilities: library.capabilities }),
    scripts: [],
    references: [],
    deferredChecks: [],
  };
  const guidance = fields.guidance ? templateAt(unit, root.get("guidance")) : undefined;
  const top = readSteps(unit, mode === "session" ? sessionStep(root) : stepList(root), { isOnFailure: false });
  const onFailure = readSteps(unit, root.get("onFailure"), { isOnFailure: true });
  const result = root.get("result").exists ? readResult(unit, root.get("result")) : undefined;
  const triggers = readTriggers(root.get("triggers"), { name, inputs });
  checkReferences(unit);
  for (const check of unit.deferredChecks) check();
  linkVariables(unit, root);
  orderSteps(unit, top, fields.sequential ?? false);
  refuseSharedOuts(unit, top);
  refuseReferenceInWorkspace(root.get("workspace"), notation);
  if (hasErrors(root.source.diagnostics)) return undefined;

  const steps = stepsOf(top);
  const used = new Set(flatten(steps).flatMap(({ phase }) => phase ?? []));
  const plan: Plan = {
    name,
    title: fields.title?.trim(),
    hidden: fields.hidden || undefined,
    description: fields.description?.trim(),
    version: fields.version,
    enabled: fields.enabled ?? true,
    mode,
    workflows: fields.workflows,
    respond: fields.respond === "mentioned" ? "mentioned" : undefined,
    inputs,
    config: unit.config,
    guidance,
    agent: fields.agent,
    roles: Object.fromEntries(unit.roles),
    skills: Object.fromEntries(unit.skills),
    phases: declared.length > 0 ? declared : [...used].map((id) => ({ id, title: id })),
    workspace: workspace?.trim() || undefined,
    checkout: unit.checkout,
    concurrency: unit.checkout ? "parallel" : (fields.concurrency ?? (mode === "session" ? "queue" : "reject")),
    maxParallel: fields.maxParallel ?? 5,
    allow: fields.allow,
    triggers,
    notify: fields.notify ?? [],
    quiet: fields.quiet ?? false,
    budget: fields.budget,
    steps,
    result,
    onFailure: stepsOf(onFailure),
    children: unit.children,
  };
  // As it would come back from the store, and with none of its strings keeping the whole file alive.
  return JSON.parse(JSON.stringify(plan));
}

/** A workspace is chosen and locked before the run has any values, so a reference there would be taken as a folder's name. */
function refuseReferenceInWorkspace(place: Place, notation: Notation): void {
  const braces = place.text?.match(/\{\{.*?\}\}/)?.[0];
  const written = braces ?? notation.text(place, undefined).find((piece) => typeof piece !== "string")?.written;
  if (written === undefined) return;
  const hint = `name a fixed folder, and put ${written} in the steps' paths; concurrency: parallel gives each run a folder of its own`;
  place.error('"workspace" cannot hold a reference', hint, written);
}

/** It is read as a step after all the others would be, for which nothing waits. */
function readResult(unit: Unit, place: Place): Template {
  const last = { id: "result", place, siblings: [], index: 0, dependencies: [] };
  return templateAt(unit, place, { ...last, isOnFailure: false, isIndependent: false, isCheckpoint: false });
}

function stepList(root: Place): Place {
  const steps = root.get("steps");
  if (steps.items().length === 0)
    steps.error("a workflow needs steps", "add some, or mode: session for a conversation");
  for (const field of SESSION_FIELDS.map((name) => root.get(name))) {
    if (field.exists)
      field.key.error(`"${field.name}" belongs on a step`, "only a workflow with mode: session has it at the top");
  }
  for (const field of [root.get("workflows"), root.get("respond")]) {
    if (field.exists) field.key.error(`"${field.name}" is for a session`, "only a workflow with mode: session has it");
  }
  return steps;
}

function sessionStep(root: Place): Place {
  if (root.get("steps").exists) root.get("steps").key.error("a session has no steps", 'remove them, or remove "mode"');
  const given = Object.fromEntries(SESSION_FIELDS.map((name) => [name, root.get(name)]));
  const prompt = root.get("prompt").text?.trim() ? root.get("prompt") : "Carry out your task.";
  return root.restate([{ id: "reply", kind: "agent", ...given, prompt }]);
}

function readPhases(place: Place, phases: Fields["phases"] = []): Plan["phases"] {
  return phases.flatMap((phase, index) => {
    if (typeof phase === "string") return [{ id: phase, title: phase }];
    const id = phase.id ?? phase.name ?? place.get(index).error("a phase needs an id");
    return id ? [{ id, title: phase.title ?? phase.name ?? id }] : [];
  });
}
