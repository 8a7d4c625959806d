import * as z from "zod/mini";
import { readInputs } from "../compile/inputs.js";
import { JSON_TYPES } from "../compile/outputs.js";
import { templateAt } from "../compile/unit.js";
import type { Place } from "../document/place.js";
import { later } from "../document/read.js";
import { may } from "../field-types.js";
import type { Argument, AskField, AskStep, JsonObject } from "../plan.js";
import { readArgument } from "../references.js";
import { inputSchema } from "../schema.js";
import { compilePeople, peopleFields } from "./people-fields.js";
import type { StepContext, StepKind } from "./step-kind-port.js";

const MAX_FIELDS = 20;
/** What a reference to an ask gives besides its fields. */
const TAKEN = ["by", "result", "outputs"];

const schema = z.object({
  kind: z.literal("ask"),
  ...peopleFields,
  fields: later(
    may(
      z.array(z.extend(inputSchema, { enum: z.optional(z.union([z.string(), z.array(z.unknown())])) })),
      "What to ask for, written as inputs are. default and enum may be references",
    ),
  ),
});

export const askKind: StepKind<AskStep, typeof schema> = {
  schema,
  compile,
  outputs: ({ fields }) => ({
    ...Object.fromEntries(fields.map((field) => [field.name, schemaOfField(field)])),
    by: { type: "string" },
  }),
  graph: ({ fields }) => ({ shape: "hexagon", detail: fields.map(({ name }) => name).join(", ") }),
  isCheckpoint: true,
};

function compile(context: StepContext<typeof schema>): AskStep {
  const { unit, node } = context;
  const list = node.place.get("fields");
  const written = new Map<Place, Argument>();
  const hasReferences = (place: Place): boolean => {
    if (!/\{\{/.test(JSON.stringify(place.json() ?? ""))) return false;
    const argument = readArgument(place, (text) => templateAt(unit, text, node));
    written.set(place, argument);
    return true;
  };
  const fields: AskField[] = [];
  readInputs(list, {
    isLeftForLater: hasReferences,
    onRead({ enum: members, default: fallback, ...input }, place, left) {
      if (TAKEN.includes(input.name)) place.get("name").error(`"${input.name}" already means something on a step`);
      if (input.type === "path") place.get("type").error("an answer cannot open a path", "ask for a file, or for text");
      if (input.type === "repo")
        place.get("type").error("a repository is chosen when a run starts", "make it an input");
      const argumentOf = (literal: typeof fallback, at?: Place): Argument | undefined =>
        (at && written.get(at)) ?? (literal === undefined ? undefined : { literal });
      fields.push({ ...input, options: argumentOf(members, left.enum), default: argumentOf(fallback, left.default) });
    },
  });
  if (fields.length === 0) list.error("an ask needs fields", "for example: fields: [{ name: note }]");
  if (fields.length > MAX_FIELDS) list.error(`an ask has at most ${MAX_FIELDS} fields`);
  return { ...compilePeople(context), kind: "ask", fields };
}

function schemaOfField({ type, options, required, default: fallback }: AskField): JsonObject {
  // What a reference offers may be of any type, such as an object with fields.
  if (options && !("literal" in options) && type !== "list") return {};
  const isAlwaysSet = required || fallback !== undefined;
  return { type: JSON_TYPES[type], ...(options && "literal" in options && isAlwaysSet && { enum: options.literal }) };
}
