import type { Readable, Writable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import type { Config } from "../../src/config/config.js";
import { FinalFault } from "../../src/steps/agent/agent-fault.js";
import { sandboxProblem } from "../../src/steps/script/confine.js";
import { CUT_MARK } from "../../src/system/shorten.js";
import { type Launch, startGroup } from "../../src/system/subprocess.js";

const STDERR_KEPT_LENGTH = 1500;
/** Time to clean up after SIGTERM, and for the last output to be read. */
const GRACE_MS = 1000;
/** The statuses with which the shell says that it could not start a program. */
const START_FAULTS = new Map([
  [126, "is not executable"],
  [127, "was not found"],
]);

/** A long-lived child that is spoken to on its standard streams. */
export interface Program {
  stdin: Writable;
  stdout: Readable;
  /** Resolves once it and all that it started have gone. `startFault` is set when it never ran. */
  ended: Promise<{ summary: string; startFault?: Error }>;
  stop(): Promise<void>;
}

export interface ProgramOptions {
  cwd: string;
  env: Record<string, string>;
  /** Where the command is written in the config, for an error to name. */
  setting: string;
  /** Puts it in a sandbox. */
  wrap?(launch: Launch): Launch;
}

export function startProgram([file = "", ...args]: string[], { setting, wrap, ...options }: ProgramOptions): Program {
  const group = startGroup(wrap?.({ file, args }) ?? { file, args }, { ...options, stdin: "pipe" });
  const { child } = group;
  const stdin = (child.stdin as Writable).on("error", () => {});
  const stdout = child.stdout as Readable;
  let stderr = "";
  let timer: NodeJS.Timeout | undefined;
  let hasEnded = false;
  const cutOffSoon = (): void => {
    timer ??= setTimeout(() => {
      group.kill();
      stdout.destroy();
      child.stderr?.destroy();
    }, GRACE_MS);
  };
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    stderr += text;
    if (stderr.length > STDERR_KEPT_LENGTH) stderr = CUT_MARK + stderr.slice(-STDERR_KEPT_LENGTH);
  });
  child.once("exit", () => {
    group.kill();
    cutOffSoon();
  });

  const ended = child.then(({ exitCode, signal, originalMessage }) => {
    hasEnded = true;
    clearTimeout(timer);
    group.release();
    const stopped = signal ? `was killed by ${signal}` : `could not be started: ${originalMessage}`;
    const failure = exitCode === undefined ? stopped : `exited with status ${exitCode}`;
    return {
      summary: withStderr(`it ${failure}`, stderr),
      startFault: startFault(file, setting, { exitCode, stderr }),
    };
  });
  return {
    stdin,
    stdout,
    ended,
    async stop() {
      if (hasEnded) return;
      stdin.end();
      stdout.resume();
      group.kill("SIGTERM");
      cutOffSoon();
      await ended;
    },
  };
}

/** The error for a program that never ran. One that ran may end with the same status, but does not name itself so. */
export function startFault(
  file: string,
  setting: string,
  { exitCode = 0, stderr }: { exitCode?: number; stderr: string },
): Error | undefined {
  const cause = START_FAULTS.get(exitCode);
  return cause && stderr.startsWith("sh: ") && stderr.includes(`${file}: `)
    ? unstartable(file, cause, setting)
    : undefined;
}

export function unstartable(file: string, cause: string, setting: string): Error {
  return new FinalFault(
    `the program "${file}" ${cause}. Install it, or give its full path in ${setting} in cuegate.yaml.`,
  );
}

export function noteIfUnconfined(name: string, config: Config, note: (text: string) => void): void {
  const problem = sandboxProblem(config);
  if (problem) note(`The agent "${name}" ran with no sandbox to keep it out of Cuegate's home. ${problem}.`);
}

export function withStderr(sentence: string, stderr: string): string {
  const said = stripVTControlCharacters(stderr).trim();
  return said ? `${sentence}:\n${said}` : `${sentence}.`;
}
