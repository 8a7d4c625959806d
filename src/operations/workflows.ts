import { basename } from "node:path";
import type { ListScope, WorkflowEntry } from "../definition/catalog-port.js";
import type { Plan } from "../definition/plan.js";
import { nearest } from "../definition/suggest.js";
import type { Refusal } from "../engine/command.js";
import { unknownWorkflow } from "../engine/refusal.js";
import { withoutSecrets } from "../system/redact.js";
import { authorize } from "./authorize.js";
import type { Backend } from "./backend.js";
import type { Identity } from "./caller.js";
import { withTheirRepos } from "./repos.js";

export type Workflow = WorkflowEntry & { enabled: boolean };

/** What a list says of a workflow. A session's `description` is its system prompt, and is not for people. */
export const descriptionOf = ({ mode, description }: Pick<Plan, "mode" | "description">): string | undefined =>
  mode === "session" ? undefined : description;

/** The workflows that the caller may start, with those that are disabled or broken. */
export async function listWorkflows(backend: Backend, who: Identity, scope?: ListScope): Promise<Workflow[]> {
  const entries = await backend.engine.workflows(scope);
  const refusals = await Promise.all(entries.map((entry) => authorize(backend, who, "start", entry)));
  return entries.filter((_, index) => !refusals[index]).map((entry) => shownTo(backend, who, entry));
}

/** A workflow that the caller may start. The guess at a mistyped name gives away none that they may not. */
export async function findWorkflow(backend: Backend, who: Identity, name: string): Promise<WorkflowEntry | Refusal> {
  const entry = backend.catalog.find(name);
  const refusal = await authorize(backend, who, "start", entry ?? { name });
  if (refusal) return refusal;
  if (entry) return shownTo(backend, who, entry);
  const names = (await listWorkflows(backend, who)).map((one) => one.name);
  return unknownWorkflow(name, nearest(name, names));
}

/**
 * A workflow with no secret in the parts that people read. Interfaces shorten those, and a piece of a secret would not be
 * recognised later. Its name, triggers and steps are acted on, so they stay as they are written.
 */
export function blanked<Entry extends WorkflowEntry>(backend: Backend, entry: Entry): Entry {
  const { plan } = entry;
  const secrets = backend.secrets();
  const written = plan && { title: plan.title, description: plan.description, inputs: plan.inputs };
  const shown = withoutSecrets(written, secrets);
  const diagnostics = withoutSecrets(entry.diagnostics, secrets);
  // What is known of a plan is remembered by its identity, so one that holds no secret is not copied.
  return { ...entry, diagnostics, plan: shown === written ? plan : { ...plan, ...shown } };
}

/** Only an admin is shown a broken file's folder and its lines. */
function shownTo<Entry extends WorkflowEntry>(backend: Backend, who: Identity, found: Entry): Entry {
  const entry = found.plan ? { ...found, plan: withTheirRepos(backend, who, found.plan) } : found;
  if (who.isAdmin || entry.diagnostics.length === 0) return entry;
  const diagnostics = entry.diagnostics.map((one) => ({ ...one, file: basename(one.file), excerpt: undefined }));
  return { ...entry, diagnostics };
}
