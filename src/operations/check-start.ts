import type { Refusal, StartCommand } from "../engine/command.js";
import { badInputs, brokenWorkflow, disabledWorkflow, notConfigured } from "../engine/refusal.js";
import { bindStart } from "../engine/start-inputs.js";
import type { Backend } from "./backend.js";
import type { Identity } from "./caller.js";
import { chooseRepos } from "./repos.js";
import { findWorkflow, listWorkflows } from "./workflows.js";

export type StartToCheck = Pick<StartCommand, "workflow" | "inputs" | "attachments">;

/** A model that acts for an admin may have read anybody's text, so it opens no path. */
export const choosesPaths = ({ isAdmin, isAutomated }: Identity): boolean => isAdmin && !isAutomated;

/** Why a start that is to be sent later would be refused as things stand. A busy workspace is no reason. */
export async function checkStart(backend: Backend, who: Identity, start: StartToCheck): Promise<Refusal | undefined> {
  const entry = await findWorkflow(backend, who, start.workflow);
  if ("refused" in entry) return entry;
  const { name, plan } = entry;
  if (!plan) return brokenWorkflow(entry);
  const isEnabled = (await listWorkflows(backend, who)).some((one) => one.name === name && one.enabled);
  const refusal = isEnabled ? notConfigured(name, backend.engine.missing(plan)) : disabledWorkflow(name);
  if (refusal) return refusal;
  const chosen = chooseRepos(backend, who, plan, start.inputs);
  if ("refused" in chosen) return chosen;
  // As the engine will bind them: to the inputs as they are written, and not as this person is offered them.
  const { inputs } = backend.catalog.find(name)?.plan ?? plan;
  const repos = Object.keys(backend.config().repos);
  const { problems } = bindStart(inputs, { ...start, ...chosen, trusted: choosesPaths(who) }, repos);
  return problems.length > 0 ? badInputs(name, problems) : undefined;
}
