import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, isAbsolute, join } from "node:path";
import type { Config } from "../../config/config.js";
import type { Outcome, StepTask } from "../../core/task.js";
import type { ScriptStep } from "../../definition/plan.js";
import type { TaskContext } from "../../engine/executor-port.js";
import { blankedEnd, redact } from "../../system/redact.js";
import { type Ending, runToEnd } from "../../system/run-to-end.js";
import { safeName } from "../../system/safe-name.js";
import { clipStart } from "../../system/shorten.js";
import type { Launch } from "../../system/subprocess.js";
import { isInside } from "../../system/workspace-path.js";
import { workspaceGone, writeInside } from "../../workspace/writing.js";
import { readSecrets } from "../secrets.js";
import { warningMessages } from "../warnings.js";
import { isResultUsed } from "./result-use.js";
import { type Program, sandboxAdvice, sandboxEnvironment, sandboxed } from "./sandbox.js";
import { shellFor } from "./shell.js";
import { type Invocation, invocationOf, OBSERVE_FOLDER, UnfitValue } from "./variables.js";

/** A longer result is also saved in `.results/`. */
const SAVED_RESULT_LENGTH = 5000;
/** A longer command may not fit in one argument. */
const MAX_INLINE_LENGTH = 30_000;
const ERROR_TAIL_LENGTH = 2000;

export async function runScript(task: StepTask<ScriptStep>, context: TaskContext, config: Config): Promise<Outcome> {
  try {
    return await withInvocation(task, async (invocation) => {
      const outcome = await outcomeOf(task, await execute(task, invocation, context, config), config);
      return { ...outcome, notes: [...invocation.notes, ...(outcome.notes ?? [])] };
    });
  } catch (error) {
    if (error instanceof UnfitValue) return { ok: false, error: error.message, final: true };
    throw error;
  }
}

/** The files that an invocation's variables name last as long as `use` does. */
export async function withInvocation<T>(
  task: StepTask<ScriptStep>,
  use: (invocation: Invocation) => Promise<T>,
): Promise<T> {
  const { run, key } = task;
  const observed = join(run.workspace, OBSERVE_FOLDER);
  if (!existsSync(observed)) {
    if (!existsSync(run.workspace)) throw workspaceGone(run);
    mkdirSync(observed, { recursive: true });
  }
  const files: string[] = [];
  // Each reader has a copy of its own, which no other step can change under it.
  const fileOf = (step: string, text: string): string => {
    files.push(writeInside(run, resultPath(`${key}.from.${step}`), text, { isDurable: false }));
    return files.at(-1) ?? "";
  };
  try {
    return await use(invocationOf(task, fileOf));
  } finally {
    for (const file of files) rmSync(file, { force: true });
  }
}

const resultPath = (name: string): string => `.results/${safeName(name)}.txt`;
export const isSandboxedBy = (config: Config, step: ScriptStep): boolean => step.sandbox && config.sandbox !== "none";

export function execute(
  task: StepTask<ScriptStep>,
  { command, variables, stdin }: Invocation,
  context: TaskContext,
  config: Config,
): Promise<Ending> {
  const { run, step } = task;
  const isSandboxed = isSandboxedBy(config, step);
  const inherited = isSandboxed ? sandboxEnvironment(config.childEnv, run.workspace) : config.childEnv;
  const env = { ...inherited, ...variables, ...readSecrets(step.secrets ?? [], config), CUEGATE_RUN: run.id };
  const shell = shellFor(step, env);
  const isOwnProgram = step.scriptFile !== undefined || command.startsWith("#!") || shell.file === "cmd.exe";
  // On the first line, to keep line numbers true.
  const body = isOwnProgram ? command : `set -e; ${command}`;
  return withScriptFile(step, body, (file) => {
    const program = file ? interpreterFor(body, file, shell) : { ...shell, args: [...shell.args, "-c", body] };
    const cell = (): Program =>
      sandboxed(program, { workspace: run.workspace, home: config.home, visible: visibleTo(task, file) });
    const launch: Launch = isSandboxed ? cell() : file || step.shell ? program : { script: body };
    const onOutput = (stream: "stdout" | "stderr", text: string): void =>
      context.emit({ type: "output", stream, text });
    return runToEnd(launch, { cwd: run.workspace, env, input: stdin, signal: context.signal, onOutput });
  });
}

async function outcomeOf(task: StepTask<ScriptStep>, ending: Ending, config: Config): Promise<Outcome> {
  const { run, plan, step, key } = task;
  const stdout = ending.stdout.trim();
  // Blanked before it is cut, as a piece of a secret would not be recognised later.
  const stderr = redact(ending.stderr, config.secrets) || undefined;
  if (ending.failure) {
    const isSandboxed = isSandboxedBy(config, step);
    const advice = isSandboxed ? sandboxAdvice(ending.stderr) : undefined;
    if (advice) return { ok: false, error: advice, final: true };
    // A test runner says what failed on stdout.
    const said = [blankedEnd(stdout, config.secrets, ERROR_TAIL_LENGTH / 4), stderr];
    if (isSandboxed && ending.exitCode === 127)
      said.push("(A sandbox has only the system's programs, and none from a home folder.)");
    const tail = clipStart(said.filter(Boolean).join("\n"), ERROR_TAIL_LENGTH);
    return { ok: false, error: `the script ${ending.failure}${tail && `: ${tail}`}`, stderr };
  }
  if (ending.isGarbled && (step.schema || isResultUsed(step, plan, plan.name !== run.workflow))) {
    const fix = "Convert it, as with `| iconv -f GBK -t UTF-8`, or write it to a file";
    return { ok: false, error: `the script's output is not UTF-8 text, so it cannot be passed on. ${fix}`, stderr };
  }
  const reading = step.schema && (await import("../typed-outputs.js")).readOutputs(stdout, step.schema);
  if (reading && !reading.ok) {
    return { ok: false, error: `the script's output does not fit its outputs: ${reading.error}`, stderr };
  }
  if (stdout.length > SAVED_RESULT_LENGTH) writeInside(run, resultPath(key), stdout);
  const notes = ending.isGarbled ? [`The output of ${key} is not all UTF-8, so some of it is shown as \ufffd.`] : [];
  const isShown = step.observe !== undefined || plan.steps.at(-1) === step;
  const messages = warningMessages(task, isShown ? notes : []);
  return { ok: true, result: stdout, exact: true, outputs: reading?.outputs, stderr, notes, messages };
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

function interpreterFor(body: string, file: string, shell: Program): Program {
  const [, interpreter, rest = ""] = /^#![ \t]*(\S+)[ \t]*(.*)/.exec(body) ?? [];
  if (interpreter === undefined) return { ...shell, args: [...shell.args, file] };
  // `env -S` splits its own argument, quotes and all.
  const options = rest.startsWith("-S") ? [rest] : (rest.match(/\S+/g) ?? []);
  return { file: interpreter, args: [...options, file] };
}

/** A sandbox shows the script itself, and the file that a map over a `path` input is at. */
function visibleTo({ run, values }: StepTask<ScriptStep>, script: string | undefined): string[] {
  const item = values.item?.file?.path ?? "";
  const isOpened = isAbsolute(item) && run.readable.some((root) => isInside(root, item));
  return [...(script ? [script] : []), ...(isOpened ? [item] : [])];
}
