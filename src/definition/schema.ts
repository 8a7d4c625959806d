import * as z from "zod/mini";
import { limiting } from "./document/coerce.js";
import { later } from "./document/read.js";
import { eventPattern } from "./events.js";
import {
  addresses,
  data,
  duration,
  filled,
  flag,
  may,
  names,
  people,
  positive,
  scalar,
  spelt,
  stepList,
  text,
} from "./field-types.js";

export const inputSchema = z.object({
  name: spelt(() => /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_-]*$/u, "an input's name is letters, digits, _ and -"),
  type: may(z.enum(["str", "int", "float", "bool", "list", "file", "path", "repo"]), "str by default"),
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
  tools: limiting(z.optional(z.array(text))),
  disallowedTools: may(z.array(text), "Tools that it never gets, whatever else is listed"),
  skills: z.optional(z.array(text)),
  mcpServers: z.optional(z.array(text)),
  agent: may(filled, "An agent from cuegate.yaml"),
  model: z.optional(filled),
  maxConcurrent: may(positive, "Steps with this role at once, over all runs"),
});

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
    event: eventPattern(),
    reply: may(flag, "Answers where the event happened"),
    ...trigger,
  }),
  webhook: z.object({ webhook: z.object({ secret: filled }), ...trigger }),
};

export const workflowSchema = z.object({
  name: may(
    spelt(() => /^\s*[^\p{Cc}]{1,200}\s*$/u, "a name is one line of at most 200 characters"),
    "The file's name by default",
  ),
  title: may(filled, "What people see in place of the name"),
  hidden: may(flag, "Keeps it out of menus"),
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
  checkout: may(filled, "An input of type repo, or a name from `repos`: each run works in a checkout of it"),
  concurrency: may(z.enum(["reject", "queue", "parallel"]), "What a second run does while one is live"),
  sequential: may(flag, "Each step waits for the one above it"),
  allow: limiting(may(people, "Who may start it from chat")),
  maxParallel: may(positive, "Steps at once in a run"),
  triggers: later(z.optional(z.array(z.union(Object.values(triggerSchemas))))),
  notify: may(addresses, "Where a run that no person asked for reports"),
  quiet: may(flag, "Posts nothing for a run that succeeds with an empty result"),
  budget: limiting(
    z.optional(
      z.object({ tokens: limiting(z.optional(positive)), usd: limiting(z.optional(z.number().check(z.gt(0)))) }),
    ),
  ),
  steps: later(z.optional(stepList())),
  result: may(text, "What the run answers, in place of its last step's result"),
  onFailure: later(may(stepList(), "Run in order when the run ends with a failed step")),
  prompt: may(text, "A session's task when its trigger brings no text"),
  persona: may(filled, "A session's persona"),
  model: may(filled, "A session's model"),
  tools: limiting(may(z.array(text), "A session's tools")),
  workflows: may(z.array(filled), "Those that a session may start at once. With this, it may propose any other"),
  respond: may(z.enum(["always", "mentioned"]), "When a session answers in a group"),
  timeout: may(duration, "For one turn of a session"),
});
