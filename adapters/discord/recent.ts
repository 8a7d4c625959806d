import { LimitedCollection } from "discord.js";

/** A map that forgets its oldest entry when full, so that a busy server cannot grow the process. */
export function recent<Value>(maxSize = 2000): Map<string, Value> {
  return new LimitedCollection<string, Value>({ maxSize });
}
