import { resolve } from "node:path";
import type { OpenServices } from "../app/open-services.js";
import type { Services } from "../app/services-port.js";
import { SetupError } from "../config/home.js";
import { formatDiagnostics } from "../definition/diagnostics.js";
import type { Choice } from "../definition/plan.js";
import type { StartCommand } from "../engine/command.js";
import { sendAndFollow } from "./follow.js";
import { EXIT, type Flags, OPERATOR, printJson, remark, reportRefusal } from "./output.js";

export interface RunFlags extends Flags {
  input?: string[];
  workspace?: string;
  dryRun?: boolean;
}

export async function runWorkflow(
  services: OpenServices,
  workflow: string,
  words: string[],
  flags: RunFlags,
): Promise<number> {
  const { catalog } = services;
  const { plan, diagnostics = [] } = catalog.find(workflow) ?? {};
  // Words that are not k=v are the task of a session, as a message would be.
  const isSession = plan?.mode === "session";
  const text = isSession && words.length > 0 ? words.join(" ") : undefined;
  const command: StartCommand = {
    type: "start",
    workflow,
    inputs: parsePairs([...(flags.input ?? []), ...(isSession ? [] : words)]),
    trigger: { source: "cli", user: OPERATOR, text },
    trusted: true,
    cwd: process.cwd(),
    workspace: flags.workspace && resolve(flags.workspace),
  };
  if (plan && diagnostics.length > 0) remark(formatDiagnostics(diagnostics));
  if (flags.dryRun) return (await import("./dry-run.js")).printDryRun(services, command, flags);
  return sendAndFollow(services, command, flags);
}

function parsePairs(pairs: string[]): Record<string, string> {
  const inputs = new Map<string, string>();
  for (const pair of pairs) {
    const at = pair.indexOf("=");
    if (at < 1) throw new SetupError(`"${pair}" is not an input. Write it as -i name=value.`);
    if (inputs.has(pair.slice(0, at))) throw new SetupError(`The input "${pair.slice(0, at)}" is given twice.`);
    inputs.set(pair.slice(0, at), pair.slice(at + 1));
  }
  return Object.fromEntries(inputs);
}

export interface DecideFlags extends Flags {
  gate?: string;
  round?: number;
  override?: boolean;
}

export const decideGate =
  (choice: Choice) =>
  async (services: Services, run: string, words: string[], flags: DecideFlags): Promise<number> => {
    if (process.env.CUEGATE_RUN) {
      const message = `A gate is a person's to decide, and this command was started by a step of ${process.env.CUEGATE_RUN}.`;
      return reportRefusal({ refused: "not-allowed", message }, flags);
    }
    const gate = { run, step: flags.gate, round: flags.round };
    const feedback = words.join(" ") || undefined;
    return sendAndFollow(
      services,
      { type: "decide", gate, choice, feedback, by: OPERATOR, override: flags.override },
      flags,
      run,
    );
  };

export function resumeRun(services: Services, run: string, flags: Flags & { from?: string }): Promise<number> {
  return sendAndFollow(services, { type: "resume", run, from: flags.from, by: OPERATOR }, flags, run);
}

/** How long to wait for another process to stop the run's steps. */
const CANCEL_WAIT_MS = 15_000;

export async function cancelRun({ engine }: Services, id: string, flags: Flags): Promise<number> {
  const answer = await engine.send({ type: "cancel", run: id, by: OPERATOR });
  if (answer.refused) return reportRefusal(answer, flags);
  const run = await engine.follow(id, AbortSignal.timeout(CANCEL_WAIT_MS));
  if (flags.json) printJson(run);
  else if (run.status === "cancelled") remark(`${id} cancelled`);
  else remark(`${id} is cancelled, and ends once the process that runs it answers. Is that process suspended?`);
  return EXIT.done;
}
