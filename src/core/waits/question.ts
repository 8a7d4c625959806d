import { type Machine, type Node, stateOf } from "../machine.js";
import type { WaitRules } from "../rules-port.js";
import type { Actor } from "../state.js";
import { logAt } from "../status-log.js";
import type { Question } from "../wait.js";
import { closeWait } from "./waiting.js";

export const questionRules: WaitRules<"question"> = {
  parks: false,
  card: (question) => ({ kind: "question", question }),
  answer(machine, node, question, { text, by }) {
    answerQuestion(machine, node, question, text, by);
    return undefined;
  },
  expire: (machine, node, question) => closeWait(machine, stateOf(machine, node), { ...question, status: "expired" }),
};

export function answerQuestion(machine: Machine, node: Node, question: Question, text: string, by: Actor): void {
  const state = stateOf(machine, node);
  if (state.kind === "agent") state.answered = [...(state.answered ?? []), `${question.question} Answer: ${text}`];
  closeWait(machine, state, { ...question, status: "decided", answer: { text, by, at: machine.world.now } });
  logAt(machine, state, { type: "told", text, by });
}
