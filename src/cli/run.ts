import { resolve } from "node:path";
import type { OpenServices } from "../app/open-services.js";
import { SetupError } from "../config/home.js";
import type { GateAction } from "../core/wait.js";
import { formatDiagnostics } from "../definition/diagnostics.js";
import type { StartCommand } from "../engine/command.js";
import { sendAndFollow } from "./follow.js";
import { EXIT, type Flags, inert, printJson, printRun, remark, reportRefusal } from "./output.js";
import type { CliServices } from "./with-services.js";

export interface RunFlags extends Flags {
  input?: string[];
  workspace?: string;
  dryRun?: boolean;
}

export async function runWorkflow(
  services: OpenServices & CliServices,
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
    trigger: { source: "cli", text },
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
    if (at < 1) throw new SetupError(`"${pair}" is not an input. Write it as name=value.`);
    if (inputs.has(pair.slice(0, at))) throw new SetupError(`The input "${pair.slice(0, at)}" is given twice.`);
    inputs.set(pair.slice(0, at), pair.slice(at + 1));
  }
  return Object.fromEntries(inputs);
}

export interface DecideFlags extends Flags {
  gate?: string;
  round?: number;
  override?: boolean;
  /** An ask's answers, and a gate's edits, as name=value. */
  input?: string[];
  set?: string[];
}

export const decideGate =
  (choice: GateAction) =>
  async (services: CliServices, run: string, words: string[], flags: DecideFlags): Promise<number> => {
    const gate = { run, step: flags.gate, round: flags.round };
    const hasPairs = choice === "answer" || choice === "edit";
    if (choice === "approve") await refuseEditsInNote(services, run, words);
    const feedback = (!hasPairs && words.join(" ")) || undefined;
    const values = parsePairs([...(flags.input ?? flags.set ?? []), ...(hasPairs ? words : [])]);
    const decision = { gate, choice, feedback, values, cwd: process.cwd(), override: flags.override };
    return sendAndFollow(services, { type: "decide", ...decision }, flags, run);
  };

/** `edit` takes name=value as plain words. To `approve` they would be a note, and the old value would be approved. */
async function refuseEditsInNote({ operator }: CliServices, run: string, words: string[]): Promise<void> {
  if (!words.some((word) => word.includes("="))) return;
  const editable = (await operator.view(run))?.gates.flatMap((gate) => gate.editable ?? []) ?? [];
  const meant = editable.find(({ name }) => words.some((word) => word.startsWith(`${name}=`)));
  if (meant)
    throw new SetupError(`Nothing was approved. To change "${meant.name}" first, write --set ${meant.name}=VALUE.`);
}

const FATES = { kept: "kept", partly: "kept in part", runs: "to run" };

export async function resumeRun(
  services: CliServices,
  run: string,
  flags: Flags & { from?: string; latest?: boolean; dryRun?: boolean },
): Promise<number> {
  const { from, latest, dryRun } = flags;
  if (dryRun && !latest) throw new SetupError("--dry-run goes with --latest.");
  if (latest) {
    const preview = await services.operator.previewResume(run, from);
    if ("refused" in preview) return reportRefusal(preview, flags);
    if (!flags.json) remark(inert(preview.map(({ id, fate }) => `${FATES[fate].padEnd(13)}${id}`).join("\n")));
    else if (dryRun) printJson(preview);
  }
  return dryRun ? EXIT.done : sendAndFollow(services, { type: "resume", run, from, latest }, flags, run);
}

/** How long to wait for another process to stop the run's steps. */
const CANCEL_WAIT_MS = 15_000;

export async function cancelRun({ operator }: CliServices, id: string, flags: Flags): Promise<number> {
  const answer = await operator.send({ type: "cancel", run: id });
  if (answer.refused) return reportRefusal(answer, flags);
  const run = await operator.follow(id, AbortSignal.timeout(CANCEL_WAIT_MS));
  if (flags.json) printRun(run);
  else if (run?.status === "cancelled") remark(`${id} cancelled`);
  else remark(`${id} is cancelled, and ends once the process that runs it answers. Is that process suspended?`);
  return EXIT.done;
}
