import type { RunStart, Trigger } from "../core/state.js";
import { redact } from "../system/redact.js";

/** A search reads this much of every run, and PostgreSQL indexes at most 2,700 bytes. */
const MAX_LENGTH = 500;

/** Neither database folds the case of every script, and PostgreSQL holds no NUL or half of a surrogate pair. */
export const foldForSearch = (text: string): string => text.toLowerCase().replace(/[\p{Cc}\p{Cs}]/gu, " ");

/** What a run is found by: its id, who started it, its inputs and its message. */
export function searchTextOf(
  { id, inputs, trigger }: Pick<RunStart, "id" | "inputs"> & { trigger: Pick<Trigger, "user" | "text"> },
  secrets: readonly string[],
): string {
  const values = Object.values<unknown>(inputs).flat();
  const parts = [id, trigger.user?.name, trigger.user?.id, ...values, trigger.text].map((part) =>
    part === undefined || typeof part === "object" ? "" : String(part),
  );
  return foldForSearch(redact(parts.join(" "), secrets).slice(0, MAX_LENGTH));
}
