import { ENDING_FIELDS, type Json, type Reference, type Template } from "./plan.js";
import { dig, type Lookup, nameOf, referencesIn } from "./render.js";
import { isMisspelling } from "./suggest.js";

/** Says so if a map's steps name a field that no item has, while some item has one that is spelt almost alike. */
export function misspeltItemField(steps: unknown, items: Json[]): string | undefined {
  const references = referencesIn(steps).filter(({ root }) => root === "item");
  for (const reference of new Map(references.map((one) => [nameOf(one), one])).values()) {
    let holders = items;
    for (const field of reference.path) {
      const values = holders.map((holder) => dig(holder, [field])).filter((value) => value !== undefined);
      const meant = values.length === 0 ? fieldMeant(field, holders) : undefined;
      if (meant !== undefined) return `no item has the "${field}" of ${nameOf(reference)}; did you mean "${meant}"?`;
      holders = values;
    }
  }
  return undefined;
}

/** The same for what a condition or a switch reads from a step's data or a payload, whose fields no file declares. */
export function misspeltDataField(template: Template, lookup: Lookup): string | undefined {
  for (const reference of template) {
    if (typeof reference === "string" || !readsOpenData(reference) || lookup(reference) !== undefined) continue;
    const { root, path } = reference;
    const valueAt = (depth: number): Json | undefined => lookup({ root, path: path.slice(0, depth) });
    const depth = path.findLastIndex((_, at) => at > 0 && valueAt(at) !== undefined);
    const field = path[depth];
    const meant = field === undefined ? undefined : fieldMeant(field, [valueAt(depth) ?? null]);
    if (meant !== undefined) return `there is no "${field}" for ${nameOf(reference)}; did you mean "${meant}"?`;
  }
  return undefined;
}

function readsOpenData({ root, path: [first, second] }: Reference): boolean {
  if (root === "trigger") return first === "payload";
  return root === "steps" && !Object.values(ENDING_FIELDS).some((field) => field === second);
}

function fieldMeant(field: string, holders: Json[]): string | undefined {
  const names = new Set<string>();
  for (const holder of holders) {
    if (typeof holder !== "object" || holder === null || Array.isArray(holder)) continue;
    for (const name of Object.keys(holder)) names.add(name);
  }
  return [...names].find((name) => isMisspelling(field, name));
}
