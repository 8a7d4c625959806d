import { Command, CommanderError, InvalidArgumentError } from "commander";
import type { OpenServices, Tuning } from "../app/open-services.js";
import type { GateAction } from "../core/wait.js";
import { messageOf } from "../system/log.js";
import { packageVersion } from "../system/package-root.js";
import { EXIT, type Flags, inert, printJson, remark } from "./output.js";
import { type CliServices, withServices } from "./with-services.js";

const CLOSING = `
Files and the store are in CUEGATE_HOME, by default ~/.cuegate.
Exit codes: 0 done, 1 ended any other way, 2 refused or invalid, 3 waiting at a gate.
New here? Try: cuegate run checkup`;

/** Runs a command line, and gives its exit code. Each command loads only its own code. */
export async function main(argv: string[]): Promise<number> {
  // A reader such as `head` may leave early. That is no reason to abandon a run.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  let code: number = EXIT.done;
  const program = new Command("cuegate")
    .description("Durable workflows with agent steps, scripts and approval gates, from chat or the command line")
    .version(packageVersion)
    .addHelpText("after", CLOSING)
    .showHelpAfterError("Add --help for the usage.")
    .exitOverride();
  const add: Add = (usage, summary, example, act) => {
    const command = program.command(usage).description(summary).addHelpText("after", `\nExample:\n  ${example}`);
    return command.action(async (...values: unknown[]) => {
      code = await act(...(values as Parameters<typeof act>));
    });
  };
  addRunCommands(add, program);
  addWorkflowCommands(add, program);
  addOperatorCommands(add, program);
  try {
    await program.parseAsync(argv);
    return code;
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return EXIT.done;
    if (argv.includes("--json")) printJson({ refused: "invalid", message: messageOf(error) });
    if (!(error instanceof CommanderError))
      remark(
        inert(process.env.CUEGATE_LOG === "debug" && error instanceof Error ? `${error.stack}` : messageOf(error)),
      );
    return EXIT.refused;
  }
}

type Add = <Values extends unknown[]>(
  usage: string,
  summary: string,
  example: string,
  act: (...values: Values) => Promise<number>,
) => Command;

const JSON_FLAG = ["--json", "print one JSON value and nothing else"] as const;

/** Gives a command the services, and closes them after it. */
function served<Values extends unknown[]>(
  load: () => Promise<(services: OpenServices & CliServices, ...values: Values) => Promise<number>>,
  tuning?: Tuning,
): (...values: Values) => Promise<number> {
  return async (...values) => {
    const act = await load();
    return withServices((services) => act(services, ...values), tuning);
  };
}

