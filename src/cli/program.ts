import { Command, CommanderError } from "commander";
import { tuneForOwnProcess } from "../network/undici.js";
import { messageOf } from "../system/log.js";
import { packageVersion } from "../system/package-root.js";
import { addBotCommands } from "./commands/bot.js";
import type { Add } from "./commands/declare.js";
import { addRunCommands } from "./commands/runs.js";
import { addWorkflowCommands } from "./commands/workflows.js";
import { EXIT, inert, printJson, remark } from "./output.js";

const CLOSING = `
Files and the store are in CUEGATE_HOME, by default ~/.cuegate.
Exit codes: 0 done, 1 ended any other way, 2 refused or invalid, 3 waiting at a gate.
New here? Try: cuegate run checkup`;

/** Runs a command line, and gives its exit code. Each command loads only its own code. */
export async function main(argv: string[], beforeFlagsChange?: () => void): Promise<number> {
  // A reader such as `head` may leave early. That is no reason to abandon a run.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  tuneForOwnProcess(beforeFlagsChange);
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
  addBotCommands(add, program);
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
