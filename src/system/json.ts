const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g;

/** `JSON.parse`, except that a whole number too large to hold exactly, such as a 19-digit id, stays text. */
export function parseJson<T>(text: string): T {
  const value = JSON.parse(text);
  if (!/\d{16}/.test(text)) return value;
  return JSON.parse(
    text.replace(TOKEN, (token) =>
      /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token,
    ),
  );
}

/**
 * Plain data with each of its texts, and each name of a field, passed through a function. What comes out the same is
 * shared with the original, so the usual case of no change copies nothing.
 */
export function mapTexts(value: unknown, ofText: (text: string) => string, ofName = ofText): unknown {
  if (typeof value === "string") return ofText(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) {
    const parts = value.map((part) => mapTexts(part, ofText, ofName));
    return parts.every((part, index) => part === value[index]) ? value : parts;
  }
  const fields = value as Record<string, unknown>;
  if (typeof fields.toJSON === "function") return mapTexts(fields.toJSON(), ofText, ofName);
  let changed: [string, unknown][] | undefined;
  let index = 0;
  for (const name of Object.keys(fields)) {
    const newName = ofName(name);
    const field = mapTexts(fields[name], ofText, ofName);
    if (newName !== name || field !== fields[name]) {
      changed ??= Object.entries(fields);
      changed[index] = [newName, field];
    }
    index += 1;
  }
  return changed ? Object.fromEntries(changed) : value;
}
