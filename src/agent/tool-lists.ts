import type { Role } from "../definition/plan.js";
import { literalPattern } from "../system/literal-pattern.js";
import { expandHome } from "../system/workspace-path.js";

/** What a step or its role says about tools. */
export type ToolLists = Pick<Role, "tools" | "disallowedTools" | "mcpServers">;

export type Ability = "read" | "write" | "bash" | "fetch" | "knowledge";

/** Roles are written for many agents, so the usual names for a tool all count. */
const NAMES: Record<Ability, string[]> = {
  read: ["read", "readfile", "list", "listfiles", "ls", "glob", "grep", "searchfiles", "files"],
  write: ["write", "writefile", "edit", "editfile", "multiedit", "files"],
  bash: ["bash", "shell", "exec", "terminal"],
  fetch: ["fetch", "webfetch"],
  knowledge: ["knowledge", "searchknowledge", "searchcollection"],
};
/** To forbid one of these leaves the rest of its ability: a role that may not `Edit` may still `Write` its report. */
const PARTS = ["list", "listfiles", "ls", "glob", "grep", "searchfiles", "edit", "editfile", "multiedit"];
const ASK = "ask";
const DEFAULT_TOOLS = ["files"];

/** One entry of a list: `Bash(git diff *)` has the name `bash` and the pattern `git diff *`. */
export interface Entry {
  name: string;
  pattern?: string;
}

export function entryOf(written: string): Entry {
  const [, name = written, pattern] = /^([^(]*)\((.*)\)$/s.exec(written) ?? [];
  return { name: plainName(name), pattern: pattern === "*" ? undefined : pattern };
}

/** A role written for another agent says `WebSearch` for `web_search`. */
export const plainName = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, "");

/** Whether the agent may put questions to a person. It does nothing by itself, so the policy has no say in a call. */
export function mayAsk({ tools = [], disallowedTools = [] }: ToolLists): boolean {
  const listsIt = (list: string[]): boolean => list.some((written) => entryOf(written).name === ASK);
  return listsIt(tools) && !listsIt(disallowedTools);
}

export function isAbility(written: string): boolean {
  const { name } = entryOf(written);
  return name === ASK || Object.values(NAMES).some((names) => names.includes(name));
}

/** The entries that grant an ability. Whoever may write files may read them. */
export function grantsOf({ tools = DEFAULT_TOOLS }: ToolLists, ability: Ability): Entry[] {
  const names = ability === "read" ? [...NAMES.read, ...NAMES.write] : NAMES[ability];
  return tools.map(entryOf).filter(({ name }) => names.includes(name));
}

export function bansOf({ disallowedTools = [] }: ToolLists, ability: Ability): Entry[] {
  return disallowedTools
    .map(entryOf)
    .filter(({ name, pattern }) => NAMES[ability].includes(name) && (pattern !== undefined || !PARTS.includes(name)));
}

/** Whether the agent is to be offered this ability's tools. Each call is still judged. */
export function hasAbility(lists: ToolLists, ability: Ability): boolean {
  return grantsOf(lists, ability).length > 0 && bansOf(lists, ability).every(({ pattern }) => pattern !== undefined);
}

/** The name under which the built-in agent offers a server's tool, then the others that a role may list it by. */
export function namesOfServerTool(server: string, tool: string): [string, ...string[]] {
  return [`${server}_${tool}`.replace(/[^\w-]/g, "_").slice(0, 64), tool, `mcp__${server}__${tool}`];
}

export function namesServer(written: string, server: string): boolean {
  return [server, `mcp__${server}`, `mcp__${server}__*`, "mcp__*"].includes(written);
}

/** The server from which an outside agent gets Cuegate's own tools. */
export const OWN_SERVER = "cuegate";

export function namesServerTool(written: string, server: string, tool: string): boolean {
  if (namesServer(written, server) || namesOfServerTool(server, tool).includes(written)) return true;
  return written.startsWith(`mcp__${server}__`) && matches(written, `mcp__${server}__${tool}`);
}

/** A ban is read more widely than a grant, since one that misses is never noticed: in any case, and with `*` anywhere. */
export function bansServerTool(written: string, server: string, tool: string): boolean {
  return namesInBans(server, tool).some((name) => matches(written.toLowerCase(), name.toLowerCase()));
}

export function namesInBans(server: string, tool: string): string[] {
  return [server, `mcp__${server}`, ...namesOfServerTool(server, tool), `${server}.${tool}`, `${server}:${tool}`];
}

/** All that a ban's pattern covers: a command with any arguments, a host however written, and a folder with its files. */
export function bannedBy(pattern: string, ability: Ability): string[] {
  const written = pattern.trim();
  if (ability === "bash") return [written, `${written} *`];
  if (ability === "fetch")
    return [written, `domain:${written.toLowerCase().replace(/^(domain:\s*)?(\w+:\/\/)?|[:/].*/g, "")}`];
  const path = expandHome(written).replaceAll("\\", "/").replace(/\/+$/, "");
  // As in .gitignore, a name with no folder before it counts at any depth.
  const places = path.includes("/") ? [path] : [path, `*/${path}`];
  return places.flatMap((place) => [place, `${place}/*`]);
}

/** `*` stands for any text. A last ` *` or `:*` also stands for none, so `git diff *` covers `git diff`. */
export function matches(pattern: string, text: string): boolean {
  const [, stem = pattern, hasTail] = /^(.*)([ :]\*)$/s.exec(pattern) ?? [];
  const parts = stem.split(/\*+/).map(literalPattern);
  return new RegExp(`^${parts.join(".*")}${hasTail ? "([ :].*)?" : ""}$`, "s").test(text);
}
