import { clipStart } from "../system/shorten.js";
import type { BuiltIn } from "./built-in.js";

const ERROR_TAIL_LENGTH = 2000;

export const runSetup: BuiltIn = {
  required: [],
  needsCheckout: true,
  outputs: {},
  isIdempotent: true,

  async run(call) {
    const ending = await (await import("./code/repo-command.js")).runRepoCommand(call, "setup");
    if (!ending?.failure) return { result: ending?.output ?? "", exact: true };
    const { command, failure, output } = ending;
    throw new Error(`the setup (${command}) ${failure}${output && `: ${clipStart(output, ERROR_TAIL_LENGTH)}`}`);
  },
};
