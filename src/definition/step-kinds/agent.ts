import * as z from "zod/mini";
import { linkContinuation } from "../compile/continuations.js";
import { readSecretNames } from "../compile/environment.js";
import { pathAt, readDuration, splitNames } from "../compile/fields.js";
import { declaredFields, readOutputs } from "../compile/outputs.js";
import { useRole } from "../compile/roles.js";
import { templateAt } from "../compile/unit.js";
import { limiting } from "../document/coerce.js";
import { includedAt } from "../document/included.js";
import type { Place } from "../document/place.js";
import { duration, filled, may, text } from "../field-types.js";
import type { AgentStep } from "../plan.js";
import {
  compileExecuted,
  executedFields,
  outputsField,
  readNamedFile,
  remarksOn,
  secretsField,
} from "./common-fields.js";
import type { StepContext, StepKind } from "./step-kind-port.js";

const schema = z.object({
  kind: z.literal("agent"),
  ...executedFields,
  prompt: may(text, "The task"),
  promptFile: may(filled, "A file with the task, relative to this one"),
  continue: may(filled, "The agent step whose conversation it goes on in"),
  persona: may(filled, "A persona, or an entry under roles"),
  role: may(filled, "The same as persona"),
  guidance: may(text, "Rules for this step"),
  agent: may(filled, "An agent from cuegate.yaml"),
  model: z.optional(filled),
  tools: limiting(z.optional(z.array(text))),
  secrets: secretsField,
  idleTimeout: may(duration, "Fails an agent that shows no activity for this long"),
  outputs: outputsField,
  out: may(filled, "A file in the workspace for its answer"),
});

export const agentKind: StepKind<AgentStep, typeof schema> = {
  schema,
  compile,
  outputs: declaredFields,
  out: (step) => step.out,
  graph: ({ role, agent, continues, check }) => ({
    shape: "rounded",
    detail: role ?? agent,
    remarks: [
      ...(continues ? [{ kind: "continues" as const, subject: String(continues.from.path[0]) }] : []),
      ...remarksOn(check),
    ],
  }),
};

function compile(context: StepContext<typeof schema>): AgentStep {
  const { unit, node, fields } = context;
  const { place } = node;
  const { persona, role = persona, agent, model } = fields;
  if (persona && role !== persona)
    place.get("role").key.error('"role" and "persona" mean the same', "keep one of them");
  const found = role ? useRole(unit, place.get(persona ? "persona" : "role")) : undefined;
  const prompt = promptOf(context);
  const isBlank = prompt && (!prompt.exists || prompt.text?.trim() === "");
  if (isBlank && !role) prompt.error("an agent step needs a prompt");
  const step: AgentStep = {
    ...compileExecuted(context),
    kind: "agent",
    prompt: prompt ? templateAt(unit, prompt, node) : [],
    guidance: fields.guidance ? templateAt(unit, place.get("guidance"), node) : undefined,
    role: role?.trim(),
    agent,
    model,
    tools: splitNames(fields.tools),
    // A role that did not load may have had any outputs.
    schema: readOutputs(place.get("outputs")) ?? (role && !found ? {} : found?.schema),
    out: fields.out ? pathAt(unit, place.get("out"), node) : undefined,
    secrets: readSecretNames(place.get("secrets")),
    idleTimeoutMs: readDuration(place.get("idleTimeout")),
  };
  if (step.idleTimeoutMs !== undefined && step.idleTimeoutMs >= step.timeoutMs)
    place
      .get("idleTimeout")
      .warn(`the step's timeout of ${step.timeoutMs / 1000} s comes first`, 'raise "timeout" too');
  if (fields.continue) unit.deferredChecks.push(() => linkContinuation(unit, node, step));
  return step;
}

/** Undefined when its file cannot be read. */
function promptOf({ unit, node: { place }, fields }: StepContext<typeof schema>): Place | undefined {
  const [written, file] = [place.get("prompt"), place.get("promptFile")];
  if (!fields.promptFile) return written;
  if (written.exists)
    return file.key.error('a step has "prompt" or "promptFile", and not both', 'put the rest in "guidance"');
  const found = readNamedFile(unit, file);
  return found && includedAt(file, found.text);
}
