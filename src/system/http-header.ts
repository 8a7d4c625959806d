export const isHeaderName = (name: string): boolean => /^[\w!#$%&'*+.^`|~-]+$/.test(name);

/** One line of ASCII. Servers do not agree on what any other byte means. */
export const isHeaderValue = (value: string): boolean => /^[\t\x20-\x7e]*$/.test(value);

/** Why a key cannot go into a header. Found at the first request, such a key would look like a server that is down. */
export function keyProblem(key: string | undefined, source: string): string | undefined {
  if (isHeaderValue(key?.trim() ?? "")) return undefined;
  return `The key in ${source} must be one line of ASCII. Paste it again, as it may hold a character that cannot be seen.`;
}
