import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { Action } from "../../../src/agent/tool-policy.js";
import type { Json } from "../../../src/definition/plan.js";
import { asText, dig } from "../../../src/definition/render.js";
import { describeArguments, fileAction } from "../tool-guard.js";

/** Restates an ACP call for the tool policy. `servers` are those that the session was given. */
export function actionOf(call: ToolCallUpdate, servers: string[]): Action {
  const argument = (name: string): string | undefined => {
    const value = dig(call.rawInput as Json, [name]);
    return typeof value === "string" ? value : undefined;
  };
  const mcp = mcpCallOf(call, servers);
  if (mcp) return { kind: "server", ...mcp };
  switch (call.kind) {
    case "read":
    case "search":
      return fileAction("read", pathsOf(call));
    case "edit":
    case "delete":
    case "move":
      return fileAction("write", pathsOf(call));
    case "execute":
      return { kind: "bash", command: argument("command") };
    case "fetch":
      return { kind: "fetch", url: argument("url"), name: call.name ?? undefined };
    default:
      return { kind: "other", name: call.name ?? "" };
  }
}

/** An Allow covers all of a call, so a person is shown all of it: each path, argument and changed text. */
export function describeCall(call: ToolCallUpdate): string {
  const heading = `${call.kind ?? "other"}: ${call.title ?? call.name ?? "a tool call"}`;
  const given = describeArguments(call.rawInput);
  const shown = [heading, ...given].join("\n");
  const isNew = (text: string | null | undefined): text is string => Boolean(text) && !shown.includes(text ?? "");
  const content = (call.content ?? []).flatMap((part) => {
    if (part.type === "diff" && (isNew(part.newText) || isNew(part.oldText))) {
      const before = part.oldText ? `\n${part.path} before:\n${part.oldText}\n` : "";
      return `${before}\n${part.path} after:\n${part.newText}`;
    }
    return part.type === "content" && part.content.type === "text" && isNew(part.content.text) ? part.content.text : [];
  });
  return [heading, ...pathsOf(call).filter(isNew), ...given, ...content].join("\n");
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
  // Claude Code's way, then opencode's. The longest comes first, as `wiki_admin` starts as `wiki` does.
  const spellings = servers.flatMap((server) =>
    [`mcp__${server}__`, `${server}_`].map((prefix) => ({ server, prefix })),
  );
  const found = spellings
    .sort((a, b) => b.prefix.length - a.prefix.length)
    .find(({ prefix }) => label.startsWith(prefix));
  return found && { server: found.server, tool: label.slice(found.prefix.length) };
}

function pathsOf({ locations, content }: ToolCallUpdate): string[] {
  const diffs = (content ?? []).flatMap((part) => (part.type === "diff" ? [part] : []));
  return [...new Set([...(locations ?? []), ...diffs].map(({ path }) => path))];
}
