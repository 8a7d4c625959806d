import { MAX_MESSAGES } from "../core/steering.js";
import type { Wait, WaitAnswer } from "../core/wait.js";
import type { Answer, Refusal } from "./command.js";
import type { Deps, RunCommand } from "./decisions.js";
import { duplicate, refuse, unknownRun } from "./refusal.js";
import type { ExtraWrites } from "./store-port.js";

const MAX_MESSAGE_LENGTH = 20_000;

export async function permit(
  deps: Deps,
  { token, allow, forRun, by }: RunCommand<"permit">,
  extraWrites?: ExtraWrites,
): Promise<Answer> {
  const choice = !allow ? "deny" : forRun ? "allow-run" : "allow";
  return answerWait(deps, await deps.options.store.wait(token), { kind: "permission", choice, by }, extraWrites);
}

export async function reply(
  deps: Deps,
  { token, answer, by }: RunCommand<"reply">,
  extraWrites?: ExtraWrites,
): Promise<Answer> {
  const wait = await deps.options.store.wait(token);
  const options = wait?.kind === "question" ? wait.options : [];
  const text = typeof answer === "string" ? answer : options[answer];
  if (text === undefined) return refuse("choice-not-offered", "That question has no such option.", { run: wait?.run });
  return problemWith(text) ?? answerWait(deps, wait, { kind: "question", text, by }, extraWrites);
}

async function answerWait(
  { loops }: Deps,
  wait: Wait | undefined,
  answer: WaitAnswer,
  extraWrites?: ExtraWrites,
): Promise<Answer> {
  const what = answer.kind === "question" ? "question" : "request";
  const stale = refuse("superseded", `That ${what} is no longer open.`, { run: wait?.run });
  if (wait?.status !== "open") return stale;
  const event = { type: "answer", token: wait.token, answer } as const;
  const applied = await loops.of(wait.run).apply({ event, extraWrites, claim: false });
  if (applied.problem === undefined) return { run: applied.run };
  return applied.problem === "duplicate" ? duplicate(wait.run) : stale;
}

export async function tell({ loops }: Deps, command: RunCommand<"tell">, extraWrites?: ExtraWrites): Promise<Answer> {
  const { run, ...event } = command;
  const refusal = problemWith(event.text);
  if (refusal) return refusal;
  const applied = await loops.of(run).apply({ event, extraWrites, claim: false });
  switch (applied.problem) {
    case undefined:
      return { run: applied.run };
    case "unknown-run":
      return unknownRun(run);
    case "already-ended":
      return refuse("already-ended", `That came too late: ${run} has ended.`, { run });
    case "no-agent": {
      const where = event.step === undefined ? run : `the step "${event.step}" of ${run}`;
      return refuse("no-agent", `No agent is at work in ${where} now, so nobody was told.`, { run });
    }
    case "several-questions":
      return refuse("several-questions", `Several agents of ${run} have put questions. Answer each on its own.`, {
        run,
      });
    case "told-enough":
      return refuse("bad-message", `A step takes at most ${MAX_MESSAGES} messages.`, { run });
    default:
      return duplicate(run);
  }
}

function problemWith(text: string): Refusal | undefined {
  if (text.trim() === "") return refuse("bad-message", "The message has no words, and an agent can be told only text.");
  if (text.length <= MAX_MESSAGE_LENGTH) return undefined;
  return refuse("bad-message", `A message to an agent may have at most ${MAX_MESSAGE_LENGTH} characters.`);
}
