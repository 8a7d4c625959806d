import type { Trigger } from "../core/state.js";
import { type Json, MAX_MAP_ITEMS } from "../definition/plan.js";
import { asText, dig } from "../definition/render.js";
import { contentHash } from "../system/content-hash.js";
import { excerptOf, jsonIn } from "./arguments.js";
import type { BuiltIn, Call } from "./built-in.js";
import { limitOf, problemsWithLimit } from "./limit.js";

const DAY_MS = 24 * 60 * 60_000;
/** An item is forgotten once no run has met it for this long, which a yearly run outlasts. */
const KEPT_MS = 400 * DAY_MS;
/** One that is met again is kept longer, but not by a write on every run. */
const RENEWED_AFTER_MS = 30 * DAY_MS;
const LOOKUPS_AT_ONCE = 200;

export const filterNew: BuiltIn = {
  required: ["items"],
  optional: ["key", "limit", "memory", "shared"],
  problemsWith: ({ shared, ...others }) => [
    ...problemsWithLimit(others),
    ...(shared && !("literal" in shared && typeof shared.literal === "boolean")
      ? [{ argument: "shared", problem: '"shared" must be true or false' }]
      : []),
  ],
  outputs: { items: { type: "array" }, count: { type: "integer" } },
  // Nothing is written until the run ends.
  isIdempotent: true,

  async run(call) {
    const { services, context } = call;
    const limit = limitOf(call) ?? MAX_MAP_ITEMS;
    const candidates = [...byKey(call)];
    const space = spaceOf(call);
    const items: Json[] = [];
    const keys: string[] = [];
    for (let from = 0; from < candidates.length; from += LOOKUPS_AT_ONCE) {
      context.signal.throwIfAborted();
      const batch = candidates.slice(from, from + LOOKUPS_AT_ONCE);
      const times = await Promise.all(batch.map(([key]) => services.store.record(space, key)));
      for (const [index, [key, item]] of batch.entries()) {
        const metAt = times[index];
        // An item past the limit stays new, for the next run.
        const isTaken = metAt === undefined && items.length < limit;
        if (isTaken) items.push(item);
        if (isTaken || Date.now() - Number(metAt) > RENEWED_AFTER_MS) keys.push(key);
      }
    }
    return {
      // With nothing new there is nothing to say, which is what `quiet` goes by.
      result: items.length > 0 ? JSON.stringify(items) : "",
      exact: true,
      outputs: { items, count: items.length },
      toRemember: { space, keys, forMs: KEPT_MS },
    };
  },
};

const digest = (value: unknown): string => contentHash(JSON.stringify(value)).slice(0, 20);

/** The items by a digest of their keys. Of two with one key, the first stands. */
function byKey(call: Call): Map<string, Json> {
  const field = asText(call.args.key);
  const keyOf = (item: Json): Json | undefined => (field ? (dig(item, [field]) ?? dig(item, field.split("."))) : item);
  const items = itemsIn(call.args.items ?? null, keyOf);
  if (items.length > MAX_MAP_ITEMS)
    throw new Error(`there are ${items.length} items, and the limit is ${MAX_MAP_ITEMS}`);
  const found = new Map<string, Json>();
  for (const item of items) {
    const text = asText(keyOf(item)) || (field === "link" ? nameWithoutLink(item) : "");
    // All such items would count as one.
    if (text === "") throw new Error(`an item has no "${field}" to tell it by: ${excerptOf(asText(item), call, 200)}`);
    const key = digest([siteOf(item, field, text), text]);
    if (!found.has(key)) found.set(key, item);
  }
  return found;
}

/** A feed's item need have no link, and one such item must not stop every run for as long as it is in the feed. */
function nameWithoutLink(item: Json): string {
  const parts = ["feed", "id"].map((field) => asText(dig(item, [field])));
  return parts.every(Boolean) ? JSON.stringify(parts) : "";
}

/** Many feeds call their items `1` or `post-1`, so a number, or an id that is no URI, counts together with its site. */
function siteOf(item: Json, field: string, key: string): string {
  const isLocal = /^\d+$/.test(key) || (field === "id" && !URL.canParse(key));
  const link = asText(dig(item, ["link"]));
  return isLocal && URL.canParse(link) ? new URL(link).host : "";
}

/** Takes a script's result, and a map's outputs: lists of lists, or of what `read_feed` gives. */
function itemsIn(given: Json, keyOf: (item: Json) => Json | undefined): Json[] {
  const unpack = (value: Json): Json[] => {
    if (Array.isArray(value)) return value.flatMap(unpack);
    const inner = dig(value, ["items"]);
    const isHolder = Array.isArray(inner) && (keyOf(value) === undefined || keyOf(value) === value);
    if (isHolder) return inner;
    // A step that was skipped, or failed and was passed over, gives nothing.
    return asText(value) === "" ? [] : [value];
  };
  if (typeof given !== "string") return unpack(given);
  const data = jsonIn(given);
  return unpack(typeof data === "object" ? data : given.split("\n").map((line) => line.trim()));
}

/** Two sources may number their items alike, so each step has a memory of its own, and so has each item of a map. */
function spaceOf({ args, run, plan, step, item }: Call): string {
  const source = item && (["id", "url", "name"].map((field) => dig(item.value, [field])).find(Boolean) ?? item.value);
  const memory =
    args.memory === undefined ? [plan.name === run.workflow ? "" : plan.name, step.id, source] : asText(args.memory);
  return memorySpacesOf(run.workflow) + digest([args.shared ? "" : askerOf(run.trigger), memory]);
}

/** Items are old news only where they were shown. Schedules, hooks and the operator share the workflow's own memory. */
function askerOf({ conversation, user, source }: Trigger): string {
  return conversation ?? (user && !user.operator && source !== "event" ? user.id : "");
}

/** How the names of all of a workflow's memories begin. */
export const memorySpacesOf = (workflow: string): string => `seen:${JSON.stringify(workflow)}:`;
