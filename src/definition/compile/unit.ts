import type * as z from "zod/mini";
import type { Place } from "../document/place.js";
import type { Input, JsonObject, Plan, Role, Skill, Step, Template } from "../plan.js";
import type { Syntax, WrittenReference } from "../references.js";
import type { stepSchemas } from "../schema.js";

export interface Persona {
  role: Role;
  schema?: JsonObject;
}

/** Something looked up by name: the thing, or why it cannot be used. */
export type Found<T> = { value: T } | { problem: string; hint?: string };

/** What a workflow file may draw on. */
export interface Library {
  persona(name: string): Found<Persona>;
  /** A skill that does not exist is no error: the agent may have its own. */
  skill(name: string): Found<Skill> | undefined;
  workflow(name: string): Found<Plan>;
  script(path: string): Found<string>;
}

/** How a dialect writes references. */
export interface Notation {
  text: Syntax;
  /** Only for a dialect that has references in commands. */
  command?: Syntax;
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
  /** The map around it, and its variable's name. */
  loop?: { node: Node; item: string };
  /** It is part of `onFailure`. */
  isOnFailure: boolean;
  isIndependent: boolean;
  /** It is, or holds, a gate or a repeat. */
  isCheckpoint: boolean;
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
  /** It may rightly name an absolute path: it has a `workspace` of its own or a `path` input. */
  allowsAbsolutePaths: boolean;
  inlineRoles: Map<string, Persona>;
  roles: Map<string, Role>;
  skills: Map<string, Skill>;
  children: Record<string, Plan>;
  nodes: Map<string, Node>;
  stepCount: number;
  references: (WrittenReference & { place: Place; node?: Node })[];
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
  return syntax(place, node?.loop?.item).map((piece) => {
    if (typeof piece === "string") return piece;
    unit.references.push({ ...piece, place, node });
    return piece.reference;
  });
}

export type Kind = Step["kind"];

/** One step for its kind's reader to finish. */
export interface Reading<K extends Kind> {
  unit: Unit;
  node: Node;
  fields: Partial<z.output<(typeof stepSchemas)[K]>>;
  base: Pick<Step, "id" | "needs" | "timeoutMs" | "observe" | "phase">;
  /** Reads a list of steps that this one holds. `item` names a map's variable. */
  readList(place: Place, item?: string): Step[];
}
