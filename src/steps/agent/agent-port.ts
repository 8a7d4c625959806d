import type { Usage } from "../../core/state.js";
import type { Json, JsonObject, Skill } from "../../definition/plan.js";

/** What an agent can do, which decides how a role is rendered for it. Each is false when left out. */
export interface Traits {
  /** It remembers earlier turns of a conversation. */
  session?: boolean;
  systemPrompt?: boolean;
  /** It has tools, and so can load a skill on demand. */
  tools?: boolean;
  /** It can give a report as data: natively, or through a `submit_result` tool. */
  structuredOutput?: boolean;
}

/** All that stays the same over the turns of one attempt at a step. */
export interface Briefing {
  run: string;
  step: string;
  /** Absolute. */
  workspace: string;
  /** Absolute paths outside the workspace that it may read. */
  readable: string[];
  /** The role's hints. One that cannot be followed is reported with `note`. */
  tools?: string[];
  mcpServers?: string[];
  model?: string;
  skills: Skill[];
  /** The JSON Schema of the report, if one will be asked for. */
  schema?: JsonObject;
  signal: AbortSignal;
  /** Asks a person for Allow or Deny. False when there is nobody to ask. */
  askPermission(request: string): Promise<boolean>;
  /** Leaves a note on the run. */
  note(text: string): void;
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
}

export interface Reply {
  text: string;
  report?: Json;
  usage?: Usage;
}

export interface Conversation {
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
