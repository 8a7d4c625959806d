import * as z from "zod/mini";
import { pathAt, readDuration } from "../compile/fields.js";
import { templateAt } from "../compile/unit.js";
import { limiting } from "../document/coerce.js";
import type { Place } from "../document/place.js";
import { read } from "../document/read.js";
import { addresses, duration, filled, may, names, peopleOrAdmins, text } from "../field-types.js";
import type { Address, PeopleStep } from "../plan.js";
import { loneReference } from "../references.js";
import { dig } from "../render.js";
import { commonFields } from "./common-fields.js";
import type { StepContext } from "./step-kind-port.js";

const DEFAULT_TIMEOUT_MS = 7 * 86_400_000;
const MIN_REMINDER_MS = 1000;
const some = names.check(z.minLength(1));

/** The fields of a step that waits for people: a gate or an ask. */
export const peopleFields = {
  ...commonFields,
  summary: z.optional(text),
  summaryFrom: may(filled, "A glob of files to show, or a reference"),
  approvers: limiting(may(some, "Who may decide: people, admins, or references")),
  to: limiting(may(some, "Where the card goes: conversations, or references")),
  remind: may(duration, "Reminds them at this interval"),
  escalate: may(z.object({ after: duration, to: some }), "More people who get the card and may decide"),
};

type Context = StepContext<z.ZodMiniObject<typeof peopleFields>>;

export function compilePeople(context: Context): Omit<PeopleStep, "kind"> {
  const { unit, node, fields, base } = context;
  const { place } = node;
  const timeoutMs = base.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  const beforeTimeout = (at: Place): number | undefined => {
    const length = readDuration(at);
    if (length !== undefined && length >= timeoutMs) at.error("the step times out before this", 'raise its "timeout"');
    return length;
  };
  const remindMs = beforeTimeout(place.get("remind"));
  if (remindMs !== undefined && remindMs < MIN_REMINDER_MS) place.get("remind").error("this must be a second or more");
  const escalate = fields.escalate && {
    afterMs: beforeTimeout(place.get("escalate", "after")) ?? 0,
    to: readAddresses(context, place.get("escalate", "to"), peopleOrAdmins),
  };
  return {
    ...base,
    timeoutMs,
    title: base.title ?? [node.id],
    summary: fields.summary ? templateAt(unit, place.get("summary"), node) : undefined,
    summaryFrom: fields.summaryFrom ? readSummaryFrom(context) : undefined,
    approvers: fields.approvers && readAddresses(context, place.get("approvers"), peopleOrAdmins),
    to: fields.to && readAddresses(context, place.get("to"), addresses),
    remindMs,
    escalate,
  };
}

/** What a reference brings is checked when the step is reached. */
function readAddresses({ unit, node }: Context, list: Place, schema: typeof addresses): Address[] {
  return list.items().flatMap((item): Address[] => {
    const template = templateAt(unit, item, node);
    const constant = loneReference(template);
    // The file vouches for its own constants, as for an address that is written out.
    const value = constant?.root === "config" ? dig(unit.config, constant.path) : undefined;
    if (value !== undefined) {
      const { data, error } = schema.safeParse([value].flat());
      if (error) item.error(error.issues[0]?.message ?? "this is no address");
      return data ?? [];
    }
    if (template.some((part) => typeof part !== "string")) return [template];
    const address = read(item, schema.def.element);
    return address === undefined ? [] : [address];
  });
}

function readSummaryFrom({ unit, node }: Context): PeopleStep["summaryFrom"] {
  const glob = pathAt(unit, node.place.get("summaryFrom"), node);
  const value = loneReference(glob);
  // An input that is a file stands for that file, where any other reference stands for its text.
  const isFile =
    value?.root === "input" &&
    unit.inputs.some(({ name, type }) => name === value.path[0] && (type === "file" || type === "path"));
  return value && !isFile ? { value } : { glob };
}
