import * as z from "zod/mini";
import { requireCheckout } from "../compile/checkout.js";
import { readCall } from "../compile/fields.js";
import { templateAt } from "../compile/unit.js";
import { filled } from "../field-types.js";
import type { CapabilityStep } from "../plan.js";
import { readArguments } from "../references.js";
import { fold, nearest } from "../suggest.js";
import { argumentsField, compileExecuted, executedFields } from "./common-fields.js";
import type { StepContext, StepKind } from "./step-kind-port.js";

const schema = z.object({ kind: z.literal("capability"), ...executedFields, call: filled, with: argumentsField });

export const capabilityKind: StepKind<CapabilityStep, typeof schema> = {
  schema,
  compile,
  outputs: ({ call }, { capabilities }) => capabilities[call]?.outputs,
  graph: ({ call }) => ({ shape: "slanted", calls: call }),
};

function compile(context: StepContext<typeof schema>): CapabilityStep | undefined {
  const { unit, node, fields } = context;
  if (!fields.call) return undefined;
  const typed = fields.call.trim();
  const place = node.place.get("with");
  const builtIn = Object.entries(unit.library.capabilities).find(([name]) => fold(name) === fold(typed));
  if (builtIn) {
    const [call, signature] = builtIn;
    const written = readCall(unit, node, place, call, signature);
    if (signature.needsCheckout) requireCheckout(unit, node.place.get("call"), call);
    const { isIdempotent } = signature;
    const isSafeToRepeat = typeof isIdempotent === "function" ? isIdempotent(written) : isIdempotent;
    return { ...compileExecuted(context, isSafeToRepeat), kind: "capability", call, with: written };
  }
  // Any other name may be one that the program around us registers, which is checked when a run starts.
  const near = nearest(typed, Object.keys(unit.library.capabilities));
  if (near) node.place.get("call").warn(`no built-in capability is called "${typed}"`, `did you mean "${near}"?`);
  const written = readArguments(place, (text) => templateAt(unit, text, node));
  return { ...compileExecuted(context), kind: "capability", call: typed, with: written };
}
