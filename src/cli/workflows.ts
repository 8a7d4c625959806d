import { toMermaid } from "../definition/mermaid.js";
import type { Plan, TriggerRule } from "../definition/plan.js";
import { brokenWorkflow, unknownWorkflow } from "../engine/refusal.js";
import { descriptionOf } from "../operations/workflows.js";
import { clip } from "../system/shorten.js";
import { nextFire } from "../triggers/cron-lines.js";
import { EXIT, type Flags, inert, moment, print, printJson, remark, reportRefusal } from "./output.js";
import { table } from "./table.js";
import type { CliServices } from "./with-services.js";

export async function listWorkflows({ operations, operator, config }: CliServices, flags: Flags): Promise<number> {
  await operations.reconcile();
  const latest = new Map(
    (await operator.admin.latestRuns()).map(({ workflow, id, status }) => [workflow, { id, status }]),
  );
  const workflows = (await operator.admin.summaries()).map(({ name, file, shipped, enabled, plan, diagnostics }) => ({
    name,
    description: (plan && descriptionOf(plan)) ?? "",
    file,
    shipped,
    enabled,
    valid: plan !== undefined,
    inputs: plan?.inputs ?? [],
    triggers: plan?.triggers.map(triggerText) ?? [],
    nextFire: (enabled && nextFire(plan, config.timezone)) || null,
    lastRun: latest.get(name) ?? null,
    diagnostics,
  }));
  if (flags.json) {
    printJson(workflows);
    return EXIT.done;
  }
  const rows = workflows.map(({ name, valid, enabled, inputs, triggers, nextFire: next, lastRun, description }) => [
    name,
    valid ? (enabled ? "" : "disabled") : "broken",
    inputs.map(inputText).join(" "),
    triggers.join(", "),
    next ? moment(next) : "",
    lastRun?.status ?? "",
    clip(description, 70),
  ]);
  print(table(["WORKFLOW", "STATE", "INPUTS", "TRIGGERS", "NEXT", "LAST RUN", "DESCRIPTION"], rows));
  if (workflows.some(({ valid }) => !valid)) remark("\nTo see what is wrong with a broken one: cuegate validate");
  return EXIT.done;
}

const inputText = (input: Plan["inputs"][number]): string =>
  input.required && input.default === undefined ? input.name : `[${input.name}]`;

function triggerText(rule: TriggerRule): string {
  if (rule.kind === "cron") return `cron ${rule.cron}${rule.timezone ? ` ${rule.timezone}` : ""}`;
  if (rule.kind === "message") return `message ${rule.keywords.join("|")}`;
  return rule.kind === "event" ? `event ${rule.event}` : "webhook";
}

export async function printGraph({ catalog }: CliServices, name: string): Promise<number> {
  const entry = catalog.find(name);
  if (!entry?.plan)
    return reportRefusal(entry ? brokenWorkflow(entry) : unknownWorkflow(name, catalog.nearest(name)), {});
  print(toMermaid(entry.plan));
  return EXIT.done;
}

export function switchWorkflow(
  enabled: boolean,
): (services: CliServices, name: string, flags: Flags) => Promise<number> {
  return async ({ operator, catalog }, name, flags) => {
    if (!(await operator.admin.setEnabled(name, enabled)))
      return reportRefusal(unknownWorkflow(name, catalog.nearest(name)), flags);
    if (flags.json) printJson({ name, enabled });
    else remark(`${inert(name)} is ${enabled ? "enabled" : "disabled"}`);
    return EXIT.done;
  };
}

export async function printHookLog({ operator }: CliServices, flags: Flags & { limit: number }): Promise<number> {
  const entries = await operator.admin.hookLog(flags.limit);
  const rows = entries.map(({ time, event, hook, outcome, detail }) => [
    moment(new Date(time)),
    event,
    hook,
    outcome,
    detail,
  ]);
  if (flags.json) printJson(entries);
  else if (rows.length === 0) remark("No hook or schedule has fired yet. They run while `cuegate start` does.");
  else print(table(["TIME", "EVENT", "HOOK", "OUTCOME", "DETAIL"], rows));
  return EXIT.done;
}
