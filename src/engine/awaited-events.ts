import type { HookEvent } from "../core/hook-event.js";
import type { SearchTask } from "../core/task.js";
import type { EventWait, StoredEvent } from "../core/wait.js";
import { everyStepOf, type Plan } from "../definition/plan.js";
import { asText } from "../definition/render.js";
import { type Facts, isEquality, matchesEvent, spellingsOf, unmet } from "./conditions.js";
import type { EngineOptions } from "./engine-options.js";
import { aliasesOf, type Move, movesIn } from "./moved-conversations.js";

const PAGE = 200;
/** Only so much of a value is indexed. The conditions are checked in full afterwards. */
const MAX_KEY_LENGTH = 200;

/** The events that a plan's steps may wait for. They are kept from the moment that a run of it begins. */
export function awaitedBy(root: Plan): string[] {
  const steps = everyStepOf(root);
  return [...new Set(steps.flatMap((step) => (step.kind === "wait" && "event" in step.on ? [step.on.event] : [])))];
}

/** Every pattern that the name fits: `ci.build.done` fits itself, `ci.build.*`, `ci.*` and `*`. */
export function patternsOf(name: string): string[] {
  const prefixes = [...name.matchAll(/\./g)].map(({ index }) => `${name.slice(0, index)}.*`);
  return [name, ...prefixes, "*"];
}

/**
 * One condition of a wait, under which it is indexed so that an event finds it without looking at any other. The index
 * holds its value as it is, so one with a secret will not do.
 */
export function indexKeyOf({ match, findBy }: EventWait, secrets: readonly string[]): { field: string; value: string } {
  const isOpen = (text: string): boolean => !secrets.some((secret) => text.includes(secret));
  const field = findBy.find(
    (name) => isEquality(name) && typeof match[name] !== "object" && isOpen(asText(match[name])),
  );
  return field === undefined
    ? { field: "", value: "" }
    : { field, value: asText(match[field]).slice(0, MAX_KEY_LENGTH) };
}

function factsOf({ name, source, time, payload, conversation, user }: HookEvent, moves: Move[]): Facts {
  const aliases = aliasesOf(moves, conversation);
  return { source: "event", origin: source, event: name, time, payload, conversation, user, aliases };
}

function fits(wait: EventWait, { event }: StoredEvent, timezone: string | undefined, moves: Move[]): boolean {
  const facts = factsOf(event, moves);
  const isSomeones = event.conversation !== undefined || event.source === "engine";
  const isElsewhere = ![undefined, event.conversation, ...(facts.aliases ?? [])].includes(wait.conversation);
  if (isSomeones && isElsewhere) return false;
  return matchesEvent(wait.event, event.name) && unmet(wait.match, facts, timezone) === undefined;
}

/** The first event, of those stored since the run began, that its wait can use. */
export async function searchEvents(
  { store, config }: EngineOptions,
  task: SearchTask,
): Promise<StoredEvent | undefined> {
  const { run, wait, used } = task;
  const moves = await movesIn(store);
  for (let after = 0; ; ) {
    const page = await store.keptEvents({ since: run.createdAt, until: wait.latest, after, limit: PAGE });
    const found = page.find((kept) => !used.includes(kept.id) && fits(wait, kept, config().timezone, moves));
    const last = page.at(-1);
    if (found || !last) return found;
    after = last.id;
  }
}

/** The open waits that an event fits. */
export async function waitsFor({ store, config }: EngineOptions, kept: StoredEvent): Promise<EventWait[]> {
  const moves = kept.event.conversation === undefined ? [] : await movesIn(store);
  const facts = factsOf(kept.event, moves);
  const valuesOf = (field: string): string[] =>
    field === "" ? [""] : spellingsOf(field, facts).map((value) => value.slice(0, MAX_KEY_LENGTH));
  const waits = await store.eventWaits(patternsOf(kept.event.name), valuesOf, kept.storedAt);
  return waits.filter((wait) => fits(wait, kept, config().timezone, moves));
}
