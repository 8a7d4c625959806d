import { audienceFor, isUnasked } from "../core/audience.js";
import type { RecordWrite } from "../core/task.js";
import { contentHash } from "../system/content-hash.js";
import type { Call } from "./built-in.js";
import { memorySpacesOf } from "./filter-new.js";

/** After this a feed that is still dead is worth a reminder. */
const KEPT_MS = 30 * 24 * 60 * 60_000;

export interface Reading {
  url: string;
  failure?: string;
}

/** The failures to warn of. A run that starts by itself leaves out the feeds that its hearers know to be dead. */
export async function newFailures(
  { run, plan, services }: Call,
  readings: Reading[],
): Promise<{ news: string[]; records: RecordWrite[] }> {
  const isAutomatic = (isUnasked(run.trigger) && !run.trigger.user?.operator) || run.trigger.source === "schedule";
  const space = `${memorySpacesOf(run.workflow)}dead-feeds`;
  const hearers = audienceFor(run, plan, { about: "warning" });
  const news: string[] = [];
  const records: RecordWrite[] = [];
  for (const { url, failure } of readings) {
    const key = contentHash(JSON.stringify([url, hearers]));
    const isKnown = (await services.store.record(space, key)) !== undefined;
    if (failure === undefined) {
      if (isKnown) records.push({ space, key, value: undefined });
    } else if (!isKnown || !isAutomatic) {
      news.push(failure);
      if (isAutomatic) records.push({ space, key, value: true, expiresAt: Date.now() + KEPT_MS });
    }
  }
  return { news, records };
}
