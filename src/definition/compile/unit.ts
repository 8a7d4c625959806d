import type { Place } from "../document/place.js";
import type { Input, JsonObject, Plan, Role, Skill, Step, Template } from "../plan.js";
import type { Syntax, WrittenReference } from "../references.js";
import type { CapabilitySignature } from "../signature.js";
import type { OutputFields } from "../step-kinds/step-kind-port.js";

export interface Persona {
  role: Role;
  schema?: JsonObject;
}

export interface Problem {
  problem: string;
  hint?: string;
}

/** Something looked up by name: the thing, or why it cannot be used. */
export type Found<T> = { value: T } | Problem;

/** What a workflow file may draw on. */
export interface Library {
  persona(name: string): Found<Persona>;
  /** A skill that does not exist is no error: the agent may have its own. */
  skill(name: string): Found<Skill> | undefined;
  workflow(name: string): Found<Plan>;
  /** The text of a file that a step names, such as its script. */
  text(path: string): Found<string>;
  capabilities: Record<string, CapabilitySignature>;
}

/** How a dialect writes references. */
export interface Notation {
  text: Syntax;
  /** Only for a dialect that has references in commands. */
  command?: Syntax;
}

/** What the steps inside a map call its item. */
export interface Item {
  name: string;
  /** Why no item can have this field, if that is known already. */
  problemWith(field: string): Problem | undefined;
}

/** A step as it is being read, and where it stands in the file. */
export interface Node {
  id: string;
  place: Place;
  /** Absent when the step has errors that leave it without a shape. */
  step?: Step;
  /** The list that it is in. */
  siblings: Node[];
  index: number;
  parent?: Node;
  /** The map around it. */
  loop?: { node: Node; item: Item };
  /** Fields that it has before it has run, such as a gate's feedback. Naming one does not wait for it. */
  earlyFields?: string[];
  givesOutputsToItsLists?: boolean;
  /** It is part of `onFailure`. */
  isOnFailure: boolean;
  isIndependent: boolean;
  /** It is, or holds, a gate or a repeat. */
  isCheckpoint: boolean;
  /** It is, or holds, a wait. */
  isPause?: boolean;
  /** The steps that it has to wait for, each with the place that says so. */
  dependencies: { target: Node; place: Place; written?: string }[];
}

/** One workflow being compiled. */
export interface Unit {
  library: Library;
  notation: Notation;
  inputs: Input[];
  config: JsonObject;
  phases: string[];
  checkout: Plan["checkout"];
  /** It may rightly name an absolute path: it has a `workspace` of its own or a `path` input. */
  allowsAbsolutePaths: boolean;
  inlineRoles: Map<string, Persona>;
  roles: Map<string, Role>;
  skills: Map<string, Skill>;
  children: Record<string, Plan>;
  nodes: Map<string, Node>;
  stepCount: number;
  /** What a step gives beside `result`. */
  outputsOf(step: Step): OutputFields;
  /** The code of each script, to be searched for the variables that it names. */
  scripts: { node: Node; place: Place; code: string; isFile: boolean; isCheck?: boolean }[];
  references: (WrittenReference & { place: Place; node?: Node; mayBeSecret?: boolean })[];
  /** Checks that need every step to have been read. */
  deferredChecks: (() => void)[];
}

/** Reads text with references, and notes each of them for checking. */
export function templateAt(unit: Unit, place: Place, node?: Node, syntax = unit.notation.text): Template {
  const { tree, source } = place;
  const isCutShort =
    tree && !/["'|>]/.test(source.text[tree.start] ?? "") && /^ +#\S/.test(source.text.slice(tree.end, tree.end + 4));
  if (isCutShort)
    place.warn("YAML ends this text at the #, and takes the rest for a comment", "put the whole value in quotes");
  return syntax(place, node?.loop?.item.name).map((piece) => {
    if (typeof piece === "string") return piece;
    unit.references.push({ ...piece, place, node });
    return piece.reference;
  });
}
