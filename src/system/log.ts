/** The shape of a pino logger, so that a host can pass its own. */
export type Log = Record<"debug" | "info" | "warn" | "error", (fields: object, message: string) => void>;

const ignore = (): void => {};
export const silentLog: Log = { debug: ignore, info: ignore, warn: ignore, error: ignore };

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function redact(text: string, secrets: readonly string[]): string {
  return secrets.reduce((clean, secret) => clean.replaceAll(secret, "[redacted]"), text);
}

/** A log that no secret reaches, whatever a library put in its error. */
export function redacting(log: Log, secrets: () => readonly string[]): Log {
  const clean = (value: unknown): unknown =>
    typeof value === "string" || value instanceof Error ? redact(messageOf(value), secrets()) : value;
  const at =
    (level: keyof Log): Log["info"] =>
    (fields, message) =>
      log[level](
        Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, clean(value)])),
        redact(message, secrets()),
      );
  return log === silentLog ? log : { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}

/** Bytes that hold no secret are passed on as they are. */
export function redactBytes(bytes: Uint8Array, secrets: readonly string[]): Buffer {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const found = secrets
    .filter((secret) => buffer.includes(secret))
    .map((secret) => Buffer.from(secret).toString("latin1"));
  return found.length === 0 ? buffer : Buffer.from(redact(buffer.toString("latin1"), found), "latin1");
}
