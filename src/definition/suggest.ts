import { distance } from "fastest-levenshtein";

const NAMES_LISTED = 12;

/** A name without its case and separators, so that `depends_on` and `dependsOn` are one. */
export function fold(name: string): string {
  return name.toLowerCase().replace(/[-_ ]/g, "");
}

/** The candidate that a mistyped name most likely meant, if any is close. */
export function nearest(name: string, candidates: Iterable<string>): string | undefined {
  const typed = fold(name);
  let best: string | undefined;
  let limit = typed.length < 4 ? 1 : Math.max(2, Math.floor(typed.length / 3));
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - name.length) > limit + 4) continue;
    const apart = slipsBetween(typed, fold(candidate));
    if (apart > limit || apart >= typed.length) continue;
    best = candidate;
    limit = apart - 1;
  }
  return best;
}

/**
 * Stricter than `nearest`, since a run fails on it, and an optional `note` is no slip for `name`. Nor is `address2` for
 * `address1`, `label` for `labels` or `date` for `rate`: those are fields of their own.
 */
export function isMisspelling(name: string, candidate: string): boolean {
  const [typed, meant] = [fold(name), fold(candidate)];
  if (typed === meant) return true;
  const stem = (word: string): string => word.replace(/\d|s$/g, "");
  if (stem(typed) === stem(meant) || slipsBetween(typed, meant) > 1) return false;
  const isSwap = distance(typed, meant) === 2;
  return Math.max(typed.length, meant.length) >= (isSwap ? 4 : 5);
}

/** Two letters that have changed places are one slip, and not two. */
export function slipsBetween(typed: string, meant: string): number {
  const apart = distance(typed, meant);
  return apart === 2 && [...typed].sort().join("") === [...meant].sort().join("") ? 1 : apart;
}

/** What other tools call things. No spelling leads from these to our words, which are offered only where they fit. */
const OTHER_WORDS = new Map<string, string[]>(
  Object.entries({
    approval: ["gate"],
    array: ["list"],
    boolean: ["bool"],
    command: ["run", "script"],
    condition: ["when"],
    foreach: ["map"],
    if: ["when", "switch"],
    inputs: ["with"],
    integer: ["int"],
    message: ["text"],
    needs: ["dependsOn"],
    number: ["float"],
    object: ["obj"],
    schedule: ["cron"],
    shell: ["script"],
    steps: ["do"],
    string: ["str"],
    workflow: ["call"],
  }),
);

/** A hint for an unknown name: the nearest one, or else the choices. */
export function suggest(name: string, candidates: Iterable<string>): string | undefined {
  const names = [...candidates];
  const match = OTHER_WORDS.get(fold(name))?.find((word) => names.includes(word)) ?? nearest(name, names);
  if (match !== undefined) return `did you mean "${match}"?`;
  if (names.length === 0) return undefined;
  return `use one of: ${names.slice(0, NAMES_LISTED).join(", ")}${names.length > NAMES_LISTED ? ", …" : ""}`;
}
