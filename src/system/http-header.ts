export const isHeaderName = (name: string): boolean => /^[\w!#$%&'*+.^`|~-]+$/.test(name);

/** One line of ASCII. Servers do not agree on what any other byte means. */
export const isHeaderValue = (value: string): boolean => /^[\t\x20-\x7e]*$/.test(value);
