/** The source of a regular expression that matches a text as it is. Node 20 has no `RegExp.escape`. */
export const literalPattern = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
