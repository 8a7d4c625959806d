import { nearest } from "../suggest.js";

/** The parts of JSONata's syntax tree that are looked at here. */
interface Syntax {
  type?: string;
  value?: unknown;
  steps?: Syntax[];
  procedure?: Syntax;
}

export interface Slip {
  message: string;
  hint: string;
}

/** The names that a plain word may be: the fields of the expression's data, or any where only a run can tell. */
export type DataFields = string[] | "any";

/** The operands that look at what their holder looks at. Filters, and a path's later steps, look at another value. */
const OPERANDS = ["lhs", "rhs", "expression", "expressions", "arguments", "condition", "then", "else", "body"];

/**
 * What parses, and can never mean what its author meant. JSONata takes a plain word for a field, and a comparison with
 * a missing field is false, so `{{input.kind}} = travel` on a gate would skip it for every trip.
 */
export function slipsIn(tree: unknown, fields: DataFields): Slip[] {
  if (Array.isArray(tree)) return tree.flatMap((operand) => slipsIn(operand, fields));
  if (typeof tree !== "object" || tree === null) return [];
  const { type, steps: [first, second] = [], procedure } = tree as Syntax;
  const called = procedure?.steps?.[0];
  if (called?.type === "name")
    return [
      {
        message: `there is no function "${called.value}"`,
        hint: "a function begins with $, as in $not(...) or $contains(...)",
      },
    ];
  if (type !== "path") return OPERANDS.flatMap((name) => slipsIn((tree as Record<string, unknown>)[name], fields));
  if (first?.type === "name") {
    const word = String(first.value);
    return fields === "any" || fields.includes(word) ? [] : [plainWord(word, second !== undefined, fields)];
  }
  if (first?.type === "block" && second?.value === "length")
    return [{ message: ".length gives nothing here", hint: "write $count(...) for a list, or $length(...) for text" }];
  return slipsIn(first, fields);
}

function plainWord(word: string, hasFields: boolean, fields: string[]): Slip {
  const message = `the plain word ${word} has no value here`;
  const meant = nearest(word, fields);
  if (meant !== undefined) return { message, hint: `did you mean "${meant}"? If it is text, write "${word}"` };
  if (hasFields && fields.length > 0) return { message, hint: `the data has only ${fields.join(", ")}` };
  if (hasFields) return { message, hint: 'put each value in braces, as in "{{steps.read.amount}} > 500"' };
  const literal = { true: "true", yes: "true", false: "false", no: "false" }[word.toLowerCase()];
  return {
    message,
    hint: `if it is text, write "${word}"${typeof literal === "string" ? `, or else ${literal}` : ""}`,
  };
}
