import type { Trigger } from "../core/state.js";
import { readTimeRange } from "../definition/conditions.js";
import type { Conditions, Json } from "../definition/plan.js";
import { asText, dig } from "../definition/render.js";
import { offsetsOf } from "../system/time-zone.js";

/** What conditions are judged on: the start that they would allow, and the event behind it. */
export type Facts = Trigger & {
  origin?: string;
  /** The conversation's other addresses, if it has moved. */
  aliases?: string[];
};

/** The first condition that does not hold, in words. One that cannot be evaluated does not hold. */
export function unmet(
  conditions: Conditions | undefined,
  facts: Facts,
  zone: string | undefined,
  logic: "and" | "or" = "and",
): string | undefined {
  const entries = Object.entries(conditions ?? {});
  const failed = entries.filter(([name, wanted]) => !holds(name, wanted, facts, zone));
  const [first] = failed;
  if (!first || (logic === "or" && failed.length < entries.length)) return undefined;
  return `the condition ${first[0]}: ${asText(first[1])} does not hold`;
}

function holds(name: string, wanted: Json, facts: Facts, zone: string | undefined): boolean {
  if (name === "time_range") return isWithin(wanted, Date.parse(facts.time), zone);
  const [, field = name, test] = /^(.+?)_(gte|lte|is|is_not)$/.exec(name) ?? [];
  const value = fieldOf(field, facts);
  if (value === undefined) return false;
  if (test === "gte") return numberOf(value) >= numberOf(wanted);
  if (test === "lte") return numberOf(value) <= numberOf(wanted);
  const choices = Array.isArray(wanted) && !Array.isArray(value) ? wanted : [wanted];
  const spellings = spellingsOf(field, facts);
  return choices.some((choice) => spellings.includes(asText(choice))) !== (test === "is_not");
}

/** Whether a condition of this name asks for a field to equal a value, and is no other test. */
export const isEquality = (name: string): boolean => name !== "time_range" && !/._(gte|lte|is|is_not)$/.test(name);

/** The texts that a field equals. An address may be written without its platform. */
export function spellingsOf(field: string, facts: Facts): string[] {
  const value = fieldOf(field, facts);
  if (value === undefined) return [];
  const isAddress = /^(user|conversation)(_id)?$/.test(field);
  const texts = [asText(value), ...(isAddress && field.startsWith("conversation") ? (facts.aliases ?? []) : [])];
  return [...new Set([...texts, ...(isAddress ? texts.map((text) => text.replace(/^[^:]*:/, "")) : [])])];
}

function numberOf(value: Json): number {
  return typeof value === "number" || (typeof value === "string" && value.trim() !== "") ? Number(value) : Number.NaN;
}

/** Who and where come from the event first, so that a payload cannot pose as someone. */
function fieldOf(field: string, { user, conversation, payload, source, origin, event, text }: Facts): Json | undefined {
  const inPayload = (): Json | undefined =>
    dig(payload, [field]) ?? dig(payload, field.replace(/^payload\./, "").split("."));
  if (field === "user" || field === "user_id") return user?.id ?? inPayload();
  if (field === "conversation" || field === "conversation_id") return conversation ?? inPayload();
  if (field === "channel") return conversation?.split(":")[0] ?? inPayload();
  if (field === "event_source") return origin ?? source;
  return (
    inPayload() ??
    new Map([
      ["source", origin ?? source],
      ["event", event],
      ["text", text],
    ]).get(field)
  );
}

function isWithin(range: Json, at: number, zone: string | undefined): boolean {
  const [from, to] = readTimeRange(range) ?? [];
  if (from === undefined || to === undefined || Number.isNaN(at)) return false;
  const minute = Math.floor((at + offsetsOf(zone)(at)) / 60_000) % 1440;
  return from <= to ? from <= minute && minute <= to : from <= minute || minute <= to;
}

export function matchesEvent(pattern: string, name: string): boolean {
  return pattern === name || pattern === "*" || (pattern.endsWith(".*") && name.startsWith(pattern.slice(0, -1)));
}
