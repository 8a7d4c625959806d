/** The store holds no secret, only which one stood in a text. This stands there once the config no longer has it. */
export const LOST_SECRET = "[redacted: a secret that is no longer configured]";

export const LOST_SECRET_ERROR =
  "a value that it is given held a secret which is no longer configured, so that value cannot be restored";

export function holdsLostSecret(value: unknown): boolean {
  if (typeof value === "string") return value.includes(LOST_SECRET);
  return typeof value === "object" && value !== null && Object.values(value).some(holdsLostSecret);
}
