import type { Request } from "../operations/commands.js";
import { type AgentWait, agentWaitText, agentWaitWithCommands, isAgentWait } from "./agent-text.js";
import { isInteractive } from "./ask.js";
import { inert, remark } from "./output.js";
import type { CliServices } from "./with-services.js";

const output = process.stderr;

/** Puts what a run's agents ask to the person at this terminal, one thing at a time, for as long as the work goes on. */
export async function attending<Result>(
  services: CliServices,
  { id, after }: { id: string; after: number },
  work: Promise<Result>,
): Promise<Result> {
  const over = new AbortController();
  const attend = async (): Promise<void> => {
    for await (const entry of services.operator.watch(id, { after, signal: over.signal })) {
      const wait = entry.type === "asked" ? await openWait(services, id, entry.token) : undefined;
      if (wait && isInteractive()) await answerHere(services, wait);
      else if (wait) remark(`\n${agentWaitWithCommands(wait)}\n`);
    }
  };
  return (await Promise.all([work.finally(() => over.abort()), attend()]))[0];
}

async function openWait({ operator }: CliServices, run: string, token: string): Promise<AgentWait | undefined> {
  return (await operator.view(run, "outline"))?.waits.filter(isAgentWait).find((wait) => wait.token === token);
}

async function answerHere(services: CliServices, wait: AgentWait): Promise<void> {
  const elsewhere = new AbortController();
  const stopListening = services.operations.onChange(async () => {
    if (!(await openWait(services, wait.run, wait.token))) elsewhere.abort();
  });
  remark(`\n${agentWaitText(wait)}`);
  const request = await prompt(wait, elsewhere.signal).finally(stopListening);
  if (elsewhere.signal.aborted) return;
  // A prompt takes Ctrl-C for itself, and that cancels the run as it does at any other time.
  const answer = await services.operator.send(request ?? { type: "cancel", run: wait.run });
  if (answer.refused) remark(inert(answer.message));
}

async function prompt(wait: AgentWait, signal: AbortSignal): Promise<Request | undefined> {
  const { select, text, isCancel } = await import("@clack/prompts");
  const { token } = wait;
  if (wait.kind === "question") {
    const validate = (value: string | undefined): string | undefined => (value?.trim() ? undefined : "Type an answer.");
    const answer = await text({ message: "Your answer", validate, output, signal });
    return isCancel(answer) ? undefined : { type: "reply", token, answer };
  }
  // Deny comes first, so that a stray Enter allows nothing.
  const options = [
    { value: "deny", label: "Deny" },
    { value: "allow", label: "Allow" },
    { value: "allow-run", label: "Allow for this run" },
  ];
  const choice = await select({ message: "Allow it?", options, output, signal });
  return isCancel(choice)
    ? undefined
    : { type: "permit", token, allow: choice !== "deny", forRun: choice === "allow-run" };
}
