import type { Services } from "../app/services-port.js";
import { isRestricted } from "../core/gate.js";
import type { Gate } from "../core/state.js";
import type { Command } from "../engine/command.js";
import type { RunView } from "../engine/engine-port.js";
import { askDecision, isInteractive } from "./ask.js";
import {
  exitCodeOf,
  type Flags,
  indent,
  inert,
  OPERATOR,
  paint,
  print,
  printJson,
  remark,
  reportRefusal,
} from "./output.js";
import { Progress } from "./progress.js";
import { failuresText, gateText, nextCommands, snapshotText, usageText } from "./run-text.js";

/** Sends a command, follows its run to the next stop, and gives the exit code. */
export async function sendAndFollow(
  services: Services,
  command: Command,
  flags: Flags,
  known?: string,
): Promise<number> {
  const { engine } = services;
  const progress = flags.json ? undefined : new Progress(services);
  const before = progress && known !== undefined ? await engine.view(known, "outline") : undefined;
  if (before) progress?.skip(before);
  const answer = await engine.send(command);
  if (answer.refused) return reportRefusal(answer, flags);
  const { id, status, workflow } = answer.run;
  if (command.type === "start" && !flags.json) remark(paint("bold", id) + (status === "queued" ? " is queued" : ""));

  if (answer.isOutdated)
    remark(
      `${workflow} has been edited, and a resume keeps to the version that it began with. For the new one: cuegate run ${workflow}`,
    );
  const stopHandling = handleSignals(services, id);
  let run: RunView;
  do {
    progress?.watch(id);
    run = await engine.follow(id);
    await progress?.finish(run);
  } while (!flags.json && run.status === "waiting" && (await presentGates(services, run)));
  stopHandling();

  if (progress) await conclude(services, run, progress);
  else printJson(run);
  return exitCodeOf(run.status);
}

/** Ctrl-C cancels the run. Being told to quit leaves it as a restart of the bot would. */
function handleSignals({ engine }: Services, run: string): () => void {
  const cancel = (): void => void engine.send({ type: "cancel", run, by: OPERATOR }).catch(() => {});
  const quit = (): void => void engine.close();
  process.once("SIGINT", cancel).once("SIGTERM", quit).once("SIGHUP", quit);
  return () => void process.off("SIGINT", cancel).off("SIGTERM", quit).off("SIGHUP", quit);
}

/** Shows the open gates. Says whether one has been decided, so that there is more to follow. */
async function presentGates(services: Services, run: RunView): Promise<boolean> {
  for (const gate of run.gates) {
    remark(`\n${await gateText(services.store, gate)}\n`);
    const mayAsk = isInteractive() && !process.env.CUEGATE_RUN && !isRestricted(gate);
    if (mayAsk && (await askAt(services, gate))) return true;
  }
  return false;
}

async function askAt({ engine, store }: Services, gate: Gate): Promise<boolean> {
  const elsewhere = new AbortController();
  const stopListening = engine.onChange(async () => {
    if ((await store.gate(gate.token))?.status !== "open") elsewhere.abort();
  });
  const decision = await askDecision(gate, elsewhere.signal);
  stopListening();
  if (!decision) return elsewhere.signal.aborted;
  const answer = await engine.send({ type: "decide", gate: { token: gate.token }, ...decision, by: OPERATOR });
  if (answer.refused) remark(inert(answer.message));
  return true;
}

async function conclude({ store }: Services, run: RunView, progress: Progress): Promise<void> {
  if (run.failures.length > 0 && run.status !== "waiting") remark(failuresText(run.failures));
  const result = run.fullResult ? await snapshotText(store, run.id, run.fullResult) : run.result;
  if (result && !process.stdout.isTTY) print(result);
  else if (result && !progress.hasShown(run, result)) print(`\n${inert(result)}\n`);
  const isExplained = run.steps.some(({ error }) => error && run.error?.endsWith(error)) || run.failures.length > 0;
  const why = run.error && !isExplained ? `: ${inert(run.error)}` : "";
  remark(`${paint("bold", run.id)} ${run.status}${why}${run.usage ? paint("dim", ` · ${usageText(run.usage)}`) : ""}`);
  const commands = nextCommands(run);
  if (commands.length > 0) remark(indent(commands.join("\n")));
}
