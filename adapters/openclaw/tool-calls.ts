import type { Action } from "../../src/agent/tool-policy.js";
import { describeArguments, fileAction, type ToolGuard } from "../agents/tool-guard.js";
import type { HookEvent } from "./host-port.js";

/** These only find or wrap another tool, whose own call is checked in turn. */
export const CATALOG_TOOLS = new Set(["tool_search", "tool_describe", "tool_call"]);
const PATH_ARGUMENTS = ["path", "file_path", "filePath", "file"];
const PATCHED_PATH = /^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)$/gim;

/** The host gives a sub-agent a shell and the whole disk. This puts each of its calls to the tool policy. */
export async function objectionTo(
  { toolName = "", params = {} }: HookEvent,
  guard: ToolGuard,
): Promise<string | undefined> {
  if (CATALOG_TOOLS.has(toolName)) return undefined;
  const describe = (): string => [toolName, ...describeArguments(params)].join("\n");
  const objection = await guard.objectionTo(actionOf(toolName, params), describe);
  return objection && `This was not allowed: ${objection}. Go on without it, and keep to files in the working folder.`;
}

function actionOf(tool: string, params: Record<string, unknown>): Action {
  const paths = PATH_ARGUMENTS.flatMap((name) => (params[name] === undefined ? [] : String(params[name])));
  const text = (name: string): string | undefined => (typeof params[name] === "string" ? params[name] : undefined);
  switch (tool) {
    case "read":
      return fileAction("read", paths);
    case "ls":
      return fileAction("read", paths.length > 0 ? paths : ["."]);
    case "write":
    case "edit":
      return fileAction("write", paths);
    case "apply_patch": {
      const patched = Array.from(String(params.input).matchAll(PATCHED_PATH), ([, path = ""]) => path.trim());
      return fileAction("write", patched);
    }
    case "exec":
      // Variables such as PATH decide what a command line runs, so no pattern vouches for one that sets them.
      return { kind: "bash", command: params.env === undefined ? text("command") : undefined };
    case "process":
      return { kind: "bash" };
    case "web_fetch":
      return { kind: "fetch", url: text("url") };
    default:
      return { kind: "other", name: tool };
  }
}
