import type { Input, Plan } from "../../definition/plan.js";
import { asText } from "../../definition/render.js";
import { code, lines, oneLine, type Rich } from "../markdown/span.js";
import { dotted } from "../present/progress-card.js";
import type { Words } from "../words/words.js";

export type CommandName = keyof Words["help"];

/** What follows each command, in the order of the help. */
export const SYNTAX: Record<CommandName, string> = {
  list: "",
  run: "NAME name=value …",
  status: "[RUN]",
  gates: "",
  approve: "RUN",
  revise: "RUN FEEDBACK",
  reject: "RUN [REASON]",
  cancel: "RUN",
  resume: "RUN [from=STEP]",
  resend: "RUN",
  kb: "QUERY",
  bind: "NAME",
  unbind: "",
  reset: "[NAME]",
  new: "DESCRIPTION",
  help: "[NAME]",
};

export const isCommandName = (word: string): word is CommandName => Object.hasOwn(SYNTAX, word);
export const syntaxOf = (name: CommandName): Rich => code(`/wf ${name} ${SYNTAX[name]}`.trim());
export const commandUsage = (name: CommandName, words: Words): Rich => [words.usage, " ", syntaxOf(name)];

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
