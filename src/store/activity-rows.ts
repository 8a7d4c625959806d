import type { Activity } from "../core/activity.js";

type Place = "at" | "step" | "round" | "attempt";
type StepChange = Extract<Activity, { type: "step" }>;

/** Its time is counted from that of the entry before. A step's status with nothing more to it stands alone. */
type StoredEntry = [
  sinceLast: number,
  step: string,
  round: number,
  attempt: number,
  what: StepChange["status"] | Omit<Activity, Place>,
];

const BARE_FIELDS = new Set(["type", "status", "at", "step", "round", "attempt"]);

/** The entries of one commit. */
export type ActivityRow = StoredEntry[];

/**
 * Nearly every commit logs a few changes of status. With the names of their fields they would take three times the
 * room, and each page that this fills or splits is synced with the commit.
 */
export function toActivityRow(entries: Activity[]): ActivityRow {
  return entries.map((entry, index) => [
    entry.at - (entries[index - 1]?.at ?? 0),
    entry.step,
    entry.round,
    entry.attempt,
    isBareStatus(entry) ? entry.status : withoutPlace(entry),
  ]);
}

export function fromActivityRow(row: ActivityRow): Activity[] {
  let at = 0;
  return row.map(([sinceLast, step, round, attempt, what]) => {
    at += sinceLast;
    const fields = typeof what === "string" ? { type: "step", status: what } : what;
    return { ...fields, at, step, round, attempt } as Activity;
  });
}

/** Any other field counts, so that one which entries gain later is not dropped here. */
function isBareStatus(entry: Activity): entry is StepChange {
  const fields: Record<string, unknown> = entry;
  for (const name in fields) if (fields[name] !== undefined && !BARE_FIELDS.has(name)) return false;
  return entry.type === "step";
}

function withoutPlace({ at, step, round, attempt, ...fields }: Activity): Omit<Activity, Place> {
  return fields;
}
