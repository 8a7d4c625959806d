import { ADDRESS, type Address, type PeopleStep } from "../../definition/plan.js";
import { asText, gapInPath, renderText, renderValue } from "../../definition/render.js";
import { quoted } from "../../system/shorten.js";
import { emit, listFailures, tell } from "../announce.js";
import { audienceFor } from "../audience.js";
import { fail } from "../frame.js";
import { renderGlob } from "../glob.js";
import { lookupIn } from "../lookup.js";
import { type Machine, type Node, save, setTask, stateOf, taskBase } from "../machine.js";
import { waitTopic } from "../notice.js";
import { archive } from "../rewind.js";
import { OPERATOR } from "../state.js";
import type { Outcome, Task } from "../task.js";
import type { Gate } from "../wait.js";
import { closeWait, deadlineAround, openWait, replaceWait, waitBase, withdrawWaits } from "../waits/waiting.js";
import { summarize } from "./gate-summary.js";

export type PeopleNode = Node<PeopleStep["kind"]>;
export type ShownFiles = Pick<Gate, "files" | "glob" | "missing" | "foreign">;
type Open = (shown: ShownFiles) => void;

/** Opens the step's card, once any files that it shows have been kept as they are now. */
export function showFiles(machine: Machine, node: PeopleNode, open: Open): void {
  const { summaryFrom } = node.step;
  if (summaryFrom && "glob" in summaryFrom) {
    const lookup = lookupIn(machine, node.frame.scope);
    const gap = gapInPath(summaryFrom.glob, lookup);
    if (gap) fail(machine, node, `"summaryFrom" ${gap}`);
    else setTask(machine, { ...taskBase(machine, node), kind: "snapshot", glob: renderGlob(summaryFrom.glob, lookup) });
  } else {
    open({ files: [] });
  }
}

export function receiveFiles(machine: Machine, node: PeopleNode, task: Task, outcome: Outcome, open: Open): void {
  if (!outcome.ok) {
    fail(machine, node, outcome.error);
    return;
  }
  const { files = [], foreign } = outcome;
  const glob = task.kind === "snapshot" ? task.glob : undefined;
  open({ files, glob, missing: files.length === 0 ? glob : undefined, foreign: foreign?.length ? foreign : undefined });
}

/** What the cards of a gate and an ask have in common. Fails the step, and gives nothing, if it is for nobody. */
export function cardOf(machine: Machine, node: PeopleNode, shown: ShownFiles): Omit<Gate, "allow"> | undefined {
  const { step, frame } = node;
  const { now } = machine.world;
  const named = namedByValues(machine, node);
  const people = (written: Address[] | undefined, found: string[]): string[] | undefined =>
    written && [...new Set([...written.filter((one) => typeof one === "string"), ...found])];
  const approvers = people(step.approvers, named.approvers);
  const to = people(step.to, named.to);
  const wrong = Object.values(named)
    .flat()
    .find((address) => address !== OPERATOR && !ADDRESS.test(address));
  if (wrong !== undefined || approvers?.length === 0 || to?.length === 0) {
    // With no approvers at all, anyone could decide.
    const empty = `the references in "${to?.length === 0 ? "to" : "approvers"}" give nobody`;
    fail(machine, node, wrong === undefined ? empty : `${quoted(wrong)} is not written as PLATFORM:ID`);
    return undefined;
  }
  return withNextAlarm<Omit<Gate, "allow">>({
    ...waitBase(machine, node),
    kind: "gate",
    title: renderText(step.title, lookupIn(machine, frame.scope)),
    ...summarize(machine, frame.scope, step),
    ...shown,
    changed: stateOf(machine, node).changed,
    resumed: stateOf(machine, node).resumed,
    ...listFailures(machine),
    approvers,
    to,
    named: Object.values(named).some(({ length }) => length > 0) ? named : undefined,
    remindAt: step.remindMs && now + step.remindMs,
    escalation: step.escalate && {
      at: now + step.escalate.afterMs,
      to: people(step.escalate.to, named.escalateTo) ?? [],
    },
    expiresAt: Math.min(now + step.timeoutMs, deadlineAround(machine, node)),
  });
}

function namedByValues(machine: Machine, { step, frame }: PeopleNode): NonNullable<Gate["named"]> {
  const lookup = lookupIn(machine, frame.scope);
  const found = (written: Address[] = []): string[] =>
    written
      .flatMap((one) => (typeof one === "string" ? [] : [renderValue(one, lookup)].flat()))
      .flatMap((value) => asText(value).split(/[\s,]+/))
      .filter(Boolean);
  return { approvers: found(step.approvers), to: found(step.to), escalateTo: found(step.escalate?.to) };
}

export function postCard(machine: Machine, node: PeopleNode, gate: Gate): void {
  openWait(machine, node, gate, audienceFor(machine.run, machine.plan, { about: "gate", gate }));
  emit(machine, gate.asks ? "ask.opened" : "gate.opened", { gate: node.key, round: gate.round, title: gate.title });
}

export function closeCard(machine: Machine, node: PeopleNode, closed: Gate): void {
  const state = stateOf(machine, node);
  state.gate = closed;
  closeWait(machine, state, closed);
}

/** In a new round, so that neither the old button nor the old round's number stands for what nobody has seen. */
export function askAgain(machine: Machine, node: PeopleNode, changed?: string[]): void {
  const state = stateOf(machine, node);
  withdrawWaits(machine, state);
  archive(machine, { ...state, status: "skipped", finishedAt: machine.world.now });
  save(machine, { ...state, status: "pending", round: state.round + 1, attempt: 0, gate: undefined, changed });
  machine.agenda.push(node);
}

/** Escalates and reminds, as far as each is due. After a long stop there is one reminder, and not one for each missed. */
export function soundAlarm(machine: Machine, node: PeopleNode, before: Gate): void {
  const { run, plan, world } = machine;
  const { escalation, remindAt } = before;
  const gate = { ...before };
  const readersOf = (card: Gate): string[] => audienceFor(run, plan, { about: "gate", gate: card });
  const earlier = readersOf(before);
  if (escalation && !escalation.isDone && escalation.at <= world.now) gate.escalation = { ...escalation, isDone: true };
  const isReminding = remindAt !== undefined && remindAt <= world.now;
  if (isReminding) gate.remindAt = world.now + (node.step.remindMs ?? 0);
  const next = withNextAlarm(gate);
  replaceWait(machine, node, next);
  const added = readersOf(next).filter((reader) => !earlier.includes(reader));
  tell(machine, added, { kind: "gate", gate: next }, waitTopic(next));
  if (isReminding)
    tell(machine, audienceFor(run, plan, { about: "reminder", gate: before }), { kind: "reminder", gate: next });
}

function withNextAlarm<Card extends Pick<Gate, "remindAt" | "escalation">>(card: Card): Card & Pick<Gate, "alarmAt"> {
  const times = [card.remindAt, card.escalation?.isDone ? undefined : card.escalation?.at].flatMap((at) => at ?? []);
  return { ...card, alarmAt: times.length > 0 ? Math.min(...times) : undefined };
}
