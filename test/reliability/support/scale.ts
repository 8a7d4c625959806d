import { appendFileSync } from "node:fs";

/** `npm run soak` sets these. The same seed gives the same choices, though never quite the same timing. */
const { CUEGATE_SOAK_ROUNDS, CUEGATE_SOAK_SEED = "1", CUEGATE_SOAK_FIGURES } = process.env;

export const roundsOr = (short: number): number => Number(CUEGATE_SOAK_ROUNDS ?? short);

/** Numbers from 0 up to 1, by the Park-Miller generator. */
export function seeded(stream: number): () => number {
  let state = Number(CUEGATE_SOAK_SEED) * 7919 + stream * 104_729 + 1;
  const next = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  next();
  return next;
}

/** A figure for the soak's table. No test asserts one. */
export function report(name: string, value: string | number): void {
  if (CUEGATE_SOAK_FIGURES) appendFileSync(CUEGATE_SOAK_FIGURES, `| ${name} | ${value} |\n`);
}

export function spread(milliseconds: number[]): string {
  const sorted = milliseconds.toSorted((one, other) => one - other);
  const at = (share: number) => Math.round(sorted[Math.floor((sorted.length - 1) * share)]);
  return `median ${at(0.5)} ms, 99th percentile ${at(0.99)} ms, longest ${at(1)} ms`;
}

export function tally(names: string[]): string {
  const kinds = [...new Set(names)].sort();
  return kinds.map((kind) => `${kind} ${names.filter((name) => name === kind).length}`).join(", ");
}
