import { resolve } from "node:path";
import type { Briefing } from "../../src/agent/agent-port.js";
import { type Action, accessTo, judge, needsSandbox, type Situation, scopeOf } from "../../src/agent/tool-policy.js";
import type { Config } from "../../src/config/config.js";
import { reachOf } from "../../src/steps/script/reach.js";
import { shorten } from "../../src/system/shorten.js";
import { expandHome, realPathOf } from "../../src/system/workspace-path.js";
import { unlessAborted } from "./unless-aborted.js";

const NOTED_LENGTH = 200;
/** Other programs may read these as more than a path in the working folder, or follow a link before a `..`. */
const VAGUE_PATH = /^(\s|[~@$]|\w+:\/\/)|\s$|(^|[/\\])\.\.([/\\]|$)|\0/;

/** Holds one conversation's tool calls to the policy, and asks a person where the policy says to. */
export class ToolGuard {
  private known?: Situation;

  constructor(
    private readonly briefing: Briefing,
    private readonly config: Config,
    /** Called only when it matters, as finding the sandbox starts a process. */
    private readonly isShellExposed: () => boolean,
  ) {}

  /** Why the call may not go ahead, or undefined if it may. `describe` gives all of the call, for a person to judge. */
  async objectionTo(action: Action, describe: () => string): Promise<string | undefined> {
    const { signal, note } = this.briefing;
    if (signal.aborted) return "the step is over";
    const isShellExposed = action.kind === "bash" && this.isShellExposed();
    const real = this.withRealPaths(action);
    const verdict = judge(real, { ...this.situation, isShellExposed });
    if (verdict.decision === "allow") return undefined;
    const request = describe();
    const isAllowed =
      verdict.decision === "ask" && (await unlessAborted(this.ask(real, request), signal).catch(() => false));
    if (signal.aborted) return "the step is over";
    if (isAllowed) return undefined;
    const objection = verdict.decision === "ask" ? `${verdict.reason}, and nobody allowed it` : verdict.reason;
    const [start = ""] = request.split(/\n\n/, 1);
    note(`Denied: ${shorten(start, NOTED_LENGTH)} (${objection})`);
    return objection;
  }

  /** Whether any command and any edit of the workspace would be allowed, so that an agent need not ask. */
  hasFreeHand(): boolean {
    const { situation, briefing } = this;
    const actions: Action[] = [{ kind: "bash" }, { kind: "write", paths: [briefing.workspace] }];
    const isAllowed = (action: Action): boolean =>
      judge(action, { ...situation, isShellExposed: false }).decision === "allow";
    const hasBan = briefing.disallowedTools?.some((tool) => tool.includes("(")) ?? false;
    return actions.every(isAllowed) && !hasBan && !this.isShellExposed();
  }

  /** Where a tool that walks down a folder, which may hold the home, has to stop. */
  isHidden = (realPath: string): boolean =>
    this.situation.hidden.includes(realPath) && accessTo(realPath, this.situation) === "hidden";

  private ask(action: Action, request: string): Promise<boolean> {
    const { briefing, config, situation } = this;
    // `sandbox: none` accepts what the authors list. It does not let everyone who may start a run allow more.
    const isForAdmins = needsSandbox(action, situation) && (config.sandbox === "none" || this.isShellExposed());
    return briefing.askPermission(request, { scope: scopeOf(action, situation), isForAdmins });
  }

  private get situation(): Situation {
    const { briefing, config } = this;
    const { tools, disallowedTools, mcpServers } = briefing;
    this.known ??= { tools, disallowedTools, mcpServers, ...reachOf(briefing, config), isShellExposed: true };
    return this.known;
  }

  private withRealPaths(action: Action): Action {
    if (!("paths" in action)) return action;
    const full = action.paths.map((path) => resolve(this.briefing.workspace, path));
    try {
      return { ...action, paths: full.map(realPathOf) };
    } catch {
      return { ...action, paths: full, isVague: true };
    }
  }
}

/** The action for paths as another program spells them. */
export function fileAction(kind: "read" | "write", paths: string[]): Action {
  return { kind, paths: paths.map(expandHome), isVague: paths.some((path) => VAGUE_PATH.test(path)) };
}

/** A call's arguments for a person: nothing is cut, and text keeps its own lines. */
export function describeArguments(input: unknown): string[] {
  const shown = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
  if (input === undefined || input === null) return [];
  if (typeof input !== "object" || Array.isArray(input)) return [shown(input)];
  return Object.entries(input).map(([name, value]) => {
    const text = shown(value ?? null);
    return text.includes("\n") ? `\n${name}:\n${text}` : `${name}: ${text}`;
  });
}
