import type { BuiltIn } from "./built-in.js";

/** The verdict is written for a gate's card, so it is in the language of chat. */
const VERDICTS = {
  en: {
    none: "⚠️ Not tested: the repository has no test command",
    failed: "❌ Tests failed: ",
    passed: "✅ Tests passed: ",
  },
  zh: { none: "⚠️ 未测试：这个仓库没有测试命令", failed: "❌ 测试未通过：", passed: "✅ 测试通过：" },
};

export const runTests: BuiltIn = {
  required: [],
  needsCheckout: true,
  outputs: { failed: { type: "boolean" }, verdict: { type: "string" } },
  isIdempotent: true,

  // Tests that fail are an answer, for a `repeat` or a person to act on, and so the step itself succeeds.
  async run(call) {
    const ending = await (await import("./code/repo-command.js")).runRepoCommand(call, "test");
    const words = VERDICTS[call.services.config.language];
    if (!ending) return { outputs: { failed: false, verdict: words.none } };
    const { command, failure, output } = ending;
    const verdict = failure ? `${words.failed}${command} ${failure}` : `${words.passed}${command}`;
    return { result: output, exact: true, outputs: { failed: failure !== undefined, verdict } };
  },
};
