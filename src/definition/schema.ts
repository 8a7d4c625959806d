import * as z from "zod/mini";
import { ADDRESS } from "./built-ins.js";
import { EVENT_PATTERN, NOT_AN_EVENT } from "./conditions.js";
import { later } from "./document/read.js";

/** An optional field, with the words that editors show for it. */
const may = <S extends z.core.SomeType>(schema: S, description: string): z.ZodMiniOptional<S> => {
  const field = z.optional(schema);
  z.globalRegistry.add(field, { description });
  return field;
};

const text = z.string();
const filled = z.string().check(z.regex(/\S/, { error: "this must not be empty" }));
const flag = z.boolean();
const names = z.array(filled);
const count = z.int().check(z.gte(0));
const positive = z.int().check(z.gte(1));
const scalar = z.union([z.string(), z.number(), z.boolean()]);
const data = z.record(z.string(), z.unknown());
const duration = z.union([z.number(), z.string()]);
const identifier = z
  .string()
  .check(z.regex(/^[^/[\]\p{Cc}]{1,100}$/u, { error: "an id has 1 to 100 characters, and no /, [ or ]" }));

export const addresses = z.array(
  z.string().check(z.regex(ADDRESS, { error: "this must name its platform, as PLATFORM:ID" })),
);
/** A negative number is a group, and an `@name` can change hands. */
const PERSON = /^[a-z][a-z0-9-]*:(?!-\d|@[\w.]+$)\S+$/;
const NOT_A_PERSON = "this must be a person's platform and numeric id, as PLATFORM:ID, and not a name or a chat";
const people = z.array(z.string().check(z.regex(PERSON, { error: NOT_A_PERSON })));
const approvers = z.array(z.string().check(z.regex(new RegExp(`^admins$|${PERSON.source}`), { error: NOT_A_PERSON })));

export const inputSchema = z.object({
  name: z
    .string()
    .check(z.regex(/^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_-]*$/u, { error: "an input's name is letters, digits, _ and -" })),
  type: may(z.enum(["str", "int", "float", "bool", "list", "file", "path"]), "str by default"),
  required: z.optional(flag),
  default: later(z.optional(z.unknown())),
  description: z.optional(text),
  enum: later(may(z.array(scalar), "The values that it may have")),
});

export const OUTPUT_TYPES = ["str", "int", "float", "bool", "list", "obj"] as const;
export const outputType = z.enum(OUTPUT_TYPES);
export const outputSchema = z.object({
  type: z.optional(outputType),
  enum: later(z.optional(z.array(scalar))),
  description: z.optional(text),
});

export const roleSchema = z.object({
  name: z.optional(filled),
  description: z.optional(text),
  identity: may(text, "Who the agent is"),
  prepare: may(text, "What it reads and loads first"),
  execute: may(text, "How it does the work"),
  report: may(text, "What it hands back"),
  systemPrompt: may(text, "Used when there is no identity"),
  outputSchema: later(may(data, "JSON Schema of its report")),
  tools: z.optional(z.array(text)),
  disallowedTools: may(z.array(text), "Tools that it never gets, whatever else is listed"),
  skills: z.optional(z.array(text)),
  mcpServers: z.optional(z.array(text)),
  agent: may(filled, "An agent from cuegate.yaml"),
  model: z.optional(filled),
  maxConcurrent: may(positive, "Steps with this role at once, over all runs"),
});

export const observeSchema = z.object({
  label: z.optional(text),
  from: z.optional(z.union([z.literal("result"), z.object({ file: filled })])),
  as: z.optional(z.enum(["inline", "artifact"])),
});

const stepList: z.ZodMiniType = z.array(z.lazy(() => anyStep));
const outputs = later(may(z.record(z.string(), z.union([outputType, outputSchema])), "Typed fields for later steps"));
const callArguments = later(may(data, "Its arguments, which may hold references"));

const common = {
  id: identifier,
  description: z.optional(text),
  dependsOn: may(names, "Steps to wait for, beside those that it refers to"),
  independent: may(flag, "Waits for no gate above it; a gate so marked waits for no step above it"),
  timeout: may(duration, "Seconds, or a time such as 90s or 2h"),
  observe: may(observeSchema, "Posts its result or a file when it is done"),
  phase: may(filled, "Its group on the progress card"),
};
const executed = {
  ...common,
  check: later(may(data, "file_nonempty, choice_in or collection_has, with its arguments")),
  retries: may(count, "More attempts after a failure"),
  idempotent: may(flag, "Safe to run again after a crash"),
};

