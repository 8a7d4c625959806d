import type { Command } from "commander";
import type { GateAction } from "../../core/wait.js";
import { type Add, collect, JSON_FLAG, served, wholeNumber } from "./declare.js";

export function addRunCommands(add: Add, program: Command): void {
  program.commandsGroup("Runs:");
  const run = () => import("../run.js");
  const history = () => import("../history.js");
  add(
    "run <name> [inputs...]",
    "Run a workflow in the foreground",
    "cuegate run report -i topic=bees",
    served(async () => (await run()).runWorkflow),
  )
    .option("-i, --input <name=value>", "an input; give it once for each", collect)
    .option("--workspace <folder>", "work in this folder, not the workflow's own")
    .option("--dry-run", "print the order, prompts and commands, and execute nothing")
    .option(...JSON_FLAG);
  add(
    "runs [name]",
    "List runs, newest first",
    "cuegate runs checkup",
    served(async () => (await history()).listRuns),
  )
    .option("--limit <count>", "how many", wholeNumber, 100)
    .option(...JSON_FLAG);
  add(
    "show <run>",
    "Show a run with its prompts, attempts, usage and delivery",
    "cuegate show checkup-0001",
    served(async () => (await history()).showRun),
  ).option(...JSON_FLAG);
  add(
    "logs <run>",
    "Print what a run's steps did: text, tool calls and output",
    "cuegate logs checkup-0001 -f",
    served(async () => (await import("../run-log.js")).printRunLog),
  )
    .option("-f, --follow", "go on printing until the run ends")
    .option("--json", "print the entries as one JSON array, or with -f one to a line");
  add(
    "test [files...]",
    "Run workflows' test cases, with no model and on a virtual clock",
    "cuegate test expense",
    served(async () => (await import("../test.js")).testWorkflows),
  )
    .option("--from <run>", "print a case that replays this run")
    .option("--watch", "run them again whenever a workflow or a test is saved")
    .option(...JSON_FLAG);
  add(
    "rename <old> <new>",
    "Rename a workflow, with its runs, workspace, sessions and schedules",
    "cuegate rename report weekly-report",
    served(async () => (await import("../rename.js")).renameWorkflow),
  ).option(...JSON_FLAG);
  add(
    "usage",
    "Total the runs, failures, time, tokens and cost of each workflow, person and agent",
    "cuegate usage --since 7d",
    served(async () => (await import("../usage.js")).printUsage),
  )
    .option("--since <when>", "days or weeks up to today, such as 7d or 4w, or a date as YYYY-MM-DD", "30d")
    .option(...JSON_FLAG);
  const decisions: [GateAction, string, string, string][] = [
    ["approve", "[note...]", "Approve a run's open gate, and follow the run", ""],
    ["revise", "<feedback...>", "Send a run back from its gate with feedback", ' "Make it shorter"'],
    ["reject", "[reason...]", "Reject a run at its gate, which ends it", ""],
    ["edit", "[name=value...]", "Correct what a gate shows, without approving it", " --set read.amount=90"],
    ["answer", "[name=value...]", "Answer a run's open ask, and follow the run", " -i category=travel"],
  ];
  for (const [choice, words, summary, example] of decisions) {
    const command = add(
      `${choice} <run> ${words}`,
      summary,
      `cuegate ${choice} checkup-0001${example}`,
      served(async () => (await run()).decideGate(choice)),
    )
      .option("--gate <id>", "which gate, when several are open")
      .option("--round <number>", "decide only if this round is the open one", wholeNumber)
      .option("--override", "decide a gate that names other approvers; this is recorded")
      .option(...JSON_FLAG);
    if (choice === "answer") command.option("-i, --input <name=value>", "an answer; give it once for each", collect);
    if (choice === "approve" || choice === "edit")
      command.option("--set <name=value>", "an edit; give it once for each", collect);
  }
  const agents = () => import("../agents.js");
  add(
    "tell <run> <words...>",
    "Say something to a run's agent while it works, or answer its question",
    'cuegate tell fix-0001 "Leave the tests as they are"',
    served(async () => (await agents()).tellAgent),
  )
    .option("--step <id>", "only the agents of this step")
    .option(...JSON_FLAG);
  add(
    "allow <run>",
    "Allow what a run's agent asks to do; without --request, show it",
    "cuegate allow fix-0001 --request=TOKEN",
    served(async () => (await agents()).answerRequest(true)),
  )
    .option("--request <token>", "which request")
    .option("--for-run", "also allow the run's later requests of the same kind")
    .option(...JSON_FLAG);
  add(
    "deny <run>",
    "Deny what a run's agent asks to do",
    "cuegate deny fix-0001 --request=TOKEN",
    served(async () => (await agents()).answerRequest(false)),
  )
    .option("--request <token>", "which request")
    .option(...JSON_FLAG);
  add(
    "cancel <run>",
    "Stop a run",
    "cuegate cancel checkup-0001",
    served(async () => (await run()).cancelRun),
  ).option(...JSON_FLAG);
  add(
    "resume <run>",
    "Continue a failed or interrupted run, and keep what finished",
    "cuegate resume report-0002 --from draft",
    served(async () => (await run()).resumeRun),
  )
    .option("--from <step>", "run this step and all that follows it again")
    .option("--latest", "go on with the edited file; unchanged steps keep their results")
    .option("--dry-run", "with --latest, only say what would be kept and what would run")
    .option(...JSON_FLAG);
  add(
    "resend <run>",
    "Queue a run's undelivered messages again",
    "cuegate resend report-0002",
    served(async () => (await history()).resendRun),
  ).option(...JSON_FLAG);
}
