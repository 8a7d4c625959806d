import { nearest } from "../../definition/suggest.js";
import { mayStart } from "../intake/access.js";
import { takeWord } from "../intake/arguments.js";
import type { Visit } from "../intake/visit.js";
import { oneLine } from "../markdown/span.js";
import { decideCommand, gatesCommand } from "./gates.js";
import { helpCommand, knowledgeCommand, listCommand } from "./look-up.js";
import { cancelCommand, resend, resumeCommand, statusCommand } from "./runs.js";
import { bindCommand, resetCommand, unbindCommand } from "./sessions.js";
import { newCommand, runCommand } from "./start.js";
import { type CommandName, isCommandName, typed } from "./usage.js";

const COMMANDS: Record<CommandName, (visit: Visit, line: string) => Promise<void>> = {
  list: listCommand,
  run: runCommand,
  status: statusCommand,
  gates: gatesCommand,
  approve: (visit, line) => decideCommand(visit, "approve", line),
  revise: (visit, line) => decideCommand(visit, "revise", line),
  reject: (visit, line) => decideCommand(visit, "reject", line),
  cancel: cancelCommand,
  resume: resumeCommand,
  resend: (visit, line) => resend(visit, takeWord(line)[0]),
  kb: knowledgeCommand,
  bind: bindCommand,
  unbind: unbindCommand,
  reset: resetCommand,
  new: newCommand,
  help: helpCommand,
};

/** Carries out what follows `/wf`. */
export function obey(visit: Visit, line: string): Promise<void> {
  const [word, rest] = takeWord(line);
  const name = word.toLowerCase() || "help";
  if (isCommandName(name)) return COMMANDS[name](visit, rest);
  const shown = oneLine(word, 60);
  const workflows = visit.services.catalog.list().flatMap((entry) => (mayStart(visit, entry.plan) ? entry.name : []));
  const likely = nearest(shown, [...Object.keys(COMMANDS), ...workflows]);
  const meant = likely === undefined || isCommandName(likely) ? likely : `run ${typed(likely)}`;
  return visit.answer(visit.words.unknownCommand(shown, meant));
}
