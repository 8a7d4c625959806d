import { chooseServers } from "../../adapters/agents/tool-names.js";
import { hasAbility, type ToolLists } from "../agent/tool-lists.js";
import type { Config } from "../config/config.js";
import type { Catalog } from "../definition/catalog-port.js";
import { flatten, type Plan } from "../definition/plan.js";
import { roleOf } from "../steps/agent/assignment.js";
import { sandboxProblem } from "../steps/script/confine.js";
import type { Finding } from "../system/finding.js";

const FILES_LISTED = 5;

/** An agent step in one of the user's workflows. */
interface Use extends ToolLists {
  file: string;
  takesFiles: boolean;
}

/** Says whether agents are confined, and names the files whose steps get fewer tools than their author may expect. */
export function checkTools({ config, catalog }: { config: Config; catalog: Catalog }): Finding[] {
  const entries = catalog.list();
  const uses = entries.flatMap(({ plan, file, shipped }) => (plan && !shipped ? usesIn(plan, file) : []));
  const shippedRoles = entries.flatMap(({ plan, shipped }) => (shipped ? Object.keys(plan?.roles ?? {}) : []));
  const namesakes = catalog.personas().filter(({ name, shipped }) => !shipped && shippedRoles.includes(name));
  return [
    ...checkSandbox(config, uses),
    ...checkDatabase(config),
    ...checkServers(config, uses),
    ...checkFileTools(uses),
    ...namesakes.map(
      ({ name, file }): Finding => ({
        level: "ok",
        message: `${file} is the "${name}" of your own workflows. The shipped ones keep theirs`,
      }),
    ),
  ];
}

function usesIn(plan: Plan, file: string): Use[] {
  const takesFiles = plan.inputs.some(({ type }) => type === "file" || type === "path");
  return flatten([...plan.steps, ...plan.onFailure]).flatMap((step) => {
    if (step.kind !== "agent") return [];
    const { tools, disallowedTools, mcpServers } = roleOf(plan, step) ?? {};
    return { file, takesFiles, tools: step.tools ?? tools, disallowedTools, mcpServers };
  });
}

function checkSandbox(config: Config, uses: Use[]): Finding[] {
  const shells = uses.filter((use) => hasAbility(use, "bash"));
  const outside = Object.entries(config.agents).flatMap(([name, agent]) =>
    "acp" in agent || "command" in agent ? `the agent "${name}"` : [],
  );
  const exposed = [...(shells.length > 0 ? [`bash in ${filesOf(shells)}`] : []), ...outside].join(", and ");
  if (config.sandbox === "none") {
    const message = `\`sandbox: none\` lets these read the token and the store, and so decide a gate: ${exposed}`;
    return exposed ? [{ level: "warning", message, fix: "remove it from cuegate.yaml" }] : [];
  }
  const fix = sandboxProblem(config);
  if (!fix) return [{ level: "ok", message: "The sandbox works, so no agent's command can reach the home" }];
  const message = `There is no sandbox, so a person is asked about each shell command${exposed && `. It affects ${exposed}`}`;
  return [{ level: "warning", message, fix }];
}

/** The sandbox hides the URL, but keeps the network and the user's name. */
function checkDatabase({ database, env }: Config): Finding[] {
  if (!database || /^[^/]+\/\/[^/@]*:[^/@]+@|[?&](password|sslkey)=/.test(database) || env.PGPASSWORD) return [];
  return [
    {
      level: "warning",
      message: "The database's URL has no password. If the server asks for none, an agent's command can open the store",
      fix: "make the server ask for a password, and put it in the URL",
    },
  ];
}

function checkServers({ mcpServers }: Config, uses: Use[]): Finding[] {
  const listed = uses.flatMap((use) => chooseServers(use, mcpServers).wanted.map(([name]) => name));
  const silent = uses.filter((use) => use.tools === undefined && use.mcpServers === undefined);
  if (silent.length === 0) return [];
  return Object.keys(mcpServers)
    .filter((name) => !listed.includes(name))
    .map((name) => ({
      level: "warning",
      message: `No step or role lists the MCP server "${name}", so the agents in ${filesOf(silent)} do not get it`,
      fix: `give a step that needs it \`tools: [files, ${name}]\``,
    }));
}

function checkFileTools(uses: Use[]): Finding[] {
  const unable = uses.filter(
    (use) => use.takesFiles && use.tools?.length && !hasAbility(use, "read") && !hasAbility(use, "bash"),
  );
  if (unable.length === 0) return [];
  const message = `A step in ${filesOf(unable)} lists no tool that reads, though its workflow takes a file`;
  return [{ level: "warning", message, fix: "add `read` to its `tools` if it is to open that file" }];
}

function filesOf(uses: Use[]): string {
  const files = [...new Set(uses.map(({ file }) => file))];
  const more = files.length - FILES_LISTED;
  return files.slice(0, FILES_LISTED).join(", ") + (more > 0 ? ` and ${more} more files` : "");
}
