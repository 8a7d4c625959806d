import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, isAbsolute, join } from "node:path";
import type { Config } from "../../config/config.js";
import type { Outcome, StepTask, Success } from "../../core/task.js";
import type { ScriptStep } from "../../definition/plan.js";
import { asText } from "../../definition/render.js";
import type { TaskContext } from "../../engine/executor-port.js";
import { redact } from "../../system/redact.js";
import { type Ending, runToEnd } from "../../system/run-to-end.js";
import { type Launch, shellOf } from "../../system/subprocess.js";
import { isInside } from "../../system/workspace-path.js";
import { workspaceGone } from "../workspace.js";
import { type Program, sandboxAdvice, sandboxEnvironment, sandboxed } from "./sandbox.js";
import { spill, spillPath } from "./spill.js";
import { invocationOf, OBSERVE_FOLDER } from "./variables.js";

const MAX_RESULT_LENGTH = 5000;
/** A longer command may not fit in one argument. */
const MAX_INLINE_LENGTH = 30_000;
const ERROR_TAIL_LENGTH = 2000;

export async function runScript(task: StepTask<ScriptStep>, context: TaskContext, config: Config): Promise<Outcome> {
  const { run, step, key } = task;
  if (!existsSync(run.workspace)) throw workspaceGone(run);
  mkdirSync(join(run.workspace, OBSERVE_FOLDER), { recursive: true });
  const { command, variables, notes } = invocationOf(task, (name, text) => spill(run, name, text));
  const isSandboxed = step.sandbox && config.sandbox !== "none";
  const inherited = isSandboxed ? sandboxEnvironment(config.childEnv, run.workspace) : config.childEnv;
  const env = { ...inherited, ...variables, CUEGATE_RUN: run.id };

  const ending = await withScriptFile(step, command, (file) => {
    const program = file ? interpreterFor(command, file, env) : { file: shellOf(env), args: ["-c", command] };
    const cell = (): Program =>
      sandboxed(program, { workspace: run.workspace, home: config.home, visible: visibleTo(task, file) });
    const launch: Launch = isSandboxed ? cell() : file ? program : { script: command };
    return runToEnd(launch, { cwd: run.workspace, env, signal: context.signal });
  });

  const stdout = redact(ending.stdout, config.secrets).trim();
  if (ending.failure) {
    const advice = isSandboxed ? sandboxAdvice(ending.stderr) : undefined;
    if (advice) return { ok: false, error: advice, final: true };
    // A test runner says what failed on stdout.
    const said = [stdout.slice(-ERROR_TAIL_LENGTH / 4), redact(ending.stderr, config.secrets)];
    if (isSandboxed && ending.exitCode === 127)
      said.push("(A sandbox has only the system's programs, and none from a home folder.)");
    const tail = said.filter(Boolean).join("\n").slice(-ERROR_TAIL_LENGTH);
    return { ok: false, error: `the script ${ending.failure}${tail && `: ${tail}`}`, notes };
  }
  const success: Success = { ok: true, result: stdout, notes };
  if (step.schema) {
    const reading = (await import("../typed-outputs.js")).readOutputs(stdout, step.schema);
    if (!reading.ok)
      return { ok: false, error: `the script's output does not fit its outputs: ${reading.error}`, notes };
    success.outputs = reading.outputs;
  }
  if (stdout.length <= MAX_RESULT_LENGTH) return success;
  return { ...success, result: spill(run, key, stdout), fullResult: context.keep(spillPath(key), Buffer.from(stdout)) };
}

/** A script file runs in place, where it finds its neighbours, unless it has changed since the run began. */
async function withScriptFile(
  { scriptFile }: ScriptStep,
  body: string,
  use: (file?: string) => Promise<Ending>,
): Promise<Ending> {
  if (!scriptFile && body.length <= MAX_INLINE_LENGTH && !body.startsWith("#!")) return use();
  if (scriptFile && existsSync(scriptFile) && readFileSync(scriptFile, "utf8") === body) return use(scriptFile);
  const folder = mkdtempSync(join(tmpdir(), "cuegate-script-"));
  try {
    const copy = join(folder, basename(scriptFile ?? "script"));
    writeFileSync(copy, body);
    return await use(copy);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function interpreterFor(body: string, file: string, env: Record<string, string>): Program {
  const [, interpreter = shellOf(env), rest = ""] = /^#![ \t]*(\S+)[ \t]*(.*)/.exec(body) ?? [];
  // `env -S` splits its own argument, quotes and all.
  const options = rest.startsWith("-S") ? [rest] : (rest.match(/\S+/g) ?? []);
  return { file: interpreter, args: [...options, file] };
}

/** A sandbox shows the script itself, and the file that a map over a `path` input is at. */
function visibleTo({ run, lookup }: StepTask<ScriptStep>, script: string | undefined): string[] {
  const item = asText(lookup({ root: "item", path: [] }));
  const isGlobbed = isAbsolute(item) && item === lookup({ root: "item", path: ["path"] });
  const isOpened = isGlobbed && run.readable.some((root) => isInside(root, item));
  return [...(script ? [script] : []), ...(isOpened ? [item] : [])];
}
