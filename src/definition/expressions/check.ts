import type { Place } from "../document/place.js";
import { reportType } from "../document/read.js";
import type { Template } from "../plan.js";
import { compileExpression } from "./expression.js";
import { ExpressionError } from "./to-code.js";

/** Reports a condition that is not JSONata. `template` is the place's text, with its references read. */
export function checkExpression(place: Place, template: Template): void {
  if (place.text === undefined) {
    reportType(place, "string");
    return;
  }
  // It cannot be wrong, and a bot with no other expression then never loads the parser.
  if (template.length === 1 && typeof template[0] === "object") return;
  try {
    compileExpression(template);
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    place.error(
      `this is not JSONata: ${error.message}`,
      'for example: {{steps.read.amount}} > 500 and "{{input.kind}}" = "travel"',
    );
  }
}
