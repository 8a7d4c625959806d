import { computed, signal } from "@preact/signals";
import { path, withQuery } from "./api.js";

const hash = signal(location.hash);
addEventListener("hashchange", () => {
  hash.value = location.hash;
});

/** The part of the address after `#`, which no server sees. */
export const route = computed(() => {
  const [base = "", search] = hash.value.replace(/^#\/?/, "").split("?");
  const [page = "", name] = base.split("/").map(decode);
  return { base: `#/${base}`, page, name, query: new URLSearchParams(search) };
});

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

export function go(to: string, how: "assign" | "replace" = "assign"): void {
  location[how](to);
  hash.value = location.hash;
}

/** This page with some of its query changed. */
export function here(changes: Record<string, string | undefined>): string {
  const { base, query } = route.value;
  return withQuery(base, { ...Object.fromEntries(query), ...changes });
}

export const param = (name: string): string | undefined => route.value.query.get(name) ?? undefined;

export const runLink = (id: string): string => path`#/runs/${id}`;
export const historyLink = (workflow: string): string => withQuery("#/runs", { workflow });
export const editLink = (noun: "workflow" | "persona", name: string, file?: string): string =>
  withQuery(path`#/${`${noun}s`}/${name}`, { file });

type Filed = { name: string; file: string };

/** An entry's file, if another of the list has the same name, and so the name alone would not find it. */
export const fileIfShared = (entry: Filed, list: Filed[]): string | undefined =>
  list.some(({ name, file }) => name === entry.name && file !== entry.file) ? entry.file : undefined;

export const offsetParam = (): number => Math.max(0, Math.floor(Number(param("offset"))) || 0);

export function turnTo(offset: number): void {
  go(here({ offset: offset > 0 ? String(offset) : undefined }));
  scrollTo(0, 0);
}
