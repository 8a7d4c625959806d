import type { RecordWrite } from "../core/task.js";
import type { Json } from "../definition/plan.js";

/** A named table of keyed values in the store. Its owner declares it once, with the type of its values. */
export class RecordSpace<Value> {
  constructor(readonly name: string) {}

  /** A write to commit. With `expiresAt` the record is pruned some time after that. */
  put(key: string, value: Value, expiresAt?: number): RecordWrite {
    return { space: this.name, key, value: value as Json, expiresAt };
  }

  remove(key: string): RecordWrite {
    return { space: this.name, key, value: undefined };
  }
}

/** The admins who paired, by their ids. */
export const PAIRED_ADMINS = new RecordSpace<{ pairedAt: number }>("admins");

/** Workflows that were switched on or off against what their files say, by name. */
export const SWITCHES = new RecordSpace<boolean>("enabled");
