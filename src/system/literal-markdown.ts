/** Markdown that shows a text as it is. Any ASCII sign may be escaped, so all of them are. */
export const literalMarkdown = (text: string): string => text.replace(/[!-/:-@[-`{-~]/g, "\\$&");
