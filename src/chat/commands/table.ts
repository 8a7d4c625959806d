import { nearest } from "../../definition/suggest.js";
import { takeWord, unquote } from "../intake/arguments.js";
import type { Context } from "../intake/context.js";
import { bold, code, lines, oneLine, paragraphs, type Rich } from "../markdown/span.js";
import { aboutWorkflow } from "../menu.js";
import { remindCommand, scheduleCommand, schedulesCommand, unscheduleCommand } from "../schedules/commands.js";
import { tellCommand } from "./agents.js";
import { type ChatCommand, OPTIONAL_WORKFLOW } from "./command.js";
import { findPlan } from "./find-plan.js";
import { answerCommand, approveCommand, gatesCommand, rejectCommand, reviseCommand } from "./gates.js";
import { knowledgeCommand, listCommand } from "./look-up.js";
import { pairCommand } from "./pair.js";
import { resumeCommand } from "./resume.js";
import { cancelCommand, resendCommand, statusCommand } from "./runs.js";
import { bindCommand, resetCommand, unbindCommand } from "./sessions.js";
import { newCommand, startCommand } from "./start.js";
import { disableCommand, enableCommand } from "./switches.js";
import { syntaxOf, typed, workflowUsage } from "./usage.js";

const helpCommand: ChatCommand = {
  name: "help",
  about: { en: "this list, or a workflow's inputs", zh: "显示本列表，或某个工作流的输入" },
  parameters: [OPTIONAL_WORKFLOW],
  run: help,
};

/** Every `/wf` command, in the order of a menu. */
export const COMMANDS: ChatCommand[] = [
  listCommand,
  startCommand,
  statusCommand,
  gatesCommand,
  approveCommand,
  reviseCommand,
  rejectCommand,
  tellCommand,
  answerCommand,
  cancelCommand,
  resumeCommand,
  resendCommand,
  scheduleCommand,
  remindCommand,
  schedulesCommand,
  unscheduleCommand,
  knowledgeCommand,
  bindCommand,
  unbindCommand,
  resetCommand,
  newCommand,
  enableCommand,
  disableCommand,
  pairCommand,
  helpCommand,
];

/** What the help leads with. */
const MOST_NEEDED = [listCommand, startCommand, gatesCommand, statusCommand, scheduleCommand];

export const commandCalled = (name: string): ChatCommand | undefined => COMMANDS.find((one) => one.name === name);

/** Carries out what follows `/wf`. */
export async function runCommand(context: Context, line: string): Promise<void> {
  const [word, rest] = takeWord(line);
  const command = word === "" ? helpCommand : commandCalled(word.toLowerCase());
  if (command) return command.run(context, rest);
  const shown = context.excerpt(word, 60);
  const names = [...COMMANDS, ...(await context.operations.workflows())].map(({ name }) => name);
  const likely = nearest(shown, names);
  const meant = likely === undefined || commandCalled(likely) ? likely : `run ${typed(likely)}`;
  return context.answer(context.words.unknownCommand(shown, meant));
}

async function help(context: Context, line: string): Promise<void> {
  const { services, words } = context;
  const name = unquote(line);
  const row = (command: ChatCommand): Rich => [syntaxOf(command), `: ${command.about[services.config.language]}`];
  if (name === "") {
    const others = COMMANDS.filter((one) => !one.isUnlisted && one !== helpCommand && !MOST_NEEDED.includes(one));
    return context.answer(
      paragraphs(
        lines(bold(words.helpTitle), ...MOST_NEEDED.map(row)),
        lines(
          [bold(words.moreCommands), " ", others.map((one) => one.name).join(", ")],
          [words.helpForOne, " ", code("/wf help NAME")],
        ),
      ),
    );
  }
  const command = commandCalled(name);
  if (command && !services.catalog.find(name)) return context.answer(row(command));
  const plan = await findPlan(context, name);
  if (!plan) return;
  await context.answer(
    paragraphs(lines(bold(plan.name), oneLine(aboutWorkflow(plan), 500)), workflowUsage(plan, words)),
  );
}
