import { signal } from "@preact/signals";

const PREFIX = "draft ";

/** All that has been typed and not sent. It outlasts a reload, another page and a lapsed session, while the tab lives. */
const drafts = signal<ReadonlyMap<string, unknown>>(
  new Map(
    Object.entries(sessionStorage).flatMap(([key, json]) =>
      key.startsWith(PREFIX) ? [[key.slice(PREFIX.length), JSON.parse(json)] as const] : [],
    ),
  ),
);

addEventListener("beforeunload", (event) => drafts.value.size > 0 && event.preventDefault());

export const draftNames = (): string[] => [...drafts.value.keys()];

export function setDraft(name: string, value: unknown): void {
  const next = new Map(drafts.value);
  if (value === undefined) next.delete(name);
  else next.set(name, value);
  drafts.value = next;
  if (value === undefined) sessionStorage.removeItem(PREFIX + name);
  else sessionStorage.setItem(PREFIX + name, JSON.stringify(value));
}

export function draftOf<Value>(name: string): [Value | undefined, (value: Value | undefined) => void] {
  return [drafts.value.get(name) as Value | undefined, (value) => setDraft(name, value)];
}

export function discardDrafts(): void {
  for (const name of draftNames()) setDraft(name, undefined);
}
