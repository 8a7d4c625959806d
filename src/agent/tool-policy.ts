import { relative, sep } from "node:path";
import type { PermissionScope } from "../core/wait.js";
import { isInside } from "../system/workspace-path.js";
import {
  type Ability,
  bannedBy,
  bansOf,
  bansServerTool,
  entryOf,
  grantsOf,
  matches,
  namesServerTool,
  plainName,
  type ToolLists,
} from "./tool-lists.js";

/** What a tool call would do, in words that suit every kind of agent. */
export type Action =
  /** `isVague` is set when the agent may take a path to mean another place than we do. */
  | { kind: "read" | "write"; paths: string[]; isVague?: boolean }
  | { kind: "bash"; command?: string }
  /** `name` is the agent's own for the tool, as some count a web search as a fetch. */
  | { kind: "fetch"; url?: string; name?: string }
  | { kind: "knowledge" }
  | { kind: "server"; server: string; tool: string }
  | { kind: "other"; name: string };

/** Where a step's agent may go. All are real paths. */
export interface Reach {
  workspace: string;
  readable: string[];
  /** Cuegate's home, and what that links to. */
  hidden: string[];
  /** Folders whose files Cuegate runs: its own code, definitions outside the home, and a checkout's repositories. */
  trusted: string[];
}

export interface Situation extends ToolLists, Reach {
  /** A command could reach the home, and the operator has not accepted that with `sandbox: none`. */
  isShellExposed: boolean;
}

/** `ask` is for a person to allow. `deny` is not theirs to allow. `reason` is for them and for the model. */
export type Verdict = { decision: "allow" } | { decision: "ask" | "deny"; reason: string };

/** Git, shells and agents run commands that these files name, so to write one is more than to write a file. */
const SETTINGS =
  /^(\.(git|claude|codex|gemini|opencode|hermes|openclaw|cursor|qwen|envrc)|\.(mcp|claude)\.json|opencode\.jsonc?|\.env(\.(?!example$|sample$|template$).+)?)$/i;
