import type jsonata from "jsonata";
import { parseJson } from "../../system/json.js";
import { loadJsonata } from "../../system/lazy-packages.js";
import { misspeltDataField } from "../misspelt-fields.js";
import type { Json, Template } from "../plan.js";
import { asText, type Lookup } from "../render.js";
import { type Code, ExpressionError, toCode } from "./to-code.js";

const LIMITS = { timeout: 1000, stack: 500 };
/** The functions that take a number, a truth or a list. Any other is handed text as it is. */
const TAKES_DATA = /^(not|boolean|count|sum|max|min|average|abs|round|floor|ceil|sqrt|power|keys|filter|map|sort)$/;

export interface Expression extends Code {
  parsed: jsonata.Expression;
}

/** Throws an `ExpressionError` when the text is not JSONata. */
export function compileExpression(template: Template): Expression {
  const code = toCode(template);
  try {
    return { ...code, parsed: loadJsonata()(code.source, LIMITS) };
  } catch (error) {
    throw asExpressionError(error);
  }
}

/** Whether a condition holds for `data`. False, 0, empty text, an empty list and nothing at all do not. */
export async function holds(template: Template, lookup: Lookup, data?: Json): Promise<boolean> {
  const misspelt = misspeltDataField(template, lookup);
  if (misspelt) throw new ExpressionError(misspelt);
  const { parsed, variables } = compileExpression(template);
  const usedAsText = new Set(variablesUsedAsText(parsed.ast()));
  const bindings = [...variables].map(([name, { reference, isQuoted }]) => {
    const value = lookup(reference) ?? "";
    if (isQuoted) return [name, asText(value)];
    return [name, typeof value === "string" && !usedAsText.has(name) ? asData(value) : value];
  });
  try {
    const value: unknown = await parsed.evaluate(data, Object.fromEntries(bindings));
    return (await loadJsonata()("$boolean($value)").evaluate(undefined, { value })) === true;
  } catch (error) {
    throw new ExpressionError(`the condition cannot be evaluated: ${asExpressionError(error).message}`);
  }
}

/** A script's result is text even when it printed `7` or `false`, and `{{steps.count.result}} > 5` has to work. */
function asData(text: string): Json {
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}

/** The parts of JSONata's syntax tree that are looked at here. */
interface Syntax {
  type?: string;
  value?: unknown;
  lhs?: Syntax;
  rhs?: Syntax;
  expressions?: Syntax[];
  procedure?: Syntax;
  arguments?: Syntax[];
}

/** Those that are compared with text, joined to it or given to a text function, where `007` and `1.10` must stay so. */
function variablesUsedAsText(node: unknown): string[] {
  if (typeof node !== "object" || node === null) return [];
  const { type, value, lhs, rhs, procedure, arguments: given = [] } = node as Syntax;
  const sides = [lhs, rhs];
  const operands: (Syntax | undefined)[] = [];
  const isLogic = value === "and" || value === "or";
  if (type === "binary" && !isLogic && (value === "&" || sides.some(isText))) operands.push(...sides);
  if (type === "function" && !TAKES_DATA.test(String(procedure?.value))) operands.push(...given);
  const variables = operands.map(withoutBrackets).filter((operand) => operand?.type === "variable");
  return [...variables.map((variable) => String(variable?.value)), ...Object.values(node).flatMap(variablesUsedAsText)];
}

function isText(node: Syntax | undefined): boolean {
  return node?.type === "string" || node?.value === "&" || (node?.expressions?.some(isText) ?? false);
}

function withoutBrackets(node: Syntax | undefined): Syntax | undefined {
  return node?.type === "block" && node.expressions?.length === 1 ? withoutBrackets(node.expressions[0]) : node;
}

/** JSONata throws plain objects, which print as `[object Object]`. */
function asExpressionError(error: unknown): ExpressionError {
  const { message = String(error) } = error as { message?: string };
  if (message.length <= 300) return new ExpressionError(message);
  // It may quote a value of megabytes. The text or word that a cut goes through is dropped, as it may be half a secret.
  const start = message.slice(0, 150).replace(/"[^"]*$|[^\s"]*$/, "");
  const end = message.slice(-150).replace(/^[^"]*"|^\S*/, "");
  return new ExpressionError(`${start}…${end}`);
}
