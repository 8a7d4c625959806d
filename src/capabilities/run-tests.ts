import type { BuiltIn } from "./built-in.js";

export const runTests: BuiltIn = {
  required: [],
  needsCheckout: true,
  outputs: { failed: { type: "boolean" }, verdict: { type: "string" } },
  isIdempotent: true,

  // Tests that fail are an answer, for a `repeat` or a person to act on, and so the step itself succeeds.
  async run(call) {
    const ending = await (await import("./code/repo-command.js")).runRepoCommand(call, "test");
    if (!ending) return { outputs: { failed: false, verdict: "⚠️ Not tested: the repository has no test command" } };
    const { command, failure, output } = ending;
    const verdict = failure ? `❌ Tests failed: ${command} ${failure}` : `✅ Tests passed: ${command}`;
    return { result: output, exact: true, outputs: { failed: failure !== undefined, verdict } };
  },
};
