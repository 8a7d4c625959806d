import * as z from "zod/mini";
import { schemaOf } from "../compile/check-references.js";
import { pathAt } from "../compile/fields.js";
import { type Problem, templateAt, type Unit } from "../compile/unit.js";
import type { Place } from "../document/place.js";
import { later, reportType } from "../document/read.js";
import { duration, filled, may, positive, spelt, stepList, text } from "../field-types.js";
import { flatten, MAX_MAP_ITEMS, type MapStep, type Template } from "../plan.js";
import { loneReference, readArgument } from "../references.js";
import { suggest } from "../suggest.js";
import { commonFields } from "./common-fields.js";
import type { StepContext, StepKind } from "./step-kind-port.js";

const ROOT_NAMES = ["input", "inputs", "config", "steps", "trigger", "run"];
const FILE_FIELDS = ["path", "name", "stem", "relative"];

const schema = z.object({
  kind: z.literal("map"),
  ...commonFields,
  over: later(z.union([text, z.array(z.unknown()), z.object({ range: duration })])),
  as: may(
    spelt(() => /^[\p{L}_][\p{L}\p{N}_-]*$/u, "this must be one word"),
    "The item's name in references",
  ),
  do: later(stepList()),
  collect: may(filled, "The step whose value stands for the item"),
  concurrency: may(positive, "Items at once"),
  onError: may(
    z.enum(["collect", "fail", "continue"]),
    "With continue, failed items are recorded and the run can end done",
  ),
});

export const mapKind: StepKind<MapStep, typeof schema> = {
  schema,
  compile,
  outputs: () => ({ outputs: { type: "array" } }),
  graph: (step) => ({ shape: "box", detail: step.do.map(({ id }) => id).join(" → ") }),
  isRefusedInMap: true,
};

function compile(context: StepContext<typeof schema>): MapStep {
  const { unit, node, fields, base, readList } = context;
  const { as = "item", collect, concurrency } = fields;
  const onError = fields.onError === "fail" ? "fail" : "collect";
  const body = node.place.get("do");
  if (ROOT_NAMES.includes(as))
    node.place.get("as").error(`"${as}" already means something in references`, "choose another name");
  if (body.exists && body.items().length === 0) body.error('"do" must not be empty');
  const over = readOver(context);
  const steps = readList(body, { name: as, problemWith: (field) => problemWithField(over, field) });
  const ids = flatten(steps).map(({ id }) => id);
  if (collect && !ids.includes(collect))
    node.place.get("collect").error(`no step in this map is called "${collect}"`, suggest(collect, ids));
  const step: MapStep = { ...base, kind: "map", over, do: steps, collect, concurrency, onError };
  unit.deferredChecks.push(() => {
    step.over = overResult(unit, over) ?? over;
  });
  return step;
}

function readOver({ unit, node }: StepContext<typeof schema>): MapStep["over"] {
  const place = node.place.get("over");
  const size = place.get("range");
  const expectType = (template: Template, at: Place, types: string[], wanted: string): unknown =>
    unit.deferredChecks.push(() => {
      const { type } = schemaOf(unit, loneReference(template));
      if (typeof type === "string" && !types.includes(type))
        at.error(`this must be ${wanted}, and it is of type ${type}`);
    });
  if (place.text !== undefined) {
    const glob = pathAt(unit, place, node);
    if (typeof place.json() !== "string")
      place.error("a map goes over a glob, a list or a range", `for a count, write { range: ${place.text} }`);
    expectType(glob, place, ["array", "string"], "a list or a glob");
    return { glob };
  }
  const argument = readArgument(size.exists ? size : place, (written) => templateAt(unit, written, node));
  if (!place.isMap) return { list: argument };
  if (!size.exists || place.entries().length > 1) place.error("a map goes over a glob, a list or { range: N }");
  else if ("template" in argument)
    expectType(argument.template, size, ["integer", "number", "string"], "a whole number");
  else if (!/^\d+$/.test(size.text ?? "")) reportType(size, "int");
  else if (Number(size.text) > MAX_MAP_ITEMS) size.error(`this is past the limit of ${MAX_MAP_ITEMS} items for a map`);
  return { range: argument };
}

/** A step's result is never a glob. Which step it is can be told only once all have been read. */
function overResult(unit: Unit, over: MapStep["over"]): MapStep["over"] | undefined {
  const printed = "glob" in over ? loneReference(over.glob) : undefined;
  if (printed?.root !== "steps" || printed.path[1] !== "result") return undefined;
  // An agent's prose has lines too, so it has to give a real list.
  const isProse = unit.nodes.get(printed.path[0] ?? "")?.step?.kind === "agent";
  return isProse ? { list: { template: [printed] } } : { printed };
}

function problemWithField(over: MapStep["over"], field: string): Problem | undefined {
  if ("range" in over) return { problem: "an item of a range is a number, and has no fields" };
  if ("glob" in over && !loneReference(over.glob) && !FILE_FIELDS.includes(field))
    return { problem: `a file has no "${field}"`, hint: suggest(field, FILE_FIELDS) };
  if (!("list" in over && "list" in over.list)) return undefined;
  const items = over.list.list;
  // An item that is a reference or a list may have any field.
  if (items.some((item) => "template" in item || "list" in item)) return undefined;
  const fields = new Set(items.flatMap((item) => ("fields" in item ? Object.keys(item.fields) : [])));
  return fields.has(field) ? undefined : { problem: `no item has a "${field}"`, hint: suggest(field, fields) };
}
