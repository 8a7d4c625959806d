/** The shape of a pino logger, so that a host can pass its own. */
export type Log = Record<"debug" | "info" | "warn" | "error", (fields: object, message: string) => void>;

const ignore = (): void => {};
export const silentLog: Log = { debug: ignore, info: ignore, warn: ignore, error: ignore };

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
