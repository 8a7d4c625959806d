import type { Notation } from "../compile/unit.js";
import type { Place } from "../document/place.js";

/** One workflow of a file, restated in the native format, with its places still pointing into that file. */
export interface NativeWorkflow {
  root: Place;
  /** The file's own name when it is absent. */
  name?: string;
  /** Another name that finds it. */
  alias?: string;
  notation?: Notation;
}
