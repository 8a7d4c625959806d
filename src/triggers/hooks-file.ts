import { readFileSync } from "node:fs";
import * as z from "zod/mini";
import type { Catalog, Diagnostic } from "../definition/catalog-port.js";
import { checkPassedInputs } from "../definition/compile/inputs.js";
import { readConditions } from "../definition/conditions.js";
import { hasErrors } from "../definition/diagnostics.js";
import type { Place } from "../definition/document/place.js";
import { later, openDocument, readFields, reportType } from "../definition/document/read.js";
import { checkEventName, eventPattern } from "../definition/events.js";
import { addresses } from "../definition/field-types.js";
import type { Conditions } from "../definition/plan.js";
import { readArguments, triggerTemplate } from "../definition/references.js";
import { fold, nearest } from "../definition/suggest.js";
import { type Action, DEFAULT_PRIORITY, type Hook } from "./hook.js";

export interface HooksFile {
  /** Those that load. Absent when the file cannot be parsed at all. */
  hooks?: Hook[];
  diagnostics: Diagnostic[];
}

const NARROW_SCOPES = ["character", "conversation", "user"] as const;
const text = z.optional(z.string());
const texts = z.optional(z.array(z.string()));
const flag = z.optional(z.boolean());
const anything = (): z.ZodMiniOptional<z.ZodMiniUnknown> => later(z.optional(z.unknown()));

const hookSchema = z.object({
  id: text,
  name: text,
  description: text,
  event: eventPattern(),
  enabled: flag,
  priority: z.optional(z.number()),
  scope: z.optional(z.enum(["global", ...NARROW_SCOPES])),
  character_id: text,
  conversation_id: text,
  user_id: text,
  conditions: anything(),
  condition_logic: z.optional(z.enum(["and", "or"])),
  trigger_mode: z.optional(z.enum(["always", "once_per_conversation"])),
  once_per_conversation: flag,
  permissions: z.optional(z.object({ channels: texts, deny_channels: texts })),
  actions: anything(),
  // Other programs keep these in the same file.
  timeout_ms: anything(),
  max_retries: anything(),
  created_at: anything(),
  updated_at: anything(),
});

const actionSchemas = {
  workflow: z.object({
    type: text,
    workflow: text,
    workflow_id: text,
    inputs: anything(),
    params: anything(),
    reply: flag,
  }),
  message: z.object({ type: text, text, content: text, to: z.optional(addresses), reply: flag }),
  log: z.object({
    type: text,
    message: text,
    level: z.optional(z.enum(["debug", "info", "warn", "warning", "error"])),
  }),
};

export function loadHooks(file: string | undefined, catalog: Catalog): HooksFile {
  if (!file) return { hooks: [], diagnostics: [] };
  const root = openDocument(readFileSync(file), file);
  const { source } = root;
  if (hasErrors(source.diagnostics)) return { diagnostics: source.diagnostics };
  const ids = new Set<string>();
  const hooks = (root.get("hooks").exists ? root.get("hooks") : root).items().flatMap((place) => {
    const before = source.errorCount;
    const hook = readHook(place, catalog);
    // A hook with a mistyped condition must not fire without it.
    if (!hook || source.errorCount > before) return [];
    while (ids.has(hook.id)) hook.id += "+";
    ids.add(hook.id);
    return [hook];
  });
  return { hooks, diagnostics: source.diagnostics };
}

function readHook(place: Place, catalog: Catalog): Hook | undefined {
  const fields = readFields(place, hookSchema);
  const { event = "", name = event, scope = "global", permissions = {} } = fields;
  checkEventName(place.get("event"));
  const conditions = readConditions(place.get("conditions")) ?? {};
  const actions = place
    .get("actions")
    .items()
    .flatMap((action) => readAction(action, catalog) ?? []);
  if (place.isMap && place.get("actions").items().length === 0) place.warn("this hook has no actions");
  const within = scope === "global" ? undefined : fields[`${scope}_id`];
  if (scope !== "global" && !within) place.get("scope").error(`the scope "${scope}" needs a "${scope}_id"`);
  const unused = scope === "global" && NARROW_SCOPES.find((one) => fields[`${one}_id`]);
  if (unused) {
    // Only an author who has written `scope: global` can be taken to mean everyone.
    const severity = place.get("scope").exists ? "warn" : "error";
    place.get(`${unused}_id`)[severity](`"${unused}_id" limits nothing without its scope`, `write scope: ${unused}`);
  }
  const limits: Conditions = {
    ...(within && { [`${scope}_id`]: within }),
    ...(permissions.channels?.length && { channel: platformsIn(permissions.channels) }),
  };
  if (fields.enabled === false) return undefined;
  return {
    name,
    id: fields.id || name,
    event,
    priority: fields.priority ?? DEFAULT_PRIORITY,
    scope: limits,
    deniedChannels: platformsIn(permissions.deny_channels),
    conditions,
    logic: fields.condition_logic ?? "and",
    oncePerConversation: fields.once_per_conversation ?? fields.trigger_mode === "once_per_conversation",
    actions,
  };
}

/** `Telegram, Discord` is two platforms, which addresses spell in lower case. */
const platformsIn = (written: string[] = []): string[] =>
  written.flatMap((names) => names.toLowerCase().split(/[\s,]+/));

function readAction(place: Place, catalog: Catalog): Action | undefined {
  const typed = place.get("type");
  const either = (one: string, other: string): Place => place.get(place.get(other).exists ? other : one);
  const required = (field: Place): Place => {
    if (field.text === undefined) reportType(field, "string");
    return field;
  };
  const type = fold(required(typed).text ?? "");
  if (type === "log") {
    const { level = "info" } = readFields(place, actionSchemas.log);
    return {
      type,
      message: triggerTemplate(required(place.get("message"))),
      level: level === "warning" ? "warn" : level,
    };
  }
  if (type === "message") {
    const { to = [], reply = false } = readFields(place, actionSchemas.message);
    return { type, text: triggerTemplate(required(either("text", "content"))), to, reply };
  }
  if (type === "workflow") {
    const { reply = false } = readFields(place, actionSchemas.workflow);
    const named = required(either("workflow", "workflow_id"));
    const workflow = named.text?.trim() ?? "";
    const inputs = readArguments(either("inputs", "params"), triggerTemplate);
    const entry = workflow ? catalog.find(workflow) : undefined;
    const near = entry ? undefined : catalog.nearest(workflow);
    // The workflow may be saved next, so the hook stays.
    if (workflow && !entry) named.warn(`no workflow is called "${workflow}"`, near && `did you mean "${near}"?`);
    if (entry?.plan) checkPassedInputs(either("inputs", "params"), inputs, entry.plan);
    return { type, workflow, inputs, reply };
  }
  if (typed.text === undefined) return undefined;
  const near = nearest(typed.text, Object.keys(actionSchemas));
  if (near) return typed.error(`no action is called "${typed.text}"`, `did you mean "${near}"?`);
  typed.warn(`the action "${typed.text}" is not supported`, "it is skipped, and the hook's other actions still run");
  return { type: "none", reason: `the action "${typed.text}" is not supported` };
}
