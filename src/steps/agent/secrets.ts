/** Anything shorter is a placeholder such as `none`, and blanking it would spoil ordinary words. */
const MIN_SECRET_LENGTH = 8;

/** A copy of plain data with each secret blanked in every text. */
export function withoutSecrets<T>(value: T, secrets: string[]): T {
  const real = secrets.filter((secret) => secret.length >= MIN_SECRET_LENGTH).sort((a, b) => b.length - a.length);
  const clean = (part: unknown): unknown => {
    if (typeof part === "string") return real.reduce((text, secret) => text.replaceAll(secret, "[redacted]"), part);
    if (Array.isArray(part)) return part.map(clean);
    if (typeof part !== "object" || part === null) return part;
    return Object.fromEntries(Object.entries(part).map(([name, field]) => [name, clean(field)]));
  };
  return real.length === 0 ? value : (clean(value) as T);
}
