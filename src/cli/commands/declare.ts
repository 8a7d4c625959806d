import { type Command, InvalidArgumentError } from "commander";
import type { OpenServices, Tuning } from "../../app/open-services.js";
import { type CliServices, withServices } from "../with-services.js";

/** Declares a command. What `act` gives is the exit code. */
export type Add = <Values extends unknown[]>(
  usage: string,
  summary: string,
  example: string,
  act: (...values: Values) => Promise<number>,
) => Command;

export const JSON_FLAG = ["--json", "print one JSON value and nothing else"] as const;

/** Gives a command the services, and closes them after it. */
export function served<Values extends unknown[]>(
  load: () => Promise<(services: OpenServices & CliServices, ...values: Values) => Promise<number>>,
  tuning?: Tuning,
): (...values: Values) => Promise<number> {
  return async (...values) => {
    const act = await load();
    return withServices((services) => act(services, ...values), tuning);
  };
}

export function collect(pair: string, pairs: string[] = []): string[] {
  return [...pairs, pair];
}

export function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("It must be a whole number above 0.");
  return Number(text);
}
