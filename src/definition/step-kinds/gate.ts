import * as z from "zod/mini";
import { goBackTo, schemaOf } from "../compile/check-references.js";
import { JSON_TYPES } from "../compile/outputs.js";
import { limiting } from "../document/coerce.js";
import type { Place } from "../document/place.js";
import { later } from "../document/read.js";
import { count, filled, flag, may, names, positive, stepList } from "../field-types.js";
import type { Choice, EditTarget, GateStep, Step } from "../plan.js";
import { suggest } from "../suggest.js";
import { compilePeople, peopleFields } from "./people-fields.js";
import type { StepContext, StepKind } from "./step-kind-port.js";

const TEXT = { type: "string" };

const schema = z.object({
  kind: z.literal("gate"),
  ...peopleFields,
  allow: z.optional(z.array(z.enum(["approve", "revise", "reject"]))),
  reviseTo: may(filled, "The step that Revise goes back to"),
  maxRevisions: z.optional(count),
  notInitiator: limiting(may(flag, "Whoever started the run may not decide")),
  approvals: limiting(may(positive, "How many different people have to approve")),
  edit: may(names, "Results and outputs that an approver may correct, as STEP or STEP.FIELD"),
  onReject: later(may(stepList(), "Run in order before the run ends rejected")),
  onTimeout: later(may(stepList(), "Run in order before the run ends expired")),
});

type Context = StepContext<typeof schema>;

export const gateKind: StepKind<GateStep, typeof schema> = {
  schema,
  compile,
  outputs: () => ({
    choice: TEXT,
    feedback: TEXT,
    by: TEXT,
    approvedBy: { type: "array" },
    revisions: { type: "array" },
  }),
  branches: ({ onReject, onTimeout }) => [onReject && "rejected", onTimeout && "timed out"],
  graph: ({ reviseTo }) => ({ shape: "hexagon", back: reviseTo ? { to: reviseTo, label: "revise" } : undefined }),
  isCheckpoint: true,
  isPassedOverForResult: true,
  earlyFields: ["feedback", "revisions"],
  givesOutputsToItsLists: true,
};

function compile(context: Context): GateStep {
  const { unit, node, fields } = context;
  const { place } = node;
  const { reviseTo, maxRevisions = 10, notInitiator = false, approvals } = fields;
  if (reviseTo) unit.deferredChecks.push(() => goBackTo(unit, node, place.get("reviseTo")));
  if (fields.onError) place.get("onError").key.error("the run cannot go on past a gate that nobody approved");
  const step: GateStep = {
    ...compilePeople(context),
    kind: "gate",
    allow: readChoices(context),
    reviseTo: reviseTo?.trim(),
    maxRevisions,
    notInitiator,
    approvals,
    onReject: readHandler(context, place.get("onReject")),
    onTimeout: readHandler(context, place.get("onTimeout")),
  };
  if (step.onReject && !step.allow.includes("reject")) place.get("onReject").key.error("this gate has no Reject");
  refuseImpossibleApprovals(place.get("approvals"), step);
  if (fields.edit?.length) {
    unit.deferredChecks.push(() => {
      step.edit = place
        .get("edit")
        .items()
        .flatMap((item) => readEditTarget(context, item) ?? []);
    });
  }
  return step;
}

function readChoices({ node, fields: { allow, reviseTo } }: Context): Choice[] {
  const place = node.place.get("allow");
  const choices = new Set<Choice>(allow ?? (reviseTo ? ["approve", "revise", "reject"] : ["approve", "reject"]));
  if (!choices.has("approve")) place.error("nobody could ever pass this gate", "add approve");
  if (choices.has("revise") && !reviseTo) place.error("revise needs a step to go back to", "add reviseTo");
  if (reviseTo && !choices.has("revise"))
    place.error('"reviseTo" is set, and revise is not allowed', "add revise here, or remove reviseTo");
  return [...choices];
}

function readHandler({ unit, readList }: Context, list: Place): Step[] | undefined {
  const steps = list.exists ? readList(list) : [];
  for (const { id } of steps) {
    const node = unit.nodes.get(id);
    if (node?.isCheckpoint) node.place.get("kind").error(`${list.name} cannot hold a gate, an ask or a repeat`);
  }
  return steps.length > 0 ? steps : undefined;
}

function refuseImpossibleApprovals(place: Place, { approvals, approvers, escalate }: GateStep): void {
  const named = new Set([...(approvers ?? []), ...(escalate?.to ?? [])]);
  const isKnown = approvers && [...named].every((one) => typeof one === "string" && one !== "admins");
  if (approvals && isKnown && named.size < approvals) {
    place.error(`only ${named.size} may approve, so ${approvals} never will`, 'lower this, or add to "approvers"');
  }
}

function readEditTarget({ unit, node }: Context, item: Place): EditTarget | undefined {
  const name = item.text?.trim() ?? "";
  const dot = unit.nodes.has(name) ? -1 : name.lastIndexOf(".");
  const [id, field] = dot < 0 ? [name, "result"] : [name.slice(0, dot), name.slice(dot + 1)];
  const step = goBackTo(unit, node, item, id)?.step;
  if (!step) return undefined;
  const known = ["result", ...Object.keys(unit.outputsOf(step) ?? { [field]: {} })];
  if (!known.includes(field)) return item.error(`the step "${id}" has no output "${field}"`, suggest(field, known));
  const { type = "string", enum: options } = schemaOf(unit, { root: "steps", path: [id, field] });
  const editable = (["str", "int", "float", "bool", "list"] as const).find((one) => JSON_TYPES[one] === type);
  if (!editable) return item.error(`a person cannot edit ${name}, which is of type ${type}`);
  return { name, step: id, field, type: editable, options: Array.isArray(options) ? options : undefined };
}
