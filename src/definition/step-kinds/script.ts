import * as z from "zod/mini";
import { readEnv, readSecretNames } from "../compile/environment.js";
import { declaredFields, readOutputs } from "../compile/outputs.js";
import { readCommand } from "../compile/script-variables.js";
import { templateAt } from "../compile/unit.js";
import { later } from "../document/read.js";
import { filled, flag, may, scalar, text } from "../field-types.js";
import type { ScriptStep } from "../plan.js";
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
  kind: z.literal("script"),
  ...executedFields,
  run: may(filled, "A shell command. Values reach it as WF_ variables"),
  scriptFile: may(filled, "Relative to this file"),
  shell: may(z.enum(["sh", "bash"]), "With bash, a failure anywhere in a pipeline counts"),
  stdin: may(text, "Its standard input, which may hold references"),
  env: later(may(z.record(z.string(), scalar), "More variables, which may hold references")),
  secrets: secretsField,
  outputs: outputsField,
  sandbox: may(flag, "No network, and only the workspace writable"),
});

export const scriptKind: StepKind<ScriptStep, typeof schema> = {
  schema,
  compile,
  outputs: declaredFields,
  graph: ({ check }) => ({ shape: "box", remarks: remarksOn(check) }),
};

function compile(context: StepContext<typeof schema>): ScriptStep {
  const { unit, node, fields } = context;
  const { place } = node;
  const code = readCode(context);
  const secrets = readSecretNames(place.get("secrets"));
  if (fields.shell && String(code.run[0]).startsWith("#!"))
    place
      .get("shell")
      .key.error('the script names its own program after #!, so "shell" has no effect', "keep one of them");
  for (const { key, name } of place.get("env").entries())
    if (secrets?.includes(name)) key.error(`${name} is under "secrets" too`, "keep one of them");
  return {
    ...compileExecuted(context),
    kind: "script",
    ...code,
    shell: fields.shell,
    stdin: fields.stdin === undefined ? undefined : templateAt(unit, place.get("stdin"), node),
    env: readEnv(unit, node),
    secrets,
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
  const found = fields.scriptFile ? readNamedFile(unit, file) : undefined;
  if (!found) return { run: [] };
  unit.scripts.push({ node, place: file, code: found.text, isFile: true });
  return { run: [found.text], scriptFile: found.path };
}
