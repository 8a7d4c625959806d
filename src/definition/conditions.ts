import type { Place } from "./document/place.js";
import { reportType } from "./document/read.js";
import type { Conditions, Json } from "./plan.js";
import { asText } from "./render.js";

/** The `when` of a trigger or the `conditions` of a hook. One that could never hold is an error. */
export function readConditions(place: Place, { takesReferences = false } = {}): Conditions | undefined {
  if (!place.exists) return undefined;
  if (!place.isMap) reportType(place, "record");
  for (const entry of place.entries()) {
    if (takesReferences && entry.text?.includes("{{")) continue;
    if (entry.name === "time_range" && !readTimeRange(entry.json() ?? null)) {
      entry.error("this is not a range of times", 'write it as ["22:00", "06:00"]');
    } else if (/_(gte|lte)$/.test(entry.name) && !Number.isFinite(Number(entry.text?.trim() || Number.NaN))) {
      reportType(entry, "number");
    }
  }
  return Object.fromEntries(place.entries().map((entry) => [entry.name, entry.json(true) ?? null]));
}

/** Minutes since midnight of a range's two ends, or undefined when it is not one. */
export function readTimeRange(range: Json): [number, number] | undefined {
  const ends = typeof range === "string" ? range.split(/\s*[-–]\s*/) : Array.isArray(range) ? range : [];
  const [from, to, extra] = ends.map((end) => {
    const [, hour, minute] = /^([01]?\d|2[0-4]):([0-5]\d)$/.exec(asText(end)) ?? [];
    return Number(hour) * 60 + Number(minute);
  });
  return from !== undefined && to !== undefined && extra === undefined && from + to >= 0 ? [from, to] : undefined;
}
