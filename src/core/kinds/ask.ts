import { bindAnswers } from "../../definition/answers.js";
import { splitLines } from "../../definition/inputs.js";
import type { AskField, Field } from "../../definition/plan.js";
import { asText, type Lookup, renderArgument } from "../../definition/render.js";
import { emit } from "../announce.js";
import { conclude, controlStep } from "../conclude.js";
import { fail } from "../frame.js";
import { lookupIn } from "../lookup.js";
import { type Machine, type Node, stateOf } from "../machine.js";
import type { StepRules } from "../rules-port.js";
import type { AnswerTo, Gate } from "../wait.js";
import { cardOf, closeCard, postCard, receiveFiles, type ShownFiles, showFiles } from "./people.js";

/** More than this cannot be looked through in a chat. */
const MAX_OPTIONS = 100;

export const askRules: StepRules<"ask"> = {
  enter: controlStep((machine, node) => {
    if (!stateOf(machine, node).waits) showFiles(machine, node, (shown) => openAsk(machine, node, shown));
  }),
  receive: (machine, node, task, outcome) =>
    receiveFiles(machine, node, task, outcome, (shown) => openAsk(machine, node, shown)),
};

function openAsk(machine: Machine, node: Node<"ask">, shown: ShownFiles): void {
  const lookup = lookupIn(machine, node.frame.scope);
  const asks = node.step.fields.map((field) => filledIn(field, lookup));
  const problem = asks.map(problemWith).find(Boolean);
  if (problem) {
    fail(machine, node, problem);
    return;
  }
  const card = cardOf(machine, node, shown);
  if (card) postCard(machine, node, { ...card, allow: [], asks });
}

function filledIn({ options: offered, default: written, ...rest }: AskField, lookup: Lookup): Field {
  const list = offered && renderArgument(offered, lookup);
  const options = list === undefined || Array.isArray(list) ? list : splitLines(asText(list));
  const field = { ...rest, options };
  // A default that a model got wrong is what the person is asked to correct, so it is only left out.
  const { values } = bindAnswers([field], { [field.name]: written && renderArgument(written, lookup) });
  return { ...field, default: Object.hasOwn(values, field.name) ? values[field.name] : undefined };
}

function problemWith({ name, required, options }: Field): string | undefined {
  if (required && options?.length === 0) return `"${name}" is required, and has nothing to choose from`;
  const count = options?.length ?? 0;
  return count > MAX_OPTIONS ? `"${name}" has ${count} options, and the limit is ${MAX_OPTIONS}` : undefined;
}

/** The values have been checked against the card's fields. */
export function answerAsk(machine: Machine, node: Node<"ask">, gate: Gate, answer: AnswerTo<"gate">): void {
  const { run, world } = machine;
  const { values = {}, files = [], by, override } = answer;
  const decision = { choice: "answer", by, at: world.now, values, override: override || undefined } as const;
  closeCard(machine, node, { ...gate, status: "decided", decision });
  if (files.length > 0) {
    run.attachments = [...run.attachments, ...files];
    run.received = [...(run.received ?? []), ...files];
  }
  emit(machine, "ask.answered", { gate: node.key, round: gate.round, by: by.id, values });
  const nothingChosen = gate.asks?.filter(({ type }) => type === "list").map(({ name }) => [name, []]) ?? [];
  const given = { ...Object.fromEntries(nothingChosen), ...values };
  conclude(machine, node, { result: JSON.stringify(given), exact: true, outputs: { ...given, by: by.id } });
}
