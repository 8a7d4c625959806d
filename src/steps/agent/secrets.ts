import { redact } from "../../system/log.js";

/** A copy of plain data with each secret blanked in every text. */
export function withoutSecrets<T>(value: T, secrets: string[]): T {
  const clean = (part: unknown): unknown => {
    if (typeof part === "string") return redact(part, secrets);
    if (Array.isArray(part)) return part.map(clean);
    if (typeof part !== "object" || part === null) return part;
    return Object.fromEntries(Object.entries(part).map(([name, field]) => [name, clean(field)]));
  };
  return secrets.length === 0 ? value : (clean(value) as T);
}
