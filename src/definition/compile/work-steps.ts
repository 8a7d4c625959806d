import { dirname, resolve } from "node:path";
import { BUILT_IN_CAPABILITIES, signatureOf } from "../built-ins.js";
import type { AgentStep, CapabilityStep, ExecutedStep, ScriptStep } from "../plan.js";
import { readArguments } from "../references.js";
import { fold, nearest } from "../suggest.js";
import { pathAt, readCall, readCheck, splitNames } from "./fields.js";
import { readOutputs } from "./outputs.js";
import { useRole } from "./roles.js";
import { readCommand } from "./script-variables.js";
import { type Reading, templateAt } from "./unit.js";

const DEFAULT_TIMEOUT_MS = 600_000;

type Executed = Pick<ExecutedStep, "id" | "needs" | "timeoutMs" | "retries" | "idempotent" | "check">;

function executed(
  { unit, node, fields, base }: Reading<"agent"> | Reading<"script"> | Reading<"capability">,
  isSafe = false,
): Executed {
  const { retries = 0, idempotent = isSafe } = fields;
  return {
    ...base,
    timeoutMs: base.timeoutMs ?? DEFAULT_TIMEOUT_MS,
    retries,
    idempotent,
    check: readCheck(unit, node),
  };
}

export function readAgent(reading: Reading<"agent">): AgentStep {
  const { unit, node, fields } = reading;
  const { place } = node;
  const { persona, role = persona, agent, model } = fields;
  if (persona && role !== persona)
    place.get("role").key.error('"role" and "persona" mean the same', "keep one of them");
  const found = role ? useRole(unit, place.get(persona ? "persona" : "role")) : undefined;
  const isBlank = !place.get("prompt").exists || fields.prompt?.trim() === "";
  if (isBlank && !role) place.get("prompt").error("an agent step needs a prompt");
  return {
    ...executed(reading),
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

export function readScript(reading: Reading<"script">): ScriptStep {
  const { unit, node, fields } = reading;
  const { place } = node;
  const step: ScriptStep = {
    ...executed(reading),
    kind: "script",
    run: [],
    schema: readOutputs(place.get("outputs")),
    sandbox: fields.sandbox ?? false,
  };
  if (place.get("run").exists) {
    if (fields.scriptFile)
      place.get("scriptFile").key.warn('"scriptFile" is not used, because the step also has "run"');
    return { ...step, run: readCommand(unit, node) };
  }
  if (!place.get("scriptFile").exists) place.error('a script step needs "run" or "scriptFile"');
  if (!fields.scriptFile) return step;
  const scriptFile = resolve(dirname(place.source.file), fields.scriptFile);
  const found = unit.library.script(scriptFile);
  if ("value" in found) return { ...step, run: [found.value], scriptFile };
  place.get("scriptFile").error(found.problem, found.hint);
  return step;
}

export function readCapability(reading: Reading<"capability">): CapabilityStep | undefined {
  const { unit, node, fields } = reading;
  if (!fields.call) return undefined;
  const typed = fields.call.trim();
  const builtIns = Object.keys(BUILT_IN_CAPABILITIES);
  const call = builtIns.find((name) => fold(name) === fold(typed)) ?? typed;
  const signature = signatureOf(call);
  const given = node.place.get("with");
  // Any other name may be one that the program around us registers, which is checked when a run starts.
  const near = signature ? undefined : nearest(call, builtIns);
  if (near) node.place.get("call").warn(`no built-in capability is called "${call}"`, `did you mean "${near}"?`);
  if (call === "send_message" && !given.get("text").exists && !given.get("files").exists)
    given.error('send_message needs "text" or "files"');
  const args = signature
    ? readCall(unit, node, given, call, signature)
    : readArguments(given, (text) => templateAt(unit, text, node));
  return { ...executed(reading, signature !== undefined), kind: "capability", call, with: args };
}
