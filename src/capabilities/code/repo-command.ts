import { stripVTControlCharacters } from "node:util";
import { runConfined, sandboxProblem } from "../../steps/script/confine.js";
import { blankedEnd } from "../../system/redact.js";
import type { Call } from "../built-in.js";
import { checkoutOf } from "./checkout-call.js";

/** A test runner ends with what failed. */
const KEPT_LENGTH = 8000;

export interface CommandEnding {
  command: string;
  /** The end of what it printed. */
  output: string;
  /** Why it did not succeed, such as `exited with status 1`. */
  failure?: string;
}

/**
 * Runs the repository's `setup` or `test`, if it has one. Either runs code that an agent may have written, and so is
 * confined as an agent's shell is.
 */
export async function runRepoCommand(call: Call, name: "setup" | "test"): Promise<CommandEnding | undefined> {
  const { run } = checkoutOf(call);
  const { context, services } = call;
  const { setup, test } = run.checkout;
  // For either command, so that a run which could not test its work stops before the work is done.
  const problem = (setup ?? test) !== undefined && sandboxProblem(services.config);
  if (problem)
    throw new Error(`a repository's setup and tests run an agent's code, so they need a sandbox. ${problem}`);
  const command = run.checkout[name];
  if (command === undefined) return undefined;
  const { workspace, readable } = run;
  const ending = await runConfined(
    // One stream keeps the order of the lines.
    { script: `exec 2>&1; set -e; ${command}` },
    // A setup may write `.env` or install git hooks.
    { workspace, readable, asksToWrite: name === "setup" },
    services.config,
    {
      env: { CI: "true", NO_COLOR: "1", CUEGATE_RUN: run.id },
      signal: context.signal,
      onOutput: (stream, text) => context.emit({ type: "output", stream, text }),
    },
  );
  const printed = stripVTControlCharacters(ending.stdout + ending.stderr).trim();
  const output = blankedEnd(printed, services.config.secrets, KEPT_LENGTH);
  return { command, output, failure: ending.failure };
}
