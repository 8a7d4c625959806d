import type { ChatCommand } from "./command.js";

/** The one command that a stranger may send. */
export const pairCommand: ChatCommand = {
  name: "pair",
  about: { en: "become the admin with the one-time code", zh: "用一次性配对码成为管理员" },
  parameters: [
    {
      name: "code",
      about: { en: "The code that cuegate start printed", zh: "cuegate start 显示的配对码" },
      as: "word",
      placeholder: "CODE",
      required: true,
    },
  ],
  isUnlisted: true,
  async run(context, code) {
    const { pairing, limits } = context.shared;
    if (!(await pairing.redeem(context, code))) await limits.turnAway(context, context.words.nothingToPair);
  },
};
