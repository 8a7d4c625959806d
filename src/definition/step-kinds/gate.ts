import * as z from "zod/mini";
import { goBackTo } from "../compile/check-references.js";
import { pathAt } from "../compile/fields.js";
import { templateAt } from "../compile/unit.js";
import { addresses, count, filled, flag, may, peopleOrAdmins, text } from "../field-types.js";
import type { Choice, GateStep } from "../plan.js";
import { loneReference } from "../references.js";
import { commonFields } from "./common-fields.js";
import type { StepContext, StepKind } from "./step-kind-port.js";

const DEFAULT_TIMEOUT_MS = 7 * 86_400_000;

const schema = z.object({
  kind: z.literal("gate"),
  ...commonFields,
  title: z.optional(text),
  summary: z.optional(text),
  summaryFrom: may(filled, "A glob of files to show, or a reference"),
  allow: z.optional(z.array(z.enum(["approve", "revise", "reject"]))),
  reviseTo: may(filled, "The step that Revise goes back to"),
  maxRevisions: z.optional(count),
  approvers: may(peopleOrAdmins.check(z.minLength(1)), "Who may decide"),
  notInitiator: may(flag, "Whoever started the run may not decide"),
  to: may(addresses.check(z.minLength(1)), "Where the card goes"),
});

export const gateKind: StepKind<GateStep, typeof schema> = {
  schema,
  compile,
  outputs: () => ({ choice: { type: "string" }, feedback: { type: "string" }, by: { type: "string" } }),
  graph: ({ reviseTo }) => ({ shape: "hexagon", back: reviseTo ? { to: reviseTo, label: "revise" } : undefined }),
  isCheckpoint: true,
  isPassedOverForResult: true,
  isRefusedInMap: true,
  earlyFields: ["feedback"],
};

function compile(context: StepContext<typeof schema>): GateStep {
  const { unit, node, fields, base } = context;
  const { place } = node;
  const { reviseTo, maxRevisions = 10, approvers, notInitiator = false, to } = fields;
  if (reviseTo) unit.deferredChecks.push(() => goBackTo(unit, node, place.get("reviseTo")));
  return {
    ...base,
    kind: "gate",
    timeoutMs: base.timeoutMs ?? DEFAULT_TIMEOUT_MS,
    title: fields.title ? templateAt(unit, place.get("title"), node) : [node.id],
    summary: fields.summary ? templateAt(unit, place.get("summary"), node) : undefined,
    summaryFrom: fields.summaryFrom ? readSummaryFrom(context) : undefined,
    allow: readChoices(context),
    reviseTo: reviseTo?.trim(),
    maxRevisions,
    approvers,
    notInitiator,
    to,
  };
}

function readChoices({ node, fields: { allow, reviseTo } }: StepContext<typeof schema>): Choice[] {
  const place = node.place.get("allow");
  const choices = new Set<Choice>(allow ?? (reviseTo ? ["approve", "revise", "reject"] : ["approve", "reject"]));
  if (!choices.has("approve")) place.error("nobody could ever pass this gate", "add approve");
  if (choices.has("revise") && !reviseTo) place.error("revise needs a step to go back to", "add reviseTo");
  if (reviseTo && !choices.has("revise"))
    place.error('"reviseTo" is set, and revise is not allowed', "add revise here, or remove reviseTo");
  return [...choices];
}

function readSummaryFrom({ unit, node }: StepContext<typeof schema>): GateStep["summaryFrom"] {
  const glob = pathAt(unit, node.place.get("summaryFrom"), node);
  const value = loneReference(glob);
  // An input that is a file stands for that file, where any other reference stands for its text.
  const isFile =
    value?.root === "input" &&
    unit.inputs.some(({ name, type }) => name === value.path[0] && (type === "file" || type === "path"));
  return value && !isFile ? { value } : { glob };
}
