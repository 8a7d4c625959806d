import type { Arguments, BuiltInCheck, Input, JsonObject } from "./plan.js";

/** The arguments that a capability or a check takes, as far as they can be judged when a workflow loads. */
export interface Signature {
  required: string[];
  optional?: string[];
  /** The arguments that are paths or globs. */
  paths?: string[];
  /** The arguments that are JSONata. Their plain names are fields of the argument `data`. */
  expressions?: string[];
  /** Its arguments may hold `{{secret.NAME}}`. */
  takesSecrets?: boolean;
  /** What is wrong with these arguments, beyond their names. `inputs` are the workflow's. */
  problemsWith?(written: Arguments, inputs: Input[]): ArgumentProblem[];
}

export interface ArgumentProblem {
  /** Where to report it, if one argument is at fault. */
  argument?: string;
  problem: string;
  hint?: string;
}

export interface CapabilitySignature extends Signature {
  /** JSON Schemas of its output fields. */
  outputs: Record<string, JsonObject>;
  /** It works on the checkout, and so its workflow must have one. */
  needsCheckout?: boolean;
  /** Whether it may run again by itself after a crash, unless its step says otherwise. */
  isIdempotent: boolean | ((written: Arguments) => boolean);
}

export const CHECKS: Record<BuiltInCheck["name"], Signature> = {
  file_nonempty: { required: ["path"], paths: ["path"] },
  choice_in: { required: ["path", "key", "allowed"], paths: ["path"] },
  collection_has: { required: ["collection", "path"] },
};
