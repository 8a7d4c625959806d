import { tell } from "./announce.js";
import type { Objection, TellEvent } from "./event.js";
import { currentTask, isKind, type Machine, type Node, save, setTask, stateOf } from "./machine.js";
import type { Notice } from "./notice.js";
import { hasEnded } from "./state.js";
import { logAt } from "./status-log.js";
import type { Told } from "./step-state.js";
import type { TaskId } from "./task.js";
import { answerQuestion } from "./waits/question.js";

/** Each goes into the prompt of every later attempt. */
export const MAX_MESSAGES = 50;

type Why = Extract<Notice, { kind: "unheard" }>["why"];

/** An agent that has put a question takes the words as its answer. Otherwise each agent at work is given them. */
export function tellAgents(machine: Machine, { step, text, by, conversation }: TellEvent): Objection | undefined {
  if (hasEnded(machine.run.status) || machine.run.ending) return "already-ended";
  const agents = [...machine.busy, ...machine.ready.keys()].filter(
    (node): node is Node<"agent"> => isKind(node, "agent") && (step === undefined || isWithin(node.key, step)),
  );
  if (agents.length === 0) return "no-agent";
  const [asking, ...others] = agents.flatMap((node) => {
    const question = stateOf(machine, node).waits?.find((wait) => wait.kind === "question");
    return question ? [{ node, question }] : [];
  });
  if (others.length > 0) return "several-questions";
  if (asking) {
    answerQuestion(machine, asking.node, asking.question, text, by);
    return undefined;
  }
  if (agents.some((node) => (stateOf(machine, node).told?.length ?? 0) >= MAX_MESSAGES)) return "told-enough";
  for (const node of agents) {
    const state = stateOf(machine, node);
    setTold(machine, node, [...(state.told ?? []), { text, by, conversation }]);
    logAt(machine, state, { type: "told", text, by });
  }
  return undefined;
}

/** A step is named by its key, by its id, or by a map or a child workflow that holds it. */
function isWithin(key: string, named: string): boolean {
  return key === named || key.endsWith(`/${named}`) || key.startsWith(`${named}/`) || key.startsWith(`${named}[`);
}

export function declineMessages(machine: Machine, task: TaskId, heard: number): void {
  const node = machine.active.get(task.key);
  if (isKind(node, "agent") && currentTask(machine, task)) dropUnheard(machine, node, heard, "cannot-listen");
}

/** Tells the senders of the messages after the first `heard` that they did not arrive. Gives a note for each. */
export function dropUnheard(machine: Machine, node: Node<"agent">, heard: number, why: Why): string[] {
  const state = stateOf(machine, node);
  const { told = [] } = state;
  if (told.length <= heard) return [];
  setTold(machine, node, told.slice(0, heard));
  return told.slice(heard).map(({ text, conversation }) => {
    if (conversation !== undefined) tell(machine, [conversation], { kind: "unheard", run: machine.run.id, text, why });
    logAt(machine, state, { type: "unheard", text, why });
    return `A message did not reach the agent, which had finished: ${text}`;
  });
}

/** The attempt in flight learns of it through its task. */
function setTold(machine: Machine, node: Node<"agent">, told: Told[]): void {
  const state = stateOf(machine, node);
  state.told = told.length > 0 ? told : undefined;
  save(machine, state);
  const task = machine.tasks.get(node.key);
  if (task?.kind === "step") setTask(machine, { ...task, told });
}
