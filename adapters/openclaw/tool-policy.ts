import type { Briefing } from "../../src/agent/agent-port.js";
import { resolveInside } from "../../src/system/workspace-path.js";
import { abilitiesOf } from "../agents/tool-names.js";
import type { HookEvent } from "./host-port.js";

/** These only find or wrap another tool, whose own call is checked in turn. */
const CATALOG_TOOLS = new Set(["tool_search", "tool_describe", "tool_call"]);
const PATH_ARGUMENTS = ["path", "file_path", "filePath", "file"];
const PATCHED_PATH = /^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)$/gim;
/** The host reads these as more than a path in the working folder. */
const SPECIAL_PATH = /^(\s|[~@$]|\w+:\/\/)|\s$/;

/** The host gives a sub-agent a shell and the whole disk. This holds it to its role, and asks a person about the rest. */
export async function objectionTo(
  { toolName = "", params = {} }: HookEvent,
  briefing: Briefing,
): Promise<string | undefined> {
  if (isListed(toolName, params, briefing)) return undefined;
  const request = `${toolName}: ${JSON.stringify(params, null, 1)}`;
  if ((await briefing.askPermission(request)) && !briefing.signal.aborted) return undefined;
  briefing.note(`Denied: a call of ${toolName}. To allow it without asking, list the tool under the role's \`tools\`.`);
  return "This was not allowed. Go on without it, and keep to files in the working folder.";
}

function isListed(tool: string, params: Record<string, unknown>, briefing: Briefing): boolean {
  const { tools = ["files"] } = briefing;
  const abilities = abilitiesOf(tools);
  const paths = PATH_ARGUMENTS.flatMap((name) => (params[name] === undefined ? [] : String(params[name])));
  switch (tool) {
    case "read":
    case "ls":
      return (
        (abilities.has("read") || abilities.has("write")) &&
        staysInside(tool === "ls" ? [".", ...paths] : paths, briefing, "read")
      );
    case "write":
    case "edit":
      return abilities.has("write") && staysInside(paths, briefing, "write");
    case "apply_patch": {
      const patched = Array.from(String(params.input).matchAll(PATCHED_PATH), ([, path = ""]) => path.trim());
      return abilities.has("write") && staysInside(patched, briefing, "write");
    }
    case "exec":
    case "process":
      return abilities.has("bash") || tools.includes("exec");
    case "web_fetch":
      return abilities.has("fetch");
    default:
      return CATALOG_TOOLS.has(tool) || tools.some((listed) => spelling(listed) === spelling(tool));
  }
}

/** A role written for another agent says `WebSearch` for `web_search`. */
const spelling = (tool: string): string => tool.toLowerCase().replace(/[_-]/g, "");

function staysInside(paths: string[], briefing: Briefing, use: "read" | "write"): boolean {
  try {
    for (const path of paths) resolveInside(briefing, path, use);
    return paths.length > 0 && !paths.some((path) => SPECIAL_PATH.test(path));
  } catch {
    return false;
  }
}
