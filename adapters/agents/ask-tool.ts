import type { Briefing } from "../../src/agent/agent-port.js";
import { mayAsk } from "../../src/agent/tool-lists.js";
import type { JsonObject } from "../../src/definition/plan.js";
import { asText } from "../../src/definition/render.js";
import type { OwnTool } from "./own-tools.js";

/** A question has to fit one message on every platform, and its options a row of buttons. */
const MAX_QUESTION_LENGTH = 1200;
const MAX_OPTIONS = 5;
const MAX_OPTION_LENGTH = 60;
const NO_ANSWER = "Nobody answered. Go on with your own judgement, and say in your answer what you assumed.";

/** The tool `ask`, for a role that lists it. */
export function askTools(briefing: Briefing): OwnTool[] {
  if (!mayAsk(briefing)) return [];
  const properties = {
    question: { type: "string", description: "One short question. The person sees nothing else of your work" },
    options: {
      type: "array",
      items: { type: "string" },
      description: `Up to ${MAX_OPTIONS} answers of a few words each, shown as buttons. The person may write another`,
    },
  };
  return [
    {
      name: "ask",
      description:
        "Puts a question to the person you work for, and gives their answer. Use it for what only they can say.",
      schema: { type: "object", properties, required: ["question"] },
      async run(input) {
        const answer = await briefing.askPerson(...questionIn(input));
        return answer === undefined ? NO_ANSWER : `The person answered: ${answer}`;
      },
    },
  ];
}

function questionIn(input: JsonObject): [question: string, options: string[]] {
  const question = asText(input.question).trim();
  if (question === "" || question.length > MAX_QUESTION_LENGTH) {
    throw new Error(`"question" must be text of at most ${MAX_QUESTION_LENGTH} characters.`);
  }
  const given = [input.options ?? []].flat().map((option) => asText(option).trim());
  const options = [...new Set(given)].filter(Boolean);
  if (options.length > MAX_OPTIONS || options.some(({ length }) => length > MAX_OPTION_LENGTH)) {
    throw new Error(`Give at most ${MAX_OPTIONS} options, of at most ${MAX_OPTION_LENGTH} characters each.`);
  }
  return [question, options];
}
