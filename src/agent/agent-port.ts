import type { StepActivity } from "../core/activity.js";
import type { Usage } from "../core/state.js";
import type { Permission } from "../core/wait.js";
import type { Json, JsonObject, Skill } from "../definition/plan.js";

/** What an agent can do, which decides how a role is rendered for it. Each is false when left out. */
export interface Traits {
  /** It remembers earlier turns of a conversation. */
  session?: boolean;
  systemPrompt?: boolean;
  /** It has tools, among them a `load_skill` that gives the text of one of the briefing's skills. */
  tools?: boolean;
  /** It can read files in the workspace, so a value too large for its prompt can go as one. Left out, it is `tools`. */
  files?: boolean;
  /** It can give a report as data: natively, or through a `submit_result` tool. */
  structuredOutput?: boolean;
  /** It takes earlier messages, of a session workflow or a continued step, as `Turn.history`. Otherwise they are quoted in the prompt. */
  history?: boolean;
}

/** One earlier message, and the answer to it. */
export type PastTurn = { user: string; assistant: string };

/** A tool in a form that both the built-in loop and the MCP server for outside agents can offer. */
export interface OwnTool {
  name: string;
  description: string;
  schema: JsonObject;
  /** What it throws is shown to the model, which can then try something else. */
  run(input: JsonObject): string | Promise<string>;
}

/** All that stays the same over the turns of one attempt at a step. */
export interface Briefing {
  run: string;
  step: string;
  /** Absolute. */
  workspace: string;
  /** Absolute paths outside the workspace that it may read. */
  readable: string[];
  /** What each turn's `system` will be, for an agent that needs it before the first turn. */
  identity?: string;
  /** The role's hints. Those that cannot be followed are named in the conversation's `lacks`. */
  tools?: string[];
  disallowedTools?: string[];
  mcpServers?: string[];
  model?: string;
  skills: Skill[];
  /** Those with which a session acts for whoever spoke. They check each call themselves, and `tools` need not list them. */
  sessionTools?: OwnTool[];
  /** The JSON Schema of the report, if one will be asked for. */
  schema?: JsonObject;
  /** Variables for the commands of this step alone. An agent that sets them says so with `takesSecrets`. */
  secrets?: Record<string, string>;
  /** Set when the step goes on from another, with that conversation's `session` if it may be opened again. */
  continues?: { session?: Json };
  signal: AbortSignal;
  /** Tells the step's `idleTimeout` of work that is not emitted, such as reasoning. */
  markActive?(): void;
  /** Set when another agent stands by: how long a model's server may send nothing before it counts as down. */
  patienceMs?: number;
  /** Asks a person for Allow or Deny. False when there is nobody to ask. */
  askPermission(request: string, terms?: Pick<Permission, "scope" | "isForAdmins">): Promise<boolean>;
  /** Puts a question to a person, with answers to choose from if there are any. Undefined when nobody answers. */
  askPerson(question: string, options?: string[]): Promise<string | undefined>;
  /**
   * What people have said to the step since the last call, as a prompt. An agent that loops may take it between two
   * rounds. What it leaves comes as a turn of its own, or is declined if the agent has no session.
   */
  takeMessages(): string | undefined;
  /** Adds to the run's activity log, which people can follow. */
  emit(activity: StepActivity): void;
  /** Leaves a note on the run. */
  note(text: string): void;
  /** Leaves a note about input that the agent went without, and sends it to whoever asked for the run. */
  warn(text: string): void;
  /** The text of the attachments that the task names, for an agent that finds out late that it cannot open files. */
  readAttachments(): Promise<string>;
  /** Counts usage at once, in place of `Reply.usage`, so that a failed turn counts too. False when the budget is used up. */
  spend(usage: Usage): boolean;
}

export interface Turn {
  stage: "prepare" | "execute" | "report" | "repair";
  /** Set only for an agent with the `systemPrompt` trait. */
  system?: string;
  prompt: string;
  /** Set when this turn should end in a report, for an agent with the `structuredOutput` trait. */
  schema?: JsonObject;
  /** Absolute paths of pictures that came with the trigger. */
  images?: string[];
  /** Oldest first. Set on the first turn only, for an agent with the `history` trait. */
  history?: PastTurn[];
  /** A line with the local date, time and zone. Set on the first turn only. Keep it out of a cached prefix. */
  now?: string;
}

export interface Reply {
  /** Its last message. */
  text: string;
  /** What it said before each of its tool calls in this turn, oldest first. */
  earlier?: string[];
  report?: Json;
  usage?: Usage;
}

export interface Conversation {
  /** The hints that it cannot follow. Left out, an agent is taken to lack tools only if it has no `tools` trait. */
  lacks?: { tools?: string[]; mcpServers?: string[]; model?: string };
  /** The size of the model's context, which bounds a session's history and the values in a prompt. */
  contextTokens?: number;
  takesSecrets?: boolean;
  /** What would open this conversation again in a later step, even in another process. Read once it has ended. */
  session?: Json;
  /** It did open the briefing's session, so it needs no account of what was said. */
  isResumed?: boolean;
  /** Rejects with the cause and the fix when the turn does not end in an answer. */
  ask(turn: Turn): Promise<Reply>;
  close?(): Promise<void>;
}

/** What does agent steps. A host can pass its own to `createCuegate`. */
export interface Agent {
  /** Starts a conversation that shares nothing with any other, and says what the agent can do in it. */
  open(briefing: Briefing): Promise<Conversation & { traits: Traits }>;
  close?(): Promise<void>;
}
