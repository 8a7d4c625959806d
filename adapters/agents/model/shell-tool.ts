import type { Briefing } from "../../../src/agent/agent-port.js";
import type { Config } from "../../../src/config/config.js";
import { runConfined } from "../../../src/steps/script/confine.js";
import { BLANK, redact } from "../../../src/system/redact.js";
import { MAX_RESULT_LENGTH, type OwnTool, textTool } from "../own-tools.js";

/** A command that never ends, such as a server, must not use up the whole step. */
const DEFAULT_SECONDS = 120;
const MAX_SECONDS = 24 * 60 * 60;
/** The model was shown a blank for each secret. In a command it would be written over the secret, or sent in its place. */
const HOLDS_BLANK = `${BLANK} stands for a secret that you are not shown, so the command was not run. Change only the text beside it, or use the secret's variable. If you mean the word itself, escape its brackets.`;

export function shellTool(briefing: Briefing, config: Config): OwnTool {
  const { run, workspace, readable, secrets, signal: stop, markActive } = briefing;
  // The commands are given the secrets, and the model's provider is not.
  const blank = (text: string): string => redact(text, config.secrets);
  const fields = {
    command:
      "A shell command. It starts in the workspace, with no input. Start a server and use it in one command, as what is left in the background ends with it",
    "timeout?": `Seconds after which it is stopped; ${DEFAULT_SECONDS} when left out`,
  };
  return textTool("bash", "Runs a shell command and gives its output.", fields, async ({ command, timeout }) => {
    if (config.secrets.length > 0 && command.includes(BLANK)) throw new Error(HOLDS_BLANK);
    const seconds = Number(timeout) > 0 ? Math.min(Number(timeout), MAX_SECONDS) : DEFAULT_SECONDS;
    const late = AbortSignal.timeout(Math.ceil(seconds * 1000));
    const options = {
      env: { ...secrets, CUEGATE_RUN: run },
      signal: AbortSignal.any([stop, late]),
      onOutput: markActive,
    };
    const { stdout, stderr, failure } = await runConfined(
      { script: command },
      { workspace, readable },
      config,
      options,
    );
    const ending = late.aborted ? `was stopped after ${seconds} s` : failure;
    const parts = [
      bothEnds(blank(stdout).trim()),
      stderr && `[stderr]\n${blank(stderr)}`,
      ending && `[The command ${ending}]`,
    ];
    return parts.filter(Boolean).join("\n") || "[no output]";
  });
}

/** A build or a test run gives its verdict last. */
function bothEnds(text: string): string {
  const left = text.length - MAX_RESULT_LENGTH;
  const half = MAX_RESULT_LENGTH / 2;
  return left > 0 ? `${text.slice(0, half)}\n[${left} characters are not shown]\n${text.slice(-half)}` : text;
}
