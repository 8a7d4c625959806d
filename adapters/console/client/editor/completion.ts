import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import type { EditorState, Text } from "@codemirror/state";

/** As much of JSON Schema as the workflow format uses. */
export interface Schema {
  $ref?: string;
  anyOf?: Schema[];
  oneOf?: Schema[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  enum?: unknown[];
  const?: unknown;
  type?: string | string[];
  description?: string;
  definitions?: Record<string, Schema>;
}

export interface Vocabulary {
  schema?: Schema;
  references?: string[];
}

/** A mapping around the cursor: the field that leads into it, and the fields that it has, with their text. */
interface Level {
  under?: string;
  fields: Map<string, string>;
}

const FIELD = /^(\s*(?:- +)?)([\w$-]+):\s*(.*)$/;

/** Completes references between double braces, and fields and their listed values from the schema. */
export function complete(context: CompletionContext, { schema, references = [] }: Vocabulary): CompletionResult | null {
  const { state, pos } = context;
  const line = state.doc.lineAt(pos);
  const before = line.text.slice(0, pos - line.from);
  const reference = /\{\{\s*([^\s{}]*)$/.exec(before)?.[1];
  if (reference !== undefined) {
    const closing = /^\s*\}\}/.test(line.text.slice(before.length)) ? "" : "}}";
    return { from: pos - reference.length, options: references.map((label) => ({ label, apply: label + closing })) };
  }
  const [, indent, field, word] = /^(\s*(?:- +)?)(?:([\w$-]+): +)?([\w-]*)$/.exec(before) ?? [];
  if (!schema || indent === undefined || word === undefined || isInText(state, pos)) return null;
  if (word === "" && field === undefined && !context.explicit) return null;
  const levels = levelsAt(state.doc, line.number, indent);
  const here = levels.at(-1);
  if (field !== undefined) here?.fields.delete(field);
  const shapes = levels.reduce((outer, level) => shapesOf(outer, level, schema), [schema]);
  const options = field === undefined ? fieldOptions(shapes, here) : valueOptions(shapes, field, schema);
  return { from: pos - word.length, options: [...new Map(options.map((one) => [one.label, one])).values()] };
}

const isInText = (state: EditorState, pos: number): boolean =>
  syntaxTree(state).resolveInner(pos, -1).name === "BlockLiteralContent";

/** Outermost first. It goes by indentation, since a half-typed line does not parse. */
function levelsAt(doc: Text, number: number, indent: string): Level[] {
  const fields = new Map<string, string>();
  const note = ([, start = "", name = "", value = ""]: string[]): void => {
    if (start.length === indent.length) fields.set(name, value.replace(/\s+#.*|["']/g, ""));
  };
  for (let below = number + 1; below <= doc.lines; below++) {
    const { text } = doc.line(below);
    if (/^\s*[^\s#]/.test(text) && text.search(/\S/) < indent.length) break;
    note(FIELD.exec(text) ?? []);
  }
  let isSameItem = !indent.includes("-");
  for (let above = number - 1; above >= 1; above--) {
    const found = FIELD.exec(doc.line(above).text);
    if (!found) continue;
    const [, start = "", name] = found;
    if (start.length < indent.length) return [...levelsAt(doc, above, start), { under: name, fields }];
    if (isSameItem) note(found);
    if (start.length === indent.length && start.includes("-")) isSameItem = false;
  }
  return [{ fields }];
}

/** Every form that a value may take, with lists looked through. */
function formsOf(part: Schema | boolean | undefined, root: Schema): Schema[] {
  if (typeof part !== "object") return [];
  if (part.$ref) return formsOf(root.definitions?.[part.$ref.split("/").at(-1) ?? ""], root);
  const inner = part.anyOf ?? part.oneOf ?? (part.items && [part.items]);
  return inner ? inner.flatMap((one) => formsOf(one, root)) : [part];
}

function shapesOf(outer: Schema[], { under, fields }: Level, root: Schema): Schema[] {
  const inner = outer.map((shape) => (under ? (shape.properties?.[under] ?? shape.additionalProperties) : shape));
  const all = inner.flatMap((one) => formsOf(one, root));
  const ofKind = all.filter((shape) => valuesOf(shape.properties?.kind ?? {}).includes(fields.get("kind")));
  return ofKind.length > 0 ? ofKind : all;
}

const valuesOf = (form: Schema): unknown[] =>
  form.enum ?? ("const" in form ? [form.const] : form.type === "boolean" ? [true, false] : []);

function fieldOptions(shapes: Schema[], here: Level | undefined): Completion[] {
  return shapes
    .flatMap(({ properties = {} }) => Object.entries(properties))
    .filter(([name]) => !here?.fields.has(name))
    .map(([label, { description }]) => ({ label, apply: `${label}: `, info: description }));
}

function valueOptions(shapes: Schema[], field: string, root: Schema): Completion[] {
  const forms = shapes.flatMap(({ properties }) => formsOf(properties?.[field], root));
  return forms.flatMap(valuesOf).map((value) => ({ label: String(value) }));
}
