import { redact } from "./redact.js";

/** The shape of a pino logger, so that a host can pass its own. */
export type Log = Record<"debug" | "info" | "warn" | "error", (fields: object, message: string) => void>;

const ignore = (): void => {};
export const silentLog: Log = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** For a program that embeds Cuegate and gives no log of its own. */
export const problemsLog: Log = {
  ...silentLog,
  warn: (_fields, message) => console.warn(`cuegate: ${message}`),
  error: (fields, message) => console.error(`cuegate: ${message}${"error" in fields ? `: ${fields.error}` : ""}`),
};

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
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
