import type { Arguments, Json } from "../definition/plan.js";
import { asText } from "../definition/render.js";
import type { ArgumentProblem } from "../definition/signature.js";
import type { Call } from "./built-in.js";

const BAD_LIMIT = '"limit" must be a whole number above 0';
const isLimit = (value: Json | undefined): boolean => Number.isInteger(Number(value)) && Number(value) > 0;

export function problemsWithLimit({ limit }: Arguments): ArgumentProblem[] {
  return limit && "literal" in limit && !isLimit(limit.literal) ? [{ argument: "limit", problem: BAD_LIMIT }] : [];
}

/** A call's `limit`. Undefined when it has none, or refers to something with no value. */
export function limitOf({ args: { limit } }: Call): number | undefined {
  if (asText(limit) === "") return undefined;
  if (!isLimit(limit)) throw new Error(BAD_LIMIT);
  return Number(limit);
}
