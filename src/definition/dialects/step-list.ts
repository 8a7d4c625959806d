import * as z from "zod/mini";
import type { Place, Restated } from "../document/place.js";
import { read, reportType } from "../document/read.js";
import type { Reference } from "../plan.js";
import { NAME, type Syntax, splitOn } from "../references.js";
import { fold } from "../suggest.js";
import type { NativeWorkflow } from "./native-workflow.js";
import { quotingOf } from "./shell-quoting.js";

const braces = (): RegExp => new RegExp(`(?<!\\$)\\{ *(${NAME}(?:\\.${NAME})*) *\\}`, "gu");
const inputsInBraces = (): RegExp => new RegExp(`(?<!\\$)\\{ *inputs\\.(${NAME})(?:\\.${NAME})* *\\}`, "gu");
const ROOTS = new Map<string, Reference["root"]>([
  ["inputs", "input"],
  ["config", "config"],
  ["steps", "steps"],
]);
const stepType = z.enum(["agent", "sandbox", "script", "capability", "map", "switch", "gate", "repeat", "workflow"]);
/** These tune caching or formats elsewhere, and mean nothing here. */
const IGNORED = new Set(["kind", "reads", "cache", "tag", "hint", "schema"]);
const STEP_FIELDS = new Set([
  "call",
  "phase",
  "check",
  "retries",
  "timeout",
  "idempotent",
  "observe",
  "dependson",
  "description",
]);

/** Names need only differ within one list, so a repeated one gets an id of its own, which holds for that span of the file. */
interface Renaming {
  name: string;
  id: string;
  start: number;
  end: number;
}

export function readStepList(root: Place): NativeWorkflow {
  const renamings: Renaming[] = [];
  const ids = new Set<string>();
  const named = new Set(
    textsIn(root.get("steps"))
      .filter(({ name }) => name === "name")
      .map(({ text }) => text),
  );

  const idAt = (name: string, { tree }: Place): string =>
    renamings.findLast((one) => one.name === name && tree && one.start <= tree.start && tree.start < one.end)?.id ??
    name;

  function idFor(step: Place, type: string, list: Place, siblings: Set<string>): Restated {
    const name = step.get("name").text;
    // A name twice in one list stays as it is, and is reported as such.
    const keepsName = name !== undefined && (!ids.has(name) || siblings.has(name));
    const stem = name ?? step.get("phase").text?.replace(/[/[\]]/g, "-") ?? type;
    let id = stem;
    for (let copy = 2; !keepsName && (ids.has(id) || named.has(id)); copy++) id = `${stem}-${copy}`;
    ids.add(id);
    if (name !== undefined) siblings.add(name);
    if (name !== undefined && id !== name && list.tree)
      renamings.push({ name, id, start: list.tree.start, end: list.tree.end });
    return keepsName ? step.get("name") : id;
  }

  function restateList(list: Place): Restated {
    const siblings = new Set<string>();
    return list.exists ? list.restate(list.items().map((step) => restateStep(step, list, siblings))) : undefined;
  }

  function restateStep(step: Place, list: Place, siblings: Set<string>): Restated {
    if (!step.isMap) reportType(step, "a list of steps, each with a type");
    const type = step.isMap ? read(step.get("type"), stepType) : undefined;
    if (!type) return undefined;
    const fields = new Map<string, Restated>([
      ["id", idFor(step, type, list, siblings)],
      ["kind", type === "sandbox" ? "script" : type],
    ]);
    const args = new Map<string, Restated>();
    if (type === "sandbox") fields.set("sandbox", true);
    for (const field of step.entries()) {
      const name = fold(field.name);
      if (name === "type" || name === "name" || IGNORED.has(name)) continue;
      if (type === "capability" && (name === "args" || name === "with"))
        for (const one of field.entries()) args.set(one.name, one);
      else if (type === "capability" && !STEP_FIELDS.has(name)) args.set(field.name, field);
      else if (name === "do" || name === "default") fields.set(field.name, restateList(field));
      else if (name === "cases" && field.isMap)
        fields.set(
          field.name,
          field.restate(Object.fromEntries(field.entries().map((one) => [one.name, restateList(one) ?? []]))),
        );
      else fields.set(field.name, field);
    }
    for (const [field, within] of [
      ["revise_to", step],
      ["collect", step.get("do")],
    ] as const) {
      const target = step.get(field);
      if (target.text) fields.set(target.name, target.restate(idAt(target.text, within)));
    }
    if (args.size > 0) fields.set("with", Object.fromEntries(args));
    return step.restate(Object.fromEntries(fields));
  }

  const syntax =
    (isCommand: boolean): Syntax =>
    (place, item) => {
      const text = place.text ?? "";
      const quotings = isCommand ? quotingOf(text) : [];
      return splitOn(text, braces(), (written, dotted = "", at) => {
        const [first = "", ...path] = dotted.split(".");
        const found = first === item ? "item" : path.length > 0 ? ROOTS.get(first) : undefined;
        if (!found) return written;
        if (found === "steps") path[0] = idAt(path[0] ?? "", place);
        const quote = quotings[at];
        if (quote !== "literal") return { reference: { root: found, path, quote }, written };
        place.error(
          "a value cannot reach a here-document whose marker is quoted",
          "remove the quotes around the marker",
          written,
        );
        return written;
      });
    };

  const kept = root
    .entries()
    .filter(({ name }) => !IGNORED.has(fold(name)) && !["id", "title", "steps"].includes(fold(name)));
  const native = root.restate({
    ...(!root.get("description").exists && { description: root.get("title") }),
    ...(!root.get("inputs").exists && { inputs: inferInputs(root.get("steps")) }),
    ...Object.fromEntries(kept.map((field) => [field.name, field])),
    sequential: true,
    steps: restateList(root.get("steps")),
  });
  return {
    root: native,
    name: root.get("id").text ?? root.get("name").text,
    notation: { text: syntax(false), command: syntax(true) },
  };
}

function textsIn(place: Place): Place[] {
  return place.text !== undefined
    ? [place]
    : [...place.entries(), ...(place.isList ? place.items() : [])].flatMap(textsIn);
}

/** Every input that is referred to is required. How it is used gives its type. */
function inferInputs(steps: Place): Restated {
  const types = new Map<string, string | undefined>();
  for (const { name: field, text = "" } of textsIn(steps)) {
    for (const [written, name = ""] of text.matchAll(inputsInBraces())) {
      const type =
        written !== text
          ? undefined
          : field === "range"
            ? "int"
            : field === "over" || field === "allowed"
              ? "list"
              : undefined;
      types.set(name, types.get(name) ?? type);
    }
  }
  return [...types].map(([name, type]) => ({ name, type, required: true }));
}
