import * as z from "zod/mini";
import type { Json } from "../definition/plan.js";
import type { Refusal } from "../engine/command.js";
import { RefusedError } from "../operations/refused-error.js";
import { offsetArgument, optionalText, requiredText, withDefault } from "./arguments.js";
import { followFor } from "./follow-for.js";
import { resultReport, runReport, stepReport } from "./run-report.js";
import { defineTool, noSuchRun, type ToolCaller, ToolError } from "./tool.js";

/** Clients commonly give up on a call after a minute. */
const MAX_WAIT_SECONDS = 50;
const CANCEL_WAIT_MS = 10_000;
const RECENT_RUNS = 20;
const SEARCHED_RUNS = 500;

const runArgument = requiredText("A run's id, such as weekly-report-0007");
export const waitArgument = (seconds: number): z.ZodMiniDefault<z.ZodMiniNumber<number>> =>
  withDefault(
    z.number().check(z.gte(0), z.lte(MAX_WAIT_SECONDS)),
    seconds,
    "Seconds to wait for the run to end or reach a gate",
  );

export const runTool = defineTool({
  name: "cuegate_run",
  title: "Run a workflow",
  description:
    "Starts a saved Cuegate workflow. A run that is not over after the wait goes on in the background; follow it with cuegate_status. Only a person can decide its approval gates.",
  isReadOnly: false,
  input: {
    workflow: requiredText("Its name, as cuegate_list gives it"),
    inputs: withDefault(z.looseObject({}), {}, "The workflow's inputs, by name"),
    text: optionalText("The message, for a workflow that cuegate_list marks takesText"),
    wait: waitArgument(10),
  },
  async act(caller, { workflow, inputs, text, wait }) {
    const { start, operations } = caller;
    const trigger = { ...start.trigger, text };
    const answer = await operations.send({
      ...start,
      type: "start",
      workflow,
      inputs: inputs as Record<string, Json>,
      trigger,
    });
    if (answer.refused) throw new RefusedError(withInputs(caller, workflow, answer));
    return runReport(caller, await caller.follow(answer.run.id, { waitMs: wait * 1000 }), 0);
  },
});

export function withInputs({ services }: ToolCaller, workflow: string, refusal: Refusal): Refusal {
  if (refusal.refused !== "bad-inputs") return refusal;
  return {
    ...refusal,
    message: `${refusal.message}\nIts inputs are: ${JSON.stringify(services.catalog.find(workflow)?.plan?.inputs)}`,
  };
}

export const statusTool = defineTool({
  name: "cuegate_status",
  title: "Look at runs",
  description: "Reports a Cuegate run's status, steps, open gates and result. Without a run, it lists the latest runs.",
  isReadOnly: true,
  input: {
    run: optionalText("A run's id. Leave it out to list the latest"),
    wait: waitArgument(0),
    step: optionalText("Give this step's result and outputs, in place of the run's"),
    offset: offsetArgument,
    ask: withDefault(
      z.boolean(),
      false,
      "Put the run's open gates to the person again. Only when they want to decide now",
    ),
  },
  async act(caller, { run, wait, step, offset, ask }) {
    if (!run && step) throw new ToolError("A step belongs to a run. Give `run` too");
    if (!run) return { runs: await recentRuns(caller) };
    const paged = offset > 0 && !step ? await caller.operations.run(run) : undefined;
    if (paged?.result !== undefined) return resultReport(paged, offset);
    const view = await caller.follow(run, { waitMs: wait * 1000, ask });
    return step ? stepReport(view, step, offset) : runReport(caller, view, offset);
  },
});

export const cancelTool = defineTool({
  name: "cuegate_cancel",
  title: "Cancel a run",
  description:
    "Stops a Cuegate run that is queued, running or waiting at a gate. What its steps have done is not undone.",
  isReadOnly: false,
  input: { run: runArgument },
  async act(caller, { run }) {
    const answer = await caller.operations.send({ type: "cancel", run });
    if (answer.refused === "unknown-run") throw noSuchRun(run);
    if (answer.refused) throw new RefusedError(answer);
    return runReport(caller, await followFor(caller, run, CANCEL_WAIT_MS), 0);
  },
});

async function recentRuns({ services, operations, session }: ToolCaller): Promise<object[]> {
  await services.operations.reconcile();
  const latest = await operations.runs({ limit: session === undefined ? RECENT_RUNS : SEARCHED_RUNS });
  const runs = latest.filter(({ workflow }) => workflow !== session).slice(0, RECENT_RUNS);
  return runs.map(({ id, status, createdAt }) => ({ id, status, started: new Date(createdAt).toISOString() }));
}
