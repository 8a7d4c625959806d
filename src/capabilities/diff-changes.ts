import type { BuiltIn } from "./built-in.js";

export const diffChanges: BuiltIn = {
  required: [],
  needsCheckout: true,
  outputs: {
    files: { type: "array" },
    stat: { type: "string" },
    added: { type: "integer" },
    removed: { type: "integer" },
  },
  isIdempotent: true,
  run: async (call) => (await import("./code/diff.js")).diff(call),
};
