import type { Gate } from "../core/wait.js";
import type { DecideCommand, Refusal } from "../engine/command.js";
import { refuse, unknownGate, unknownRun } from "../engine/refusal.js";
import { authorize } from "./authorize.js";
import type { Backend } from "./backend.js";
import type { Identity } from "./caller.js";
import { readAhead } from "./read-ahead.js";

/** The gate that a decision means: by its token, or the one open gate of a run that fits. */
export async function findGate(
  backend: Backend,
  who: Identity,
  wanted: DecideCommand["gate"],
): Promise<Gate | Refusal> {
  const { store } = backend;
  if ("token" in wanted) {
    return (await store.gate(wanted.token)) ?? unknownGate();
  }
  const { run, step, round } = wanted;
  // A whole key names one gate, so the rest of a large map need not be read.
  const waiting = step?.includes("/") ? await openGateAt(backend, run, step) : undefined;
  const isMeant = waiting && (round === undefined || waiting.round === round);
  if (isMeant && !(await authorize(backend, who, "see", { gate: waiting }))) return waiting;
  const gates = await store.gates({ run });
  const all = await readableGates(await readAhead(backend, who, gates), who, gates);
  const exact = all.filter((gate) => gate.step === step);
  const named = exact.length > 0 ? exact : all.filter((gate) => step === undefined || gate.step.endsWith(`/${step}`));
  const inRound = named.filter((gate) => round === undefined || gate.round === round);
  const open = inRound.filter(({ status }) => status === "open");
  if (open.length > 1) {
    const names = open.map((gate) => gate.step).join(", ");
    return refuse("several-gates", `${run} has several open gates (${names}). Say which.`, { run, gates: open });
  }
  const found = open[0] ?? inRound.at(-1);
  if (found) return found;
  const header = await store.header(run);
  if (!header || (await authorize(backend, who, "see", { run }))) return unknownRun(run);
  const others = all.filter(({ status }) => status === "open");
  if (others.length === 0)
    return refuse("no-open-gate", `${run} has no open gate: it is ${header.run.status}.`, { run });
  const names = others.map((gate) => `${gate.step} (round ${gate.round})`).join(", ");
  return refuse("unknown-gate", `${run} has no such gate or round. It is waiting at ${names}.`, { run, gates: others });
}

async function openGateAt({ store }: Backend, run: string, key: string): Promise<Gate | undefined> {
  const token = (await store.step(run, key))?.waits?.find(({ kind }) => kind === "gate")?.token;
  return token === undefined ? undefined : store.gate(token);
}

/** Those whose content the caller may be shown where they are. */
export async function readableGates(backend: Backend, who: Identity, gates: Gate[]): Promise<Gate[]> {
  const refusals = await Promise.all(gates.map((gate) => authorize(backend, who, "see", { gate })));
  return gates.filter((_, index) => !refusals[index]);
}