/** With any of these a command line does more than run the program that it starts with. */
const SHELL_SYNTAX = /[;&|<>()`$\n]/;

const ALLOW: Verdict = { decision: "allow" };
const UNLISTED = ask("the role does not list it under `tools`");
const BANNED = deny("the role lists it under `disallowedTools`");

/** The one rule for what a tool may do, whichever agent calls it. Paths in the action are real paths. */
export function judge(action: Action, situation: Situation): Verdict {
  const { tools = [], disallowedTools = [] } = situation;
  const isNamedIn = (list: string[], name = ""): boolean =>
    list.map(entryOf).some((entry) => entry.name === plainName(name) && entry.pattern === undefined);
  switch (action.kind) {
    case "read":
    case "write":
      return judgeFiles(action, situation);
    case "bash":
      return judgeCommand(action.command?.trim(), situation);
    case "fetch": {
      if (isNamedIn(disallowedTools, action.name)) return BANNED;
      const { url = "" } = action;
      const listing = byLists("fetch", URL.canParse(url) ? [`domain:${new URL(url).hostname}`] : [], situation);
      return listing === UNLISTED && isNamedIn(tools, action.name) ? ALLOW : listing;
    }
    case "knowledge":
      return byLists("knowledge", [], situation);
    case "server":
      return judgeServerTool(situation, action.server, action.tool);
    case "other":
      if (isNamedIn(disallowedTools, action.name)) return BANNED;
      return isNamedIn(tools, action.name) ? ALLOW : UNLISTED;
  }
}

/**
 * What "Allow for this run" covers, for an action that has to be asked about. It is every call of the kind only where
 * listing that kind under `tools` would do as much. Undefined stands for the very same request.
 */
export function scopeOf(action: Action, situation: Situation): PermissionScope | undefined {
  switch (action.kind) {
    case "bash":
      return { calls: "shell" };
    case "read":
    case "write":
      if (judge(action, { ...situation, tools: [action.kind] }) === ALLOW) return { calls: action.kind };
      return action.isVague || action.paths.length === 0
        ? undefined
        : { calls: action.kind, only: action.paths.join(", ") };
    case "fetch": {
      const { url = "" } = action;
      const host = URL.canParse(url) ? new URL(url).host : "";
      return host === "" ? undefined : { calls: "fetch", only: host };
    }
    case "server":
      return { calls: "tool", only: `${action.server}: ${action.tool}` };
    case "other":
      return action.name === "" ? undefined : { calls: "tool", only: action.name };
    case "knowledge":
      return undefined;
  }
}

/** Whether only a sandbox keeps it from the rest of the machine: a command, an unknown tool, or more than workspace files. */
export function needsSandbox(action: Action, situation: Situation): boolean {
  if ("paths" in action) return judge(action, { ...situation, tools: [action.kind] }) !== ALLOW;
  return action.kind === "bash" || action.kind === "other";
}

/** The nearest folder around a path decides, so a workspace may lie in the home, and the home in a workspace. */
export function accessTo(path: string, reach: Reach): "write" | "read" | "hidden" | "outside" {
  const hiding = reach.hidden.filter((folder) => isInside(folder, path));
  const opens = (root: string): boolean => isInside(root, path) && !hiding.some((folder) => isInside(root, folder));
  if (opens(reach.workspace)) return "write";
  if (reach.readable.some(opens)) return "read";
  return hiding.length > 0 ? "hidden" : "outside";
}

export const isSettingsName = (name: string): boolean => SETTINGS.test(name);

function judgeFiles({ kind, paths, isVague }: Extract<Action, { paths: string[] }>, situation: Situation): Verdict {
  const { workspace, trusted } = situation;
  const accesses = paths.map((path) => accessTo(path, situation));
  if (accesses.includes("hidden")) return deny("the path is in Cuegate's home, which no agent may reach");
  const inWorkspace = paths.map((path) => relative(workspace, path).replaceAll(sep, "/"));
  if (paths.some((path) => isBannedByWholePath(kind, path, situation))) return BANNED;
  const listing = byLists(kind, inWorkspace, situation);
  if (listing !== ALLOW) return listing;
  if (isVague || paths.length === 0) return ask("it is not clear which file is meant");
  if (accesses.includes("outside")) return ask("the path is outside the workspace");
  if (kind === "read") return ALLOW;
  if (accesses.includes("read")) return ask("the path is outside the workspace, and may only be read");
  if (inWorkspace.some((path) => path.split("/").some(isSettingsName)))
    return ask("the file is git's, a .env or an agent's settings");
  const inner = trusted.filter((folder) => !isInside(folder, workspace));
  return paths.some((path) => inner.some((folder) => isInside(folder, path))) ? ask("Cuegate runs that file") : ALLOW;
}

/** A ban may give a path from the root, which Claude Code starts with `//`, or from `~`. */
function isBannedByWholePath(ability: Ability, path: string, lists: ToolLists): boolean {
  return bansOf(lists, ability)
    .flatMap(({ pattern = "" }) => (/^[~/]/.test(pattern) ? bannedBy(pattern, ability) : []))
    .some((covered) => matches(covered.replace(/^\/\//, "/").replaceAll("**/", "*"), path));
}

/** The lists alone decide this, so it can be known before any call, when a server's tools are offered. */
export function judgeServerTool(lists: ToolLists, server: string, tool: string): Verdict {
  const { tools = [], disallowedTools = [], mcpServers = [] } = lists;
  const namesIt = (written: string): boolean => namesServerTool(written, server, tool);
  if (disallowedTools.some((written) => bansServerTool(written, server, tool))) return BANNED;
  return mcpServers.includes(server) || tools.some(namesIt) ? ALLOW : UNLISTED;
}

function judgeCommand(command: string | undefined, situation: Situation): Verdict {
  const parts = command?.split(SHELL_SYNTAX).map((part) => part.trim()) ?? [];
  // A ban holds for any part of a command line, and a grant only for a line that has one part.
  if (byLists("bash", parts, situation) === BANNED) return BANNED;
  const listing = byLists("bash", parts.length === 1 ? parts : [], situation);
  if (listing !== ALLOW || !situation.isShellExposed) return listing;
  return ask("no sandbox keeps a command out of Cuegate's home (see `cuegate doctor`)");
}

/** `subjects` are what a pattern in the lists is held against. With none, no pattern grants. */
function byLists(ability: Ability, subjects: string[], lists: ToolLists): Verdict {
  const fits = (pattern: string, subject: string): boolean =>
    matches(ability === "bash" ? pattern : pattern.replace(/^\.?\//, "").replaceAll("**/", "*"), subject);
  const isBanned = (pattern: string): boolean =>
    bannedBy(pattern, ability).some((covered) => subjects.some((one) => fits(covered, one)));
  if (bansOf(lists, ability).some(({ pattern }) => pattern === undefined || isBanned(pattern))) return BANNED;
  const patterns = grantsOf(lists, ability).map(({ pattern }) => pattern);
  if (patterns.includes(undefined)) return ALLOW;
  const isCovered = (subject: string): boolean => patterns.some((pattern) => fits(pattern ?? "", subject));
  return subjects.length > 0 && subjects.every(isCovered) ? ALLOW : UNLISTED;
}

function ask(reason: string): Verdict {
  return { decision: "ask", reason };
}

function deny(reason: string): Verdict {
  return { decision: "deny", reason };
}
