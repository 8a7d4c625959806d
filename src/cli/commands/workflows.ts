import type { Command } from "commander";
import { MAX_HITS } from "../../knowledge/knowledge-port.js";
import { EXIT, printJson } from "../output.js";
import { type Add, JSON_FLAG, served, wholeNumber } from "./declare.js";

export function addWorkflowCommands(add: Add, program: Command): void {
  program.commandsGroup("Workflows:");
  const workflows = () => import("../workflows.js");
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
    served(async () => (await import("../validate.js")).validate),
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
      printJson((await import("../../definition/json-schema.js")).workflowJsonSchema());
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
  const search = served(async () => (await import("../knowledge.js")).searchKnowledge);
  kb.command("search <words...>")
    .description("Search documents and context cards")
    .addHelpText("after", example)
    .option("--collection <name>", "search only this collection")
    .option("--limit <count>", `how many hits, up to ${MAX_HITS}`, wholeNumber, 10)
    .option(...JSON_FLAG)
    .action(async (words, flags) => void (await search(words, flags)));
}
