import type { Run } from "../core/state.js";
import { stepAt } from "../core/tree.js";
import type { Gate } from "../core/wait.js";
import type { Address, AskStep, GateStep, Plan } from "../definition/plan.js";
import { currentAddress } from "../engine/moved-conversations.js";
import type { RunHeader } from "../engine/store-port.js";
import type { Backend } from "./backend.js";
import type { Records } from "./records.js";

/** Whom a gate is for. */
export interface GateRules extends Pick<Gate, "approvers" | "barred"> {
  /** The conversations that its card is addressed to by name. */
  to: string[];
  /** Those whom an escalation has added. They may decide, whoever else may. */
  escalated: string[];
}

/** A run does what its frozen plan says, but who has access is up to today's file, for as long as that loads. */
export async function currentPlan({ catalog, store }: Backend, header: RunHeader): Promise<Plan | undefined> {
  return catalog.find(header.run.workflow)?.plan ?? (await store.plan(header.planHash));
}

/** From the gate's step in today's file. If the step is gone from it, the rules that the gate opened with stand. */
export async function gateRules(
  { catalog, store, records }: Backend,
  header: RunHeader,
  gate: Gate,
): Promise<GateRules> {
  const step = gateStep(catalog.find(gate.workflow)?.plan, gate.step);
  const { approvers, barred, to, escalation, named } = gate;
  const escalated = escalation?.isDone
    ? step
      ? current(step.escalate?.to, named?.escalateTo)
      : escalation.to
    : undefined;
  // A card of schema 1 does not say where it was addressed.
  const frozen = step || to ? undefined : gateStep(await store.plan(header.planHash), gate.step);
  const rules = step
    ? {
        approvers: current(step.approvers, named?.approvers),
        barred: barredBy(step, header.run),
        to: current(step.to, named?.to),
      }
    : { approvers, barred, to: to ?? current(frozen?.to, []) };
  return { ...rules, to: await currentAddresses(records, rules.to), escalated: escalated ?? [] };
}

/** An open gate with the people whom it is for now, so that what is shown agrees with who may decide. */
export async function withCurrentApprovers(backend: Backend, gate: Gate): Promise<Gate> {
  const header = await backend.store.header(gate.run);
  if (!header) return gate;
  const { approvers, barred } = await gateRules(backend, header, gate);
  return { ...gate, approvers, barred, to: gate.to && (await currentAddresses(backend.records, gate.to)) };
}

/** A group may have a new address since a file or a value named it. */
export async function currentAddresses(records: Records, addresses: string[] = []): Promise<string[]> {
  const moves = addresses.length > 0 ? await records.moves() : [];
  return addresses.map((address) => currentAddress(moves, address));
}

/** Those whom the file names now, and, while it still has references there, those whom they gave. */
function current(written: Address[] | undefined, named: string[] = []): string[] | undefined {
  const literal = written?.filter((one) => typeof one === "string");
  return literal && (literal.length === written?.length ? literal : [...new Set([...literal, ...named])]);
}

function barredBy(step: GateStep | AskStep, { trigger }: Run): string | undefined {
  return step.kind === "gate" && step.notInitiator ? (trigger.user?.id ?? "") : undefined;
}

function gateStep(root: Plan | undefined, key: string): GateStep | AskStep | undefined {
  const step = root && stepAt(root, key);
  return step?.kind === "gate" || step?.kind === "ask" ? step : undefined;
}
