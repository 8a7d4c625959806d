import type { Input, Plan } from "../../definition/plan.js";
import { asText } from "../../definition/render.js";
import { code, lines, oneLine, type Rich } from "../markdown/span.js";
import { dotted } from "../present/progress-card.js";
import type { Words } from "../words/words.js";
import type { ChatCommand } from "./command.js";

export function syntaxOf({ name, parameters }: ChatCommand): Rich {
  const placeholders = parameters.flatMap(({ placeholder, required }) => {
    if (placeholder === undefined) return [];
    return required ? placeholder : `[${placeholder}]`;
  });
  return code(["/wf", name, ...placeholders].join(" "));
}

export const commandUsage = (command: ChatCommand, words: Words): Rich => [words.usage, " ", syntaxOf(command)];

/** A name as it has to be typed. */
export const typed = (name: string): string => (/\s/.test(name) ? `"${name}"` : name);

export const isNeeded = (input: Input): boolean => input.required && input.default === undefined;

export function wantedFor(input: Input, words: Words): string {
  return input.enum ? words.oneOf(oneLine(input.enum.join(", "), 300)) : words.type[input.type];
}

export function workflowUsage({ name, inputs }: Plan, words: Words): Rich {
  const pairs = inputs
    .filter(({ type }) => type !== "file")
    .map((input) => (isNeeded(input) ? `${input.name}=…` : `[${input.name}=…]`));
  const describe = (input: Input): Rich => {
    const fallback = input.default !== undefined && words.byDefault(oneLine(asText(input.default), 60));
    const about = dotted(oneLine(input.description ?? "", 200), wantedFor(input, words), fallback);
    return ["• ", code(input.name), `: ${about}`];
  };
  return lines([words.usage, " ", code(["/wf run", typed(name), ...pairs].join(" "))], ...inputs.map(describe));
}
