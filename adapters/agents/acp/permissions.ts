import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { Briefing } from "../../../src/agent/agent-port.js";
import type { Json } from "../../../src/definition/plan.js";
import { asText, dig } from "../../../src/definition/render.js";
import { resolveInside, shownPath } from "../../../src/system/workspace-path.js";
import { abilitiesOf, namesOfServerTool } from "../tool-names.js";
import { unlessAborted } from "../unless-aborted.js";
import { OWN_SERVER } from "./session-tools.js";

const MAX_REQUEST_LENGTH = 1500;
/** Agents and git run commands that these files name, so writing one is more than `write`. */
const SETTINGS = /(^|\/)(\.(claude|codex|gemini|opencode|git|env|mcp\.json)|opencode\.jsonc?)(\/|$)/i;

/** Allows what the role lists, and puts anything else to a person. `servers` are those that the session was given. */
export async function mayDo(call: ToolCallUpdate, briefing: Briefing, servers: string[]): Promise<boolean> {
  const { signal } = briefing;
  if (signal.aborted) return false;
  if (isListed(call, briefing, servers)) return true;
  const request = describe(call);
  const isAllowed = await unlessAborted(briefing.askPermission(request), signal).catch(() => false);
  if (!isAllowed && !signal.aborted) {
    briefing.note(
      `Denied: ${request.slice(0, 200)}. To allow it without asking, list the tool under the role's \`tools\`.`,
    );
  }
  return isAllowed;
}

function isListed(call: ToolCallUpdate, briefing: Briefing, servers: string[]): boolean {
  const { tools = [], mcpServers = [] } = briefing;
  const mcp = mcpCallOf(call, servers);
  if (mcp) {
    const isNamed = namesOfServerTool(mcp.server, mcp.tool).some((name) => tools.includes(name));
    return isNamed || [OWN_SERVER, ...mcpServers, ...tools].includes(mcp.server);
  }
  const abilities = abilitiesOf(tools);
  switch (call.kind) {
    case "read":
    case "search":
      return (abilities.has("read") || abilities.has("write")) && staysInside(call, briefing, "read");
    case "edit":
    case "delete":
    case "move":
      return abilities.has("write") && staysInside(call, briefing, "write");
    case "execute":
      return abilities.has("bash");
    case "fetch":
      return abilities.has("fetch") || tools.includes(call.name ?? "");
    default:
      return tools.includes(call.name ?? "");
  }
}

/** ACP has no field for the server of an MCP call, so each agent's own way of naming it is read. */
function mcpCallOf(
  { kind, name, title, rawInput, _meta }: ToolCallUpdate,
  servers: string[],
): { server: string; tool: string } | undefined {
  if (_meta?.is_mcp_tool_call === true) {
    return { server: asText(dig(rawInput as Json, ["server"])), tool: asText(dig(rawInput as Json, ["tool"])) };
  }
  const gemini = dig(_meta as Json, ["gemini-cli", "mcp"]);
  if (gemini) return { server: asText(dig(gemini, ["server_name"])), tool: asText(dig(gemini, ["tool_name"])) };
  // A shell command's title is the model's to choose, so it must not pass for a tool's name.
  if (kind && kind !== "other") return undefined;
  const label = name ?? title ?? "";
  const server = servers.find((one) => label.startsWith(`mcp__${one}__`));
  return server === undefined ? undefined : { server, tool: label.slice(`mcp__${server}__`.length) };
}

function staysInside(call: ToolCallUpdate, briefing: Briefing, access: "read" | "write"): boolean {
  const paths = pathsOf(call);
  try {
    const real = paths.map((path) => shownPath(briefing.workspace, resolveInside(briefing, path, access)));
    return real.length > 0 && (access === "read" || !real.some((path) => SETTINGS.test(path)));
  } catch {
    return false;
  }
}

function pathsOf({ locations, content }: ToolCallUpdate): string[] {
  const diffs = (content ?? []).flatMap((part) => (part.type === "diff" ? [part] : []));
  return [...new Set([...(locations ?? []), ...diffs].map(({ path }) => path))];
}

/** A person has to see the command or the path itself, and not only the agent's name for it. */
function describe(call: ToolCallUpdate): string {
  const title = call.title ?? call.name ?? "a tool call";
  const paths = pathsOf(call);
  const command = dig(call.rawInput as Json, ["command"]);
  const details = command ? [asText(command)] : paths.length > 0 ? paths : [asText(call.rawInput as Json)];
  const text = [
    `${call.kind ?? "other"}: ${title}`,
    ...details.filter((one) => one !== "{}" && !title.includes(one)),
  ].join("\n");
  const hidden = text.length - MAX_REQUEST_LENGTH;
  return hidden > 0 ? `${text.slice(0, MAX_REQUEST_LENGTH)}\n[${hidden} more characters are not shown]` : text;
}
