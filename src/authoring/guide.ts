import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Services } from "../app/services-port.js";
import type { Run } from "../core/state.js";
import { zoneOf } from "../operations/schedules.js";
import { packageRoot } from "../system/package-root.js";

/** The one description of the format for agents. Claude Code and OpenClaw read it as a skill. */
const SKILL = "adapters/claude-code/skills/write-workflow/SKILL.md";
/** From here on the skill is for an agent that validates and saves by itself. */
const OWN_TOOLS_HEADING = "\n## Checking and saving";
const MAX_LISTED = 100;

export function authoringGuide(): string {
  return readFileSync(join(packageRoot, SKILL), "utf8").replace(/^---\r?\n[\s\S]*?\n---\s*/, "");
}

/** The format, and what an agent that drafts for this run cannot guess. */
export function briefingFor({ catalog, config }: Services, { trigger }: Readonly<Run>): string {
  const personas = catalog
    .personas()
    .flatMap(({ name, role }) => (role ? `${name} (${role.description ?? "no description"})` : []));
  const timeZone = zoneOf(config);
  const facts = [
    `Today is ${new Date().toLocaleDateString("en-GB", { dateStyle: "full", timeZone })}.`,
    `MCP servers, for \`call_tool\` and \`tools\`: ${listed(Object.keys(config.mcpServers))}.`,
    `Repositories, for \`checkout\`: ${listed(Object.keys(config.repos))}.`,
    `Personas: ${listed(personas)}.`,
    `Workflow names that are taken: ${listed(catalog.list().map(({ name }) => name))}.`,
    `A schedule with no \`timezone\` follows ${timeZone}.`,
    trigger.conversation &&
      `The request came from ${JSON.stringify(trigger.conversation)}. With a schedule, event or webhook, make that \`notify\` unless told otherwise.`,
  ];
  const [format] = authoringGuide().split(OWN_TOOLS_HEADING);
  return `${format}\n## This installation\n\n${facts.flatMap((fact) => (fact ? `- ${fact}` : [])).join("\n")}`;
}

function listed(names: string[]): string {
  return names.slice(0, MAX_LISTED).join(", ") || "none";
}
