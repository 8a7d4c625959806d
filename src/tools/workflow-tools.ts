import { basename, join } from "node:path";
import * as z from "zod/mini";
import { workflowFolder } from "../authoring/draft.js";
import { authoringGuide } from "../authoring/guide.js";
import type { WorkflowEntry } from "../definition/catalog-port.js";
import { formatDiagnostics } from "../definition/diagnostics.js";
import { RefusedError } from "../operations/refused-error.js";
import { descriptionOf } from "../operations/workflows.js";
import { clip } from "../system/shorten.js";
import { optionalText, withDefault } from "./arguments.js";
import { defineTool, type ToolCaller, ToolError } from "./tool.js";

export const MAX_LISTED = 100;
const MAX_PROBLEMS = 50;

export const containingArgument = optionalText("Only workflows with this text in their name, title or description");

/** Whether the `containing` of a list tool finds this workflow. */
export function isFoundBy(
  containing: string,
  workflow: { name: string; title?: string; description?: string },
): boolean {
  const { name, title = "", description = "" } = workflow;
  return `${name}\n${title}\n${description}`.toLowerCase().includes(containing.toLowerCase());
}

export const listTool = defineTool({
  name: "cuegate_list",
  title: "List workflows",
  description:
    "Lists the saved Cuegate workflows with their inputs, the personas that a workflow can use, and the folder where workflow files go.",
  isReadOnly: true,
  input: { containing: containingArgument },
  async act({ services, operations }, { containing = "" }) {
    const workflows = await operations.workflows();
    const described = workflows.map((one) => ({ ...one, description: one.plan && descriptionOf(one.plan) }));
    const found = described.filter(({ name, plan, description }) =>
      isFoundBy(containing, { name, title: plan?.title, description }),
    );
    return {
      folder: workflowFolder(services),
      workflows: found.slice(0, MAX_LISTED).map(({ name, plan, enabled, description }) => ({
        name,
        title: plan?.title,
        state: plan ? (enabled ? "enabled" : "disabled") : "broken",
        description: description && clip(description, 300),
        inputs: plan?.inputs,
        triggers: plan?.triggers.map(({ kind }) => kind),
        takesText: plan?.mode === "session" || undefined,
      })),
      more:
        found.length > MAX_LISTED ? `${found.length - MAX_LISTED} more. Narrow the list with "containing".` : undefined,
      personas: services.catalog
        .personas()
        .flatMap(({ name, role }) => (role ? name : []))
        .slice(0, MAX_LISTED),
    };
  },
});

export const guideTool = defineTool({
  name: "cuegate_guide",
  title: "Read the workflow format",
  description: "Explains how to write a Cuegate workflow file. Read it before you write or change one.",
  isReadOnly: true,
  input: {},
  act: async () => authoringGuide(),
});

export const validateTool = defineTool({
  name: "cuegate_validate",
  title: "Check a workflow",
  description:
    "Checks the text of a Cuegate workflow, or a saved one, and reports each problem with its line and a likely fix. It saves and runs nothing.",
  isReadOnly: true,
  input: {
    source: optionalText("The whole text of a workflow file"),
    format: withDefault(z.enum(["yaml", "md", "json"]), "yaml", "The extension that the source would be saved with"),
    workflow: optionalText("The name of a saved workflow, in place of source"),
  },
  async act(caller, args) {
    const entries = await entriesFor(caller, args);
    const diagnostics = entries.flatMap((entry) => entry.diagnostics);
    const shown = diagnostics.slice(0, MAX_PROBLEMS).map((one) => ({ ...one, file: basename(one.file) }));
    return {
      valid: entries.length > 0 && entries.every(({ plan }) => plan),
      names: entries.map(({ name }) => name),
      problemCount: diagnostics.length,
      problems: formatDiagnostics(caller.services.operations.withoutSecrets(shown)),
      neededToRun: entries.flatMap(({ plan }) => (plan ? caller.services.operations.missing(plan) : [])),
    };
  },
});

async function entriesFor(
  { services, operations }: ToolCaller,
  { source, format, workflow }: { source?: string; format: string; workflow?: string },
): Promise<WorkflowEntry[]> {
  const { catalog } = services;
  if (source && !workflow) {
    const standsAlone = (await operations.authorize("administer")) !== undefined;
    return catalog.check(source, join(workflowFolder(services), `draft.${format}`), { standsAlone });
  }
  if (source || !workflow)
    throw new ToolError('Give either "source", the text of a workflow, or "workflow", the name of a saved one.');
  const entry = await operations.workflow(workflow);
  if ("refused" in entry) throw new RefusedError(entry);
  return [entry];
}
