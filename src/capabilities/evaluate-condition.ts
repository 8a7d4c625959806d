import { holds } from "../definition/expressions/expression.js";
import { asText, templateOf } from "../definition/render.js";
import type { BuiltIn } from "./built-in.js";

export const evaluateCondition: BuiltIn = {
  required: ["expression"],
  optional: ["data", "result"],
  expressions: ["expression"],
  outputs: { holds: { type: "boolean" } },
  isIdempotent: true,

  async run({ args, written, lookup }) {
    const answer = await holds(templateOf(written.expression), lookup, args.data);
    return { result: asText(args.result ?? answer), outputs: { holds: answer } };
  },
};