function addRunCommands(add: Add, program: Command): void {
  program.commandsGroup("Runs:");
  const run = () => import("./run.js");
  const history = () => import("./history.js");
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
    served(async () => (await import("./run-log.js")).printRunLog),
  )
    .option("-f, --follow", "go on printing until the run ends")
    .option("--json", "print the entries as one JSON array, or with -f one to a line");
  add(
    "test [files...]",
    "Run workflows' test cases, with no model and on a virtual clock",
    "cuegate test expense",
    served(async () => (await import("./test.js")).testWorkflows),
  )
    .option("--from <run>", "print a case that replays this run")
    .option("--watch", "run them again whenever a workflow or a test is saved")
    .option(...JSON_FLAG);
  add(
    "rename <old> <new>",
    "Rename a workflow, with its runs, workspace, sessions and schedules",
    "cuegate rename report weekly-report",
    served(async () => (await import("./rename.js")).renameWorkflow),
  ).option(...JSON_FLAG);
  add(
    "usage",
    "Total the runs, failures, time, tokens and cost of each workflow, person and agent",
    "cuegate usage --since 7d",
    served(async () => (await import("./usage.js")).printUsage),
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
  const agents = () => import("./agents.js");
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

function addWorkflowCommands(add: Add, program: Command): void {
  program.commandsGroup("Workflows:");
  const workflows = () => import("./workflows.js");
  add(
    "list",
    "List workflows, with their triggers and last runs",
    "cuegate list",
    served(async () => (await workflows()).listWorkflows),
  ).option(...JSON_FLAG);
  add(
    "validate [files...]",
    "Report every problem in the files, or in the whole home",
    "cuegate validate weekly.md",
    served(async () => (await import("./validate.js")).validate),
  ).option(...JSON_FLAG);
  add(
    "graph <name>",
    "Print a workflow as a Mermaid graph",
    "cuegate graph checkup",
    served(async () => (await workflows()).printGraph),
  );
  add(
    "schema",
    "Print the JSON Schema of a workflow, for editors",
    "cuegate schema > workflow.schema.json",
    async () => {
      printJson((await import("../definition/json-schema.js")).workflowJsonSchema());
      return EXIT.done;
    },
  ).option(...JSON_FLAG);
  add(
    "enable <name>",
    "Switch a workflow on",
    "cuegate enable digest",
    served(async () => (await workflows()).switchWorkflow(true)),
  ).option(...JSON_FLAG);
  add(
    "disable <name>",
    "Switch a workflow off",
    "cuegate disable digest",
    served(async () => (await workflows()).switchWorkflow(false)),
  ).option(...JSON_FLAG);
  // The entry point runs it without this parser. It is here for the help.
  add(
    "hook <event>",
    "Emit an event, with JSON on stdin as its payload",
    `echo '{"version": "1.4"}' | cuegate hook deploy.finished`,
    async () => EXIT.refused,
  ).option("--quiet", "for a host's hooks: print nothing, never fail, and do nothing inside a step");
  add(
    "hooks",
    "Show what hooks and schedules did lately, and why not",
    "cuegate hooks --limit 20",
    served(async () => (await workflows()).printHookLog),
  )
    .option("--limit <count>", "how many entries", wholeNumber, 50)
    .option(...JSON_FLAG);
  const example = "\nExample:\n  cuegate kb search quarterly revenue --collection reports";
  const kb = program.command("kb").description("Search the knowledge store").addHelpText("after", example);
  const search = served(async () => (await import("./knowledge.js")).searchKnowledge);
  kb.command("search <words...>")
    .description("Search documents and context cards")
    .addHelpText("after", example)
    .option("--collection <name>", "search only this collection")
    .option("--limit <count>", "how many hits", wholeNumber, 10)
    .option(...JSON_FLAG)
    .action(async (words, flags) => void (await search(words, flags)));
}

function addOperatorCommands(add: Add, program: Command): void {
  program.commandsGroup("The bot:");
  add(
    "start",
    "Run the bot: chat platforms, schedules, hooks and HTTP",
    "cuegate start --chat",
    async (flags: { chat?: boolean }) => (await import("./start.js")).startBot(flags),
  )
    .option("--chat", "open the terminal chat even when stdin is not a terminal")
    .option("--no-chat", "open no terminal chat");
  add("init", "Set up tokens and an agent, step by step", "cuegate init", async () =>
    (await import("./init.js")).init(),
  );
  add(
    "doctor",
    "Check tokens, agents, intents, privacy mode and files",
    "cuegate doctor",
    served(async () => (await import("./doctor.js")).doctor, { refusesEmptyStore: true }),
  ).option(...JSON_FLAG);
  const schedules = () => import("./schedules.js");
  add(
    "schedules",
    "List the schedules and reminders that people made in chat",
    "cuegate schedules",
    served(async () => (await schedules()).listSchedules),
  ).option(...JSON_FLAG);
  add(
    "unschedule <id>",
    "Remove a schedule or a reminder",
    "cuegate unschedule k3x9",
    served(async () => (await schedules()).removeSchedule),
  ).option(...JSON_FLAG);
  const people = () => import("./people.js");
  const remove = served(async () => (await people()).removePerson);
  const list = served(async () => (await people()).listPeople);
  add(
    "people [remove] [id]",
    "List who may use the bot, or withdraw a pairing",
    "cuegate people remove PLATFORM:ID",
    (verb: string | undefined, id: string | undefined, flags: Flags) => {
      if (verb === undefined) return list(flags);
      if (verb === "remove" && id !== undefined) return remove(id, flags);
      throw new Error("Usage: cuegate people, or cuegate people remove ID");
    },
  ).option(...JSON_FLAG);
  add("mcp", "Serve MCP on stdio, for an agent host", "claude mcp add cuegate -- cuegate mcp", () => {
    const agents = {};
    return withServices(
      async (services) => {
        await (await import("../../adapters/mcp/index.js")).serveMcp(services, agents);
        return EXIT.done;
      },
      { prefersBot: true, agents },
    );
  });
  add(
    "worker",
    "Execute runs, when the config names a PostgreSQL database",
    "cuegate worker --slots 4",
    async (flags: { slots?: number }) => (await import("./cluster.js")).work(flags),
  ).option("--slots <count>", "runs at once; by default maxAgents", wholeNumber);
  add(
    "import [file]",
    "Copy the home's SQLite store, or a backup, into the configured PostgreSQL",
    "cuegate import",
    served(async () => (await import("./cluster.js")).importStore),
  );
  add(
    "backup <file>",
    "Write a consistent copy of the store, even while the bot runs",
    "cuegate backup cuegate-monday.db",
    served(async () => (await import("./backup.js")).backUp),
  );
}

function collect(pair: string, pairs: string[] = []): string[] {
  return [...pairs, pair];
}

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("It must be a whole number above 0.");
  return Number(text);
}
