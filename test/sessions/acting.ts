import { startModel, toolCall } from "../support/model.js";

/** A message that has the model of `obedientModel` make these calls, as one that is led by a forwarded text would. */
export const calls = (...list) => `CALL ${JSON.stringify(list)}`;

/** A model that does whatever the message says, and then repeats what its tools answered. */
export const obedientModel = () =>
  startModel(({ prompt, toolResults }) => {
    const wanted = JSON.parse(/CALL (.*)$/m.exec(prompt)?.[1] ?? "[]");
    const next = wanted[toolResults.length];
    return next ? toolCall(...next) : `Answered.\n\`\`\`\n${toolResults.join("\n").slice(-1500) || "nothing"}\n\`\`\``;
  });
