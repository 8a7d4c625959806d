import type { Place } from "../document/place.js";
import { reportType } from "../document/read.js";
import type { Template } from "../plan.js";
import { compileExpression } from "./expression.js";
import { type DataFields, slipsIn } from "./slips.js";
import { ExpressionError } from "./to-code.js";

/** What people bring from other languages, and JSONata's way to say it. */
const FOREIGN_OPERATORS: [written: RegExp, fix: string][] = [
  [/(?<![!=])==/, "= for =="],
  [/!==|<>/, "!= for unequal"],
  [/&&|\bAND\b/, '"and" for both'],
  [/\|\||\bOR\b/, '"or" for either'],
  [/!(?!=)|(?<![$\w])not\b/i, "$not(...) for the opposite"],
];

/** Reports a condition that is not JSONata, or that cannot work. `template` is the place's text, with its references read. */
export function checkExpression(place: Place, template: Template, fields: DataFields): void {
  if (place.text === undefined) {
    reportType(place, "string");
    return;
  }
  // It cannot be wrong, and a bot with no other expression then never loads the parser.
  if (template.length === 1 && typeof template[0] === "object") return;
  try {
    const slips = slipsIn(compileExpression(template).parsed.ast(), fields);
    for (const { message, hint } of slips) place.error(message, hint);
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    const code = template.filter((part) => typeof part === "string").join("0");
    place.error(`this is not JSONata: ${error.message}`, hintFor(code));
  }
}

function hintFor(code: string): string {
  const unquoted = code.replace(/"[^"]*"|'[^']*'/g, "");
  const fixes = FOREIGN_OPERATORS.filter(([written]) => written.test(unquoted)).map(([, fix]) => fix);
  return fixes.length > 0
    ? `write ${fixes.join(", and ")}`
    : 'for example: {{steps.read.amount}} > 500 and "{{input.kind}}" = "travel"';
}
