import { basename, dirname } from "node:path";
import type { Run } from "../core/state.js";
import type { Plan } from "../definition/plan.js";
import type { Refusal, StartCommand } from "../engine/command.js";
import { unknownRun } from "../engine/refusal.js";
import { authorize } from "./authorize.js";
import type { Backend } from "./backend.js";
import type { Identity } from "./caller.js";

/** A start that takes from the run named in `again` whatever it does not give itself. A null input is left out. */
export type StartRequest = StartCommand & { again?: string };

/** It is done here because an interface only has the earlier values with their secrets blanked. */
export async function withEarlierStart(
  backend: Backend,
  who: Identity,
  { again, ...start }: StartRequest,
  plan: Plan | undefined,
): Promise<StartCommand | Refusal> {
  if (again === undefined || !plan) return start;
  const refusal = await authorize(backend, who, "administer");
  if (refusal) return refusal;
  const earlier = (await backend.store.header(again))?.run;
  if (earlier?.workflow !== plan.name) return unknownRun(again);

  // The file may have been edited since, and have lost an input.
  const stillDeclared = Object.entries(earlier.inputs).filter(([name]) => plan.inputs.some((one) => one.name === name));
  const inputs = { ...Object.fromEntries(stillDeclared), ...start.inputs };
  const isReplaced = (path: string): boolean =>
    Object.values(earlier.inputs).includes(path) && !Object.values(inputs).includes(path);
  const cameWithAnswer = (path: string): boolean => earlier.received?.some(({ name }) => name === path) ?? false;
  const attachments: StartCommand["attachments"] = [];
  for (const { name, hash } of earlier.attachments) {
    const bytes = isReplaced(name) || cameWithAnswer(name) ? undefined : await backend.store.blob(again, hash);
    if (bytes) attachments.push({ name, bytes });
  }
  const { text, event, payload } = earlier.trigger;
  return {
    ...start,
    inputs,
    attachments: [...attachments, ...(start.attachments ?? [])],
    trigger: { event, payload, ...start.trigger, text: start.trigger.text ?? text },
    workspace: start.workspace ?? workspaceOf(earlier, plan),
  };
}

/** A parallel run and a session get a folder inside the one that they are given, and a checkout is one run's alone. */
function workspaceOf({ id, workspace, checkout }: Run, { mode }: Plan): string | undefined {
  if (checkout) return undefined;
  return mode === "session" || basename(workspace) === id ? dirname(workspace) : workspace;
}
