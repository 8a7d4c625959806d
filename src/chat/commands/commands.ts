import { nearest } from "../../definition/suggest.js";
import { mayStart } from "../intake/access.js";
import { takeWord } from "../intake/arguments.js";
import type { Context } from "../intake/context.js";
import { oneLine } from "../markdown/span.js";
import { decideCommand, gatesCommand } from "./gates.js";
import { helpCommand, knowledgeCommand, listCommand } from "./look-up.js";
import { cancelCommand, resend, resumeCommand, statusCommand } from "./runs.js";
import { bindCommand, resetCommand, unbindCommand } from "./sessions.js";
import { newCommand, startCommand } from "./start.js";
import { type CommandName, isCommandName, typed } from "./usage.js";

const COMMANDS: Record<CommandName, (context: Context, line: string) => Promise<void>> = {
  list: listCommand,
  run: startCommand,
  status: statusCommand,
  gates: gatesCommand,
  approve: (context, line) => decideCommand(context, "approve", line),
  revise: (context, line) => decideCommand(context, "revise", line),
  reject: (context, line) => decideCommand(context, "reject", line),
  cancel: cancelCommand,
  resume: resumeCommand,
  resend: (context, line) => resend(context, takeWord(line)[0]),
  kb: knowledgeCommand,
  bind: bindCommand,
  unbind: unbindCommand,
  reset: resetCommand,
  new: newCommand,
  help: helpCommand,
};

/** Carries out what follows `/wf`. */
export function runCommand(context: Context, line: string): Promise<void> {
  const [word, rest] = takeWord(line);
  const name = word.toLowerCase() || "help";
  if (isCommandName(name)) return COMMANDS[name](context, rest);
  const shown = oneLine(word, 60);
  const workflows = context.services.catalog
    .list()
    .flatMap((entry) => (mayStart(context, entry.plan) ? entry.name : []));
  const likely = nearest(shown, [...Object.keys(COMMANDS), ...workflows]);
  const meant = likely === undefined || isCommandName(likely) ? likely : `run ${typed(likely)}`;
  return context.answer(context.words.unknownCommand(shown, meant));
}
