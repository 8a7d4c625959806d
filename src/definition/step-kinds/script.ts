import { dirname, resolve } from "node:path";
import * as z from "zod/mini";
import { declaredFields, readOutputs } from "../compile/outputs.js";
import { readCommand } from "../compile/script-variables.js";
import { filled, flag, may } from "../field-types.js";
import type { ScriptStep } from "../plan.js";
import { compileExecuted, executedFields, outputsField } from "./common-fields.js";
import type { StepContext, StepKind } from "./step-kind-port.js";

const schema = z.object({
  kind: z.literal("script"),
  ...executedFields,
  run: may(filled, "A shell command. Values reach it as WF_ variables"),
  scriptFile: may(filled, "Relative to this file"),
  outputs: outputsField,
  sandbox: may(flag, "No network, and only the workspace writable"),
});

export const scriptKind: StepKind<ScriptStep, typeof schema> = {
  schema,
  compile,
  outputs: declaredFields,
  graph: () => ({ shape: "box" }),
};

function compile(context: StepContext<typeof schema>): ScriptStep {
  const { node, fields } = context;
  return {
    ...compileExecuted(context),
    kind: "script",
    ...readCode(context),
    schema: readOutputs(node.place.get("outputs")),
    sandbox: fields.sandbox ?? false,
  };
}

function readCode({ unit, node, fields }: StepContext<typeof schema>): Pick<ScriptStep, "run" | "scriptFile"> {
  const [command, file] = [node.place.get("run"), node.place.get("scriptFile")];
  if (command.exists) {
    if (fields.scriptFile) file.key.warn('"scriptFile" is not used, because the step also has "run"');
    unit.scripts.push({ node, place: command, code: command.text ?? "", isFile: false });
    return { run: readCommand(unit, node) };
  }
  if (!file.exists) node.place.error('a script step needs "run" or "scriptFile"');
  if (!fields.scriptFile) return { run: [] };
  const scriptFile = resolve(dirname(file.source.file), fields.scriptFile);
  const found = unit.library.script(scriptFile);
  if ("problem" in found) {
    file.error(found.problem, found.hint);
    return { run: [] };
  }
  unit.scripts.push({ node, place: file, code: found.value, isFile: true });
  return { run: [found.value], scriptFile };
}
