import type { RequestPermissionRequest, RequestPermissionResponse, ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { Json } from "../../../src/definition/plan.js";
import { asText, dig } from "../../../src/definition/render.js";
import type { Briefing } from "../../../src/steps/agent/agent-port.js";
import { resolveInside } from "../../../src/system/workspace-path.js";
import { abilitiesOf } from "../tool-names.js";
import { unlessAborted } from "../unless-aborted.js";

export const OWN_SERVER = "cuegate";
const MAX_REQUEST_LENGTH = 1500;

/** Allows what the role lists, and puts anything else to a person. Nothing is ever allowed for good. */
export async function decide(
  { toolCall, options }: RequestPermissionRequest,
  briefing: Briefing,
  /** The names of the MCP servers that the session was given. */
  servers: string[],
): Promise<RequestPermissionResponse> {
  const request = describe(toolCall);
  const ask = (): Promise<boolean> =>
    unlessAborted(briefing.askPermission(request), briefing.signal).catch(() => false);
  const isAllowed = !briefing.signal.aborted && (isListed(toolCall, briefing, servers) || (await ask()));
  if (briefing.signal.aborted) return { outcome: { outcome: "cancelled" } };
  if (!isAllowed)
    briefing.note(
      `Denied: ${request.slice(0, 200)}. To allow it without asking, list the tool under the role's \`tools\`.`,
    );
  const option = options.find(({ kind }) => kind === (isAllowed ? "allow_once" : "reject_once"));
  return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
}

function isListed(call: ToolCallUpdate, briefing: Briefing, servers: string[]): boolean {
  const { tools = [], mcpServers = [] } = briefing;
  const mcp = mcpCallOf(call, servers);
  if (mcp) return [OWN_SERVER, ...mcpServers, ...tools].includes(mcp.server) || tools.includes(mcp.tool);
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
  // A shell command's title is the model's to choose, so it must not pass for a tool's name.
  if (kind && kind !== "other") return undefined;
  const label = name ?? title ?? "";
  for (const server of servers) {
    const prefix = [`mcp__${server}__`, `mcp_${server}_`].find((one) => label.startsWith(one));
    if (prefix) return { server, tool: label.slice(prefix.length) };
    const suffix = ` (${server} MCP Server)`;
    if (label.endsWith(suffix)) return { server, tool: label.slice(0, -suffix.length) };
  }
  return undefined;
}

function staysInside(call: ToolCallUpdate, briefing: Briefing, access: "read" | "write"): boolean {
  const paths = pathsOf(call);
  try {
    for (const path of paths) resolveInside(briefing, path, access);
    return paths.length > 0;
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
