import { unknownRun } from "../engine/refusal.js";
import type { Request } from "../operations/commands.js";
import { RefusedError } from "../operations/refused-error.js";
import type { CallerRunView, GateView } from "../operations/run-view.js";
import { askDecision, isInteractive } from "./ask.js";
import { attending } from "./attend.js";
import { exitCodeOf, type Flags, indent, inert, paint, print, printRun, remark, reportRefusal } from "./output.js";
import { Progress } from "./progress.js";
import { failuresText, gateText, nextCommands, statusText, usageText, waitLines } from "./run-text.js";
import type { CliServices } from "./with-services.js";

const SCREEN = { characters: 1000, lines: 15 };

/** Sends a command, follows its run to the next stop, and gives the exit code. */
export async function sendAndFollow(
  services: CliServices,
  command: Request,
  flags: Flags,
  known?: string,
): Promise<number> {
  const { operator } = services;
  // What the run did before this command has been seen.
  const logEnd = known === undefined ? 0 : ((await operator.lastActivity(known)) ?? 0);
  const answer = await operator.send(command);
  if (answer.refused) return reportRefusal(answer, flags);
  const { id, status, workflow } = answer.run;
  if (command.type === "start" && !flags.json) remark(paint("bold", id) + (status === "queued" ? " is queued" : ""));
  if (command.type === "start") for (const note of answer.run.checkout?.notes ?? []) remark(inert(note));

  if (answer.isOutdated)
    remark(
      `${workflow} has been edited, and a resume keeps to the version that it began with. For the new one: cuegate resume ${id} --latest`,
    );
  const progress = flags.json ? undefined : new Progress(operator, answer.run, logEnd);
  const stopHandling = handleSignals(services, id);
  let run: CallerRunView | undefined;
  do {
    const following = attending(services, { id, after: logEnd }, operator.follow(id));
    run = await (progress ? progress.during(following) : following);
    if (!run) throw new RefusedError(unknownRun(id));
  } while (!flags.json && run.status === "waiting" && (await presentGates(services, run)));
  stopHandling();

  if (progress) conclude(run, progress);
  else printRun(run);
  return exitCodeOf(run.status);
}

/** Ctrl-C cancels the run. Being told to quit leaves it as a restart of the bot would. */
function handleSignals({ operator, stopWork }: CliServices, run: string): () => void {
  const cancel = (): void => void operator.send({ type: "cancel", run }).catch(() => {});
  const quit = (): void => void stopWork();
  process.once("SIGINT", cancel).once("SIGTERM", quit).once("SIGHUP", quit);
  return () => void process.off("SIGINT", cancel).off("SIGTERM", quit).off("SIGHUP", quit);
}

/** Shows the open gates. Says whether one has been decided, so that there is more to follow. */
async function presentGates(services: CliServices, run: CallerRunView): Promise<boolean> {
  for (const gate of run.gates) {
    remark(`\n${await gateText(services.operator, gate)}\n`);
    const mayAsk = isInteractive() && gate.actions.length > 0 && !gate.needsOverride;
    if (mayAsk && (await askAt(services, gate))) return true;
  }
  return false;
}

async function askAt({ operations, operator }: CliServices, gate: GateView): Promise<boolean> {
  const elsewhere = new AbortController();
  const stopListening = operations.onChange(async () => {
    if ((await operator.gate(gate.token))?.status !== "open") elsewhere.abort();
  });
  const decision = await askDecision(gate, elsewhere.signal);
  stopListening();
  if (!decision) return elsewhere.signal.aborted;
  const answer = await operator.send({ type: "decide", gate: { token: gate.token }, cwd: process.cwd(), ...decision });
  if (answer.refused) remark(inert(answer.message));
  return true;
}

function conclude(run: CallerRunView, progress: Progress): void {
  if (run.failures.length > 0 && run.status !== "waiting") remark(failuresText(run.failures));
  const { result } = run;
  if (result && !process.stdout.isTTY) print(result);
  else if (result && !progress.hasShown(result)) print(`\n${inert(result)}\n`);
  const isExplained = run.steps.some(({ error }) => error && run.error?.endsWith(error)) || run.failures.length > 0;
  // A long result has pushed the failed step's own line off the screen.
  const isBuried = result !== null && (result.length > SCREEN.characters || result.split("\n").length > SCREEN.lines);
  const why = run.error && (!isExplained || isBuried) ? `: ${inert(run.error)}` : "";
  remark(
    `${paint("bold", run.id)} ${statusText(run)}${why}${run.usage ? paint("dim", ` · ${usageText(run.usage)}`) : ""}`,
  );
  const commands = [...waitLines(run), ...nextCommands(run)];
  if (commands.length > 0) remark(indent(commands.join("\n")));
}
