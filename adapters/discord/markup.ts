import { markdownMarkup } from "../../src/chat/markdown/write.js";

export const discordMarkdown = markdownMarkup({
  // Discord shows no preview for an address in angle brackets.
  linkTarget: (address) => `<${address}>`,
  // Every message that we send also forbids all mentions.
  isCodeSilent: true,
});
