import type { Gate } from "../core/wait.js";
import { readAnswerValues, whatItOffers } from "./answer-values.js";
import { changedFiles, nameFiles } from "./changed-files.js";
import type { Answer, EngineCommand } from "./command.js";
import type { EngineOptions } from "./engine-options.js";
import type { Loops } from "./loops.js";
import type { Plans } from "./plans.js";
import { closedGate, duplicate, refuse, unknownRun } from "./refusal.js";
import type { ExtraWrites } from "./store-port.js";

export interface Deps {
  options: EngineOptions;
  loops: Loops;
  plans: Plans;
}

export async function decide(
  { options, loops }: Deps,
  command: RunCommand<"decide">,
  extraWrites?: ExtraWrites,
): Promise<Answer> {
  const { gate, choice, feedback, by, override } = command;
  const { token, run } = gate;
  const given = readAnswerValues(gate, command);
  if ("refused" in given) return given;
  const { values, files, blobs } = given;
  const header = choice === "approve" && gate.glob !== undefined ? await options.store.header(run) : undefined;
  const changed = header ? await changedFiles(options.workspaces, header.run, gate) : [];
  const event = {
    type: "answer",
    token,
    answer: { kind: "gate", choice, feedback, by, override, values, files, changed },
  } as const;
  // The caller's receipt says "approved", so it is not committed with a gate that asks again.
  const applied = await loops
    .of(run)
    .apply({ event, extraWrites: changed.length > 0 ? {} : extraWrites, blobs, claim: true });
  const { problem } = applied;
  const more = { run, gates: [gate] };
  switch (problem) {
    case undefined: {
      if (changed.length > 0)
        return refuse("changed", changedMessage(gate, changed), { run, gates: [{ ...gate, changed }] });
      const decided = applied.waits?.get(token);
      return { run: applied.run, gate: decided?.kind === "gate" ? { ...decided } : undefined };
    }
    case "duplicate":
    case "locked":
      return duplicate(run);
    case "unknown-run":
      return unknownRun(run);
    case "needs-feedback":
      return refuse(problem, "Revise needs feedback: say what should change.", more);
    case "choice-not-offered":
      return refuse(problem, whatItOffers(gate), more);
    case "already-approved":
      return refuse(
        problem,
        `You have approved "${gate.title}" already. It needs ${gate.approvals} different people.`,
        more,
      );
    case "unchanged":
      return refuse(problem, `That is what "${gate.title}" shows already, so nothing was edited.`, more);
    case "expired":
      await loops.clearUp(run);
      return closedGate({ ...gate, status: "expired" });
    default:
      return closedGate((await options.store.gate(token)) ?? gate);
  }
}

function changedMessage({ title }: Gate, changed: string[]): string {
  return `Nothing was approved: ${nameFiles(changed)} changed after "${title}" was shown. It asks again with what is there now.`;
}

export type RunCommand<Type> = Extract<EngineCommand, { type: Type }>;

export async function cancel(
  { loops }: Deps,
  { run, by }: RunCommand<"cancel">,
  extraWrites?: ExtraWrites,
): Promise<Answer> {
  const applied = await loops.of(run).apply({ event: { type: "cancel", by }, extraWrites, claim: true });
  if (applied.problem === undefined) return { run: applied.run };
  if (applied.problem === "unknown-run") return unknownRun(run);
  if (applied.problem !== "already-ended") return duplicate(run);
  return refuse("already-ended", `${run} has already ended: it is ${applied.run?.ending ?? applied.run?.status}.`, {
    run,
  });
}
