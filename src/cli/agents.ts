import { unknownRun } from "../engine/refusal.js";
import { agentWaitWithCommands, isAgentWait } from "./agent-text.js";
import { EXIT, type Flags, printRun, remark, reportRefusal } from "./output.js";
import type { CliServices } from "./with-services.js";

export async function tellAgent(
  { operator }: CliServices,
  run: string,
  words: string[],
  flags: Flags & { step?: string },
): Promise<number> {
  const answer = await operator.send({ type: "tell", run, text: words.join(" "), step: flags.step });
  if (answer.refused) return reportRefusal(answer, flags);
  if (flags.json) printRun(await operator.view(run));
  else remark(`Passed on. If the agent cannot take it any more, this says so: cuegate logs ${run} -f`);
  return EXIT.done;
}

/** A request is answered only by its token, which is printed with all of it. So nobody allows what they have not seen. */
export const answerRequest =
  (allow: boolean) =>
  async (
    { operator }: CliServices,
    run: string,
    flags: Flags & { request?: string; forRun?: boolean },
  ): Promise<number> => {
    const view = await operator.view(run);
    if (!view) return reportRefusal(unknownRun(run), flags);
    const requests = view.waits.filter(isAgentWait).filter(({ kind }) => kind === "permission");
    const token = requests.find((one) => one.token === flags.request)?.token;
    if (token === undefined) {
      for (const request of requests) remark(`${agentWaitWithCommands(request)}\n`);
      const message = requests.length > 0 ? "Name an open request with --request." : `${run} has no open request.`;
      return reportRefusal({ refused: "superseded", message, run }, flags);
    }
    const answer = await operator.send({ type: "permit", token, allow, forRun: flags.forRun });
    if (answer.refused) return reportRefusal(answer, flags);
    if (flags.json) printRun(await operator.view(run));
    else remark(allow ? `Allowed${flags.forRun ? " for this run" : ""}.` : "Denied.");
    return EXIT.done;
  };