export const stepSchemas = {
  agent: z.object({
    kind: z.literal("agent"),
    ...executed,
    prompt: may(text, "The task"),
    persona: may(filled, "A persona, or an entry under roles"),
    role: may(filled, "The same as persona"),
    guidance: may(text, "Rules for this step"),
    agent: may(filled, "An agent from cuegate.yaml"),
    model: z.optional(filled),
    tools: z.optional(z.array(text)),
    outputs,
    out: may(filled, "A file in the workspace for its answer"),
  }),
  script: z.object({
    kind: z.literal("script"),
    ...executed,
    run: may(filled, "A shell command. Values reach it as WF_ variables"),
    scriptFile: may(filled, "Relative to this file"),
    outputs,
    sandbox: may(flag, "No network, and only the workspace writable"),
  }),
  capability: z.object({ kind: z.literal("capability"), ...executed, call: filled, with: callArguments }),
  map: z.object({
    kind: z.literal("map"),
    ...common,
    over: later(z.union([text, z.array(z.unknown()), z.object({ range: duration })])),
    as: may(
      z.string().check(z.regex(/^[\p{L}_][\p{L}\p{N}_-]*$/u, { error: "this must be one word" })),
      "The item's name in references",
    ),
    do: later(stepList),
    collect: may(filled, "The step whose value stands for the item"),
    concurrency: may(positive, "Items at once"),
    onError: z.optional(z.enum(["collect", "fail"])),
  }),
  switch: z.object({
    kind: z.literal("switch"),
    ...common,
    on: filled,
    cases: later(z.record(z.string(), stepList)),
    default: later(z.optional(stepList)),
  }),
  gate: z.object({
    kind: z.literal("gate"),
    ...common,
    title: z.optional(text),
    summary: z.optional(text),
    summaryFrom: may(filled, "A glob of files to show, or a reference"),
    allow: z.optional(z.array(z.enum(["approve", "revise", "reject"]))),
    reviseTo: may(filled, "The step that Revise goes back to"),
    maxRevisions: z.optional(count),
    approvers: may(approvers.check(z.minLength(1)), "Who may decide"),
    notInitiator: may(flag, "Whoever started the run may not decide"),
    to: may(addresses.check(z.minLength(1)), "Where the card goes"),
  }),
  repeat: z.object({
    kind: z.literal("repeat"),
    ...common,
    from: filled,
    until: filled,
    equals: later(z.optional(scalar)),
    feedback: z.optional(text),
    max: may(positive, "Rounds before it fails"),
  }),
  workflow: z.object({ kind: z.literal("workflow"), ...common, call: filled, with: callArguments }),
};

const anyStep = z.union(Object.values(stepSchemas));
export const stepKind = z.enum(Object.keys(stepSchemas) as (keyof typeof stepSchemas)[]);

const trigger = {
  inputs: later(may(data, "May refer to {{trigger.*}}")),
  when: later(may(data, "Conditions on the event or its payload")),
};

export const triggerSchemas = {
  cron: z.object({
    cron: filled,
    timezone: z.optional(filled),
    missed: z.optional(z.enum(["run", "skip"])),
    ...trigger,
  }),
  message: z.object({ message: names.check(z.minLength(1)), ...trigger }),
  event: z.object({
    event: z.string().check(z.regex(EVENT_PATTERN, { error: NOT_AN_EVENT })),
    reply: may(flag, "Answers where the event happened"),
    ...trigger,
  }),
  webhook: z.object({ webhook: z.object({ secret: filled }), ...trigger }),
};

export const workflowSchema = z.object({
  name: may(
    z.string().check(z.regex(/^\s*[^\p{Cc}]{1,200}\s*$/u, { error: "a name is one line of at most 200 characters" })),
    "The file's name by default",
  ),
  description: z.optional(text),
  version: z.optional(text),
  enabled: z.optional(flag),
  mode: may(z.enum(["steps", "session"]), "A session is one lasting conversation, with no steps"),
  inputs: later(z.optional(z.array(inputSchema))),
  config: later(may(data, "Constants, for {{config.NAME}}")),
  guidance: may(text, "Rules for every agent step"),
  roles: later(z.optional(z.record(z.string(), roleSchema))),
  agent: may(filled, "The agent for steps that name none"),
  phases: z.optional(
    z.array(z.union([filled, z.object({ id: z.optional(filled), name: z.optional(filled), title: z.optional(text) })])),
  ),
  workspace: may(text, "A folder that lasts across runs"),
  concurrency: may(z.enum(["reject", "queue", "parallel"]), "What a second run does while one is live"),
  sequential: may(flag, "Each step waits for the one above it"),
  allow: may(people, "Who may start it from chat"),
  maxParallel: may(positive, "Steps at once in a run"),
  triggers: later(z.optional(z.array(z.union(Object.values(triggerSchemas))))),
  notify: may(addresses, "Where a run that no person asked for reports"),
  quiet: may(flag, "Posts nothing for a run that succeeds with an empty result"),
  budget: z.optional(z.object({ tokens: z.optional(positive), usd: z.optional(z.number().check(z.gt(0))) })),
  steps: later(z.optional(stepList)),
  onFailure: later(may(stepList, "Run in order when the run ends with a failed step")),
  prompt: may(text, "A session's task when its trigger brings no text"),
  persona: may(filled, "A session's persona"),
  model: may(filled, "A session's model"),
  tools: may(z.array(text), "A session's tools"),
  timeout: may(duration, "For one turn of a session"),
});
