import { wasRejected } from "../../../../src/core/step-state.js";
import type { Run, Step } from "../api.js";
import { dateOf, durationOf, fromNow, now } from "../format.js";
import { say } from "../preferences.js";
import { Icon, type IconName } from "./icon.js";

export type StatusName = Run["status"] | Step["status"] | "paused" | "fired" | "sent" | "revised";
type Tone = "good" | "bad" | "warn" | "busy" | "idle";

/** Each has a shape as well as a colour. */
export const LOOKS: Record<StatusName, [Tone, IconName]> = {
  pending: ["idle", "ring"],
  queued: ["idle", "cron"],
  running: ["busy", "spin"],
  waiting: ["warn", "pause"],
  paused: ["idle", "cron"],
  done: ["good", "check"],
  fired: ["good", "check"],
  sent: ["good", "check"],
  revised: ["warn", "repeat"],
  failed: ["bad", "cross"],
  "partial-failed": ["bad", "alert"],
  interrupted: ["bad", "alert"],
  rejected: ["bad", "cross"],
  expired: ["idle", "cron"],
  cancelled: ["idle", "cross"],
  skipped: ["idle", "dash"],
};

/** A run in which nothing succeeded has simply failed. */
export const statusOfRun = ({ status, failedOutright }: Pick<Run, "status" | "failedOutright">): StatusName =>
  failedOutright ? "failed" : status;

/**
 * A map is `done` even when items of it have failed, and so is a gate that was rejected. A step is `waiting` even when
 * nobody is asked for anything, and `running` even when all that it holds is waiting.
 */
export function statusOfStep(step: Step): StatusName {
  const { status, count, kind, awaits } = step;
  if (awaits) return awaits === "person" ? "waiting" : "paused";
  if (wasRejected(step)) return "rejected";
  if (status === "done" && count?.failed) return "partial-failed";
  return status === "waiting" && kind === "wait" ? "paused" : status;
}

export function Status({ of }: { of: StatusName }) {
  const [tone, icon] = LOOKS[of];
  return (
    <span class={`pill ${tone}`}>
      <Icon name={icon} />
      {say().status[of]}
    </span>
  );
}

export function StatusDot({ of }: { of: StatusName }) {
  const [tone, icon] = LOOKS[of];
  return (
    <span class={`dot ${tone}`} role="img" aria-label={say().status[of]} title={say().status[of]}>
      <Icon name={icon} />
    </span>
  );
}

export function When({ time }: { time: number }) {
  return (
    <time dateTime={new Date(time).toISOString()} title={dateOf(time)}>
      {fromNow(time)}
    </time>
  );
}

/** It counts on while the work does. What was cut short by a crash has no known end. */
export function Took({ of }: { of: { status: string; startedAt?: number; finishedAt?: number } }) {
  const end = of.finishedAt ?? (of.status === "running" || of.status === "waiting" ? now() : undefined);
  if (of.startedAt === undefined || end === undefined) return null;
  return <span class="took">{durationOf(end - of.startedAt)}</span>;
}

export function Meter({ count: { total, done, failed } }: { count: NonNullable<Step["count"]> }) {
  const width = (part: number) => ({ width: `${(100 * part) / Math.max(total, 1)}%` });
  return (
    <span class="meter">
      <span class="good" style={width(done)} />
      <span class="bad" style={width(failed)} />
    </span>
  );
}
