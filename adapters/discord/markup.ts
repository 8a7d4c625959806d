import { markdownMarkup } from "../../src/chat/markdown/write.js";

/** Discord shows no preview for an address in angle brackets. */
export const discordMarkdown = markdownMarkup({ linkTarget: (address) => `<${address}>` });
