import { existsSync, realpathSync } from "node:fs";
import type { OpenServices } from "../app/open-services.js";
import { BUILT_INS } from "../capabilities/table.js";
import type { Run } from "../core/state.js";
import type { StartCommand } from "../engine/command.js";
import { badInputs, brokenWorkflow, unknownWorkflow } from "../engine/refusal.js";
import { planCheckout } from "../engine/start-checkout.js";
import { bindStart } from "../engine/start-inputs.js";
import { THE_OPERATOR } from "../operations/caller.js";
import type { Rehearsed } from "../rehearsal/describe-step.js";
import { dryRun } from "../rehearsal/dry-run.js";
import { runId } from "../system/safe-name.js";
import { EXIT, type Flags, indent, inert, paint, print, printJson, remark, reportRefusal } from "./output.js";

const ITEMS_SHOWN = 3;

export async function printDryRun(
  { catalog, config, workspaces, agentSteps, engine }: OpenServices,
  command: StartCommand,
  flags: Flags,
): Promise<number> {
  const entry = catalog.find(command.workflow);
  if (!entry?.plan)
    return reportRefusal(
      entry ? brokenWorkflow(entry) : unknownWorkflow(command.workflow, catalog.nearest(command.workflow)),
      flags,
    );
  const { plan } = entry;
  const bound = bindStart(plan.inputs, command, Object.keys(config.repos));
  const { inputs, problems } = bound;
  if (problems.length > 0) return reportRefusal(badInputs(plan.name, problems), flags);
  const origin = await planCheckout({ workspaces, config }, plan, command, bound);
  if ("refused" in origin) return reportRefusal(origin, flags);
  const workspace = workspaces.locate({ plan, chosen: command.workspace });
  const run: Run = {
    id: runId(plan.name, 0),
    workflow: plan.name,
    status: "queued",
    inputs,
    ...origin,
    trigger: { ...command.trigger, time: new Date().toISOString(), user: THE_OPERATOR.user },
    workspace: existsSync(workspace) ? realpathSync(workspace) : workspace,
    attachments: [],
    audience: [],
    reviewers: [],
    createdAt: Date.now(),
  };
  const steps = await dryRun(plan, run, { preview: agentSteps.preview, capabilities: BUILT_INS }, config.timezone);
  if (flags.json) {
    printJson({ dryRun: true, workflow: plan.name, inputs, steps });
    return EXIT.done;
  }
  const shown = steps.filter(({ id }) =>
    [...id.matchAll(/\[(\d+)\]/g)].every(([, index]) => Number(index) < ITEMS_SHOWN),
  );
  print(shown.map(stepText).join("\n\n"));
  if (shown.length < steps.length)
    remark(`\n${steps.length - shown.length} more steps of map items are not shown; --json has them all.`);
  remark(
    "\nNothing was executed or stored. Steps with one number run side by side, and <...> stands for a value that only a run can give.",
  );
  for (const lack of engine.missing(plan)) remark(`To run it: ${lack}`);
  return EXIT.done;
}

function stepText({
  id,
  kind,
  wave,
  status,
  prompts = [],
  command,
  variables = {},
  stdin,
  shell = "",
  secrets,
  continues,
  idleTimeoutMs,
  check,
  call,
  with: args,
  title,
  waitsFor,
  out,
  error,
}: Rehearsed): string {
  const heading = `${wave > 0 ? `${wave}.` : "-"} ${paint("bold", inert(id))} ${paint("dim", kind)}`;
  const lines = [
    status === "skipped" && "not reached with these values",
    error && `would fail: ${error}`,
    continues && `continues the conversation of ${continues}`,
    secrets && `secrets: ${secrets.join(", ")}`,
    ...prompts.flatMap(({ stage, system, prompt }) => [
      system && `[system]\n${indent(system)}`,
      `[${stage}]\n${indent(prompt)}`,
    ]),
    ...Object.entries(variables).map(([name, value]) => `${name}=${JSON.stringify(value)}`),
    stdin !== undefined && `stdin: ${JSON.stringify(stdin)}`,
    command && `${shell}$ ${command.trimEnd().replaceAll("\n", "\n  ")}`,
    call && `${call} ${JSON.stringify(args)}`,
    title && `asks: ${title}`,
    waitsFor && `waits for ${waitsFor}`,
    out && `writes ${out}`,
    idleTimeoutMs && `fails after ${idleTimeoutMs / 1000} s with no activity`,
    check && `check: ${check.trimEnd()}`,
  ];
  return `${heading}\n${indent(inert(lines.filter(Boolean).join("\n")), "   ")}`;
}
