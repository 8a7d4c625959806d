import * as z from "zod/mini";
import { pathAt, splitNames } from "../compile/fields.js";
import { declaredFields, readOutputs } from "../compile/outputs.js";
import { useRole } from "../compile/roles.js";
import { templateAt } from "../compile/unit.js";
import { filled, may, text } from "../field-types.js";
import type { AgentStep } from "../plan.js";
import { compileExecuted, executedFields, outputsField } from "./common-fields.js";
import type { StepContext, StepKind } from "./step-kind-port.js";

const schema = z.object({
  kind: z.literal("agent"),
  ...executedFields,
  prompt: may(text, "The task"),
  persona: may(filled, "A persona, or an entry under roles"),
  role: may(filled, "The same as persona"),
  guidance: may(text, "Rules for this step"),
  agent: may(filled, "An agent from cuegate.yaml"),
  model: z.optional(filled),
  tools: z.optional(z.array(text)),
  outputs: outputsField,
  out: may(filled, "A file in the workspace for its answer"),
});

export const agentKind: StepKind<AgentStep, typeof schema> = {
  schema,
  compile,
  outputs: declaredFields,
  out: (step) => step.out,
  graph: (step) => ({ shape: "rounded", detail: step.role ?? step.agent }),
};

function compile(context: StepContext<typeof schema>): AgentStep {
  const { unit, node, fields } = context;
  const { place } = node;
  const { persona, role = persona, agent, model } = fields;
  if (persona && role !== persona)
    place.get("role").key.error('"role" and "persona" mean the same', "keep one of them");
  const found = role ? useRole(unit, place.get(persona ? "persona" : "role")) : undefined;
  const isBlank = !place.get("prompt").exists || fields.prompt?.trim() === "";
  if (isBlank && !role) place.get("prompt").error("an agent step needs a prompt");
  return {
    ...compileExecuted(context),
    kind: "agent",
    prompt: templateAt(unit, place.get("prompt"), node),
    guidance: fields.guidance ? templateAt(unit, place.get("guidance"), node) : undefined,
    role: role?.trim(),
    agent,
    model,
    tools: splitNames(fields.tools),
    // A role that did not load may have had any outputs.
    schema: readOutputs(place.get("outputs")) ?? (role && !found ? {} : found?.schema),
    out: fields.out ? pathAt(unit, place.get("out"), node) : undefined,
  };
}
