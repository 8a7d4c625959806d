import type { Config } from "../config/config.js";
import { audienceFor, type News } from "../core/audience.js";
import type { OutboxMessage } from "../core/notice.js";
import type { RecordWrite } from "../core/task.js";
import { RecordSpace } from "../engine/record-space.js";
import type { InterfaceServices, Operations } from "../operations/operations-port.js";
import { contentHash } from "../system/content-hash.js";

/** A hash of what the admins were last told about each subject, and of who they were. */
export const ALERTS = new RecordSpace<string>("trigger-alerts");

/** Something that keeps a trigger from working. */
export interface Alert {
  /** Names the trigger. One alert stands for each at a time. */
  subject: string;
  /** Markdown. */
  headline: Record<Config["language"], string>;
  /** Shown exactly, since it may quote a file or a payload. */
  cause: string;
}

/**
 * What to commit so that the admins hear of a problem: nothing, if they have heard of this very one. It is never for
 * `notify`, whose readers cannot mend it.
 */
export async function raiseAlert(
  { operations, config }: InterfaceServices,
  alert: Alert,
): Promise<{ outbox: OutboxMessage[]; records: RecordWrite[] }> {
  const admins = await audienceOfTrigger(operations, { about: "failure" });
  const cause = operations.withoutSecrets(alert.cause);
  const hash = contentHash(JSON.stringify([cause, admins]));
  if ((await operations.records.get(ALERTS, alert.subject)) === hash) return { outbox: [], records: [] };
  const text = `${alert.headline[config.language]}\n\n${cause.replace(/^/gm, "    ")}`;
  return {
    outbox: admins.map((conversation) => ({ conversation, notice: { kind: "message", text, files: [] } })),
    records: [ALERTS.put(alert.subject, hash)],
  };
}

/** Who hears a trigger's news: those who would hear it of a run that nobody asked for, and that has no `notify`. */
export async function audienceOfTrigger(operations: Operations, news: News): Promise<string[]> {
  const route = { trigger: { source: "event", time: "" }, audience: [], reviewers: await operations.admins() };
  return [...new Set(audienceFor(route, { notify: [] }, news))];
}

/** The trigger works again, so its next problem is news even if it is the last one over again. */
export const clearAlert = (subject: string): RecordWrite => ALERTS.remove(subject);
