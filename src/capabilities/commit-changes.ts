import { convertInput } from "../definition/inputs.js";
import type { BuiltIn } from "./built-in.js";

export const commitChanges: BuiltIn = {
  required: ["message"],
  optional: ["push"],
  needsCheckout: true,
  problemsWith: ({ push }) =>
    push && "literal" in push && convertInput({ type: "bool" }, push.literal) === undefined
      ? [{ argument: "push", problem: '"push" must be true or false' }]
      : [],
  outputs: {
    branch: { type: "string" },
    commit: { type: "string" },
    pushed: { type: "boolean" },
    url: { type: "string" },
  },
  // A repeat finds the commit that it made, and pushing that again changes nothing.
  isIdempotent: true,
  run: async (call) => (await import("./code/commit.js")).commit(call),
};
