export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [field: string]: Json };

/** `{{steps.draft.result}}` is `{ root: "steps", path: ["draft", "result"] }`. A map's variable is always `item`. */
export interface Reference {
  root: "input" | "config" | "steps" | "item" | "trigger" | "run" | "repo" | "secret";
  path: string[];
  /** The shell quoting around it. Only the step-list dialect puts references in a command. */
  quote?: "bare" | "single" | "double" | "arithmetic";
}

/** In a reference to a step, these stand for how it ended and what people told it, where it declares no output of that name. */
export const ENDING_FIELDS = { status: "@status", error: "@error", told: "@told" } as const;

/** What `{{repo.*}}` gives. */
export const REPO_FIELDS = ["name", "path", "base", "commit", "branch", "setup", "test", "remote"];

/** Text split at load time, so that a value is never scanned for references. */
export type Template = (string | Reference)[];

/** An argument, with templates at its leaves. */
export type Argument = { template: Template } | { literal: Json } | { list: Argument[] } | { fields: Arguments };
export type Arguments = Record<string, Argument>;

export interface Input {
  name: string;
  type: "str" | "int" | "float" | "bool" | "list" | "file" | "path" | "repo";
  required: boolean;
  default?: Json;
  description?: string;
  enum?: (string | number | boolean)[];
}

/** One thing that a person is asked for, or may edit. */
export interface Field extends Omit<Input, "enum"> {
  /** What to choose from: one, or for a `list` several. */
  options?: Json[];
  /** A wait will read it as a time. */
  isTime?: boolean;
}

export interface Role {
  name: string;
  description?: string;
  identity?: string;
  prepare?: string;
  execute?: string;
  report?: string;
  systemPrompt?: string;
  tools?: string[];
  disallowedTools?: string[];
  skills?: string[];
  mcpServers?: string[];
  agent?: string;
  model?: string;
  maxConcurrent?: number;
}

export interface Skill {
  name: string;
  description: string;
  text: string;
  /** The real path of its folder, if it has files of its own. They are read when they are wanted, and not frozen. */
  folder?: string;
}

export interface Observe {
  label: Template;
  /** Absent for `from: result`. */
  file?: Template;
  as: "inline" | "artifact";
}

export interface BuiltInCheck {
  name: "file_nonempty" | "choice_in" | "collection_has";
  with: Arguments;
}

export type Check = BuiltInCheck | { name: "run"; command: string };

interface StepBase {
  /** Unique in its workflow at every depth, and free of `/`, `[` and `]`. */
  id: string;
  /**
   * The steps of the same list that it waits for: `dependsOn`, references, list order and checkpoints.
   * An edge to or from a nested step stands on the map or switch that holds it.
   */
  needs: string[];
  timeoutMs?: number;
  observe?: Observe;
  phase?: string;
  /** What people see in place of the id. */
  title?: Template;
  /** JSONata. The step is skipped unless it holds, and what waits for it goes on. */
  when?: Template;
  /** Its failure is recorded, and what waits for it goes on. */
  continuesOnError?: true;
}

interface ExecutedStepBase extends StepBase {
  timeoutMs: number;
  retries: number;
  idempotent: boolean;
  check?: Check;
}

export interface AgentStep extends ExecutedStepBase {
  kind: "agent";
  prompt: Template;
  /** The step's own; the workflow's is on the plan. */
  guidance?: Template;
  /** A key of the plan's `roles`. */
  role?: string;
  agent?: string;
  model?: string;
  tools?: string[];
  /** JSON Schema of an object, from the step's `outputs` or else the role's `outputSchema`. */
  schema?: JsonObject;
  out?: Template;
  /** Other steps may write the same `out` at the same time. No file can say so: it keeps a migrated run's meaning. */
  sharesOut?: true;
  /** Names of variables in `.env`. */
  secrets?: string[];
  idleTimeoutMs?: number;
  continues?: {
    /** The result of the step whose conversation it goes on in. */
    from: Reference;
    /** No other step or map item goes on from there, so it may have the agent's own session. */
    isAlone: boolean;
    /** It names itself, and so each round goes on from the one before. */
    isOwn?: true;
    /** Its role is that step's, and so gives it an identity and tools but no stages. */
    inheritsRole?: true;
  };
  /** Another step continues it, so its conversation is kept. */
  isContinued?: true;
}

export interface ScriptStep extends ExecutedStepBase {
  kind: "script";
  /** The command, or the frozen body of `scriptFile`. */
  run: Template;
  /** Where the body came from, when it is a script file. */
  scriptFile?: string;
  schema?: JsonObject;
  sandbox: boolean;
  shell?: "sh" | "bash";
  stdin?: Template;
  env?: Record<string, Template>;
  /** Names of variables in `.env`. */
  secrets?: string[];
}

export interface CapabilityStep extends ExecutedStepBase {
  kind: "capability";
  call: string;
  with: Arguments;
}

export const MAX_MAP_ITEMS = 50_000;

export interface MapStep extends StepBase {
  kind: "map";
  /** `list` must give a list, and `printed` is a script's result. `glob` is expanded, unless it gives a list. */
  over: { glob: Template } | { printed: Reference } | { list: Argument } | { range: Argument };
  do: Step[];
  collect?: string;
  concurrency?: number;
  onError: "collect" | "fail";
  /** A rejected item counts as failed. No file can say so: it keeps a migrated run's meaning. */
  failsOnReject?: true;
}

export interface SwitchStep extends StepBase {
  kind: "switch";
  on: Template;
  cases: { value: string; steps: Step[] }[];
  default?: Step[];
}

export type Choice = "approve" | "revise" | "reject";

/** A person or a conversation as it is written, or text with references that gives some. */
export type Address = string | Template;
export const ADDRESS = /^[a-z][a-z0-9-]*:\S+$/;

/** The events that Cuegate itself sends. */
export const OWN_EVENTS = [
  "run.started",
  "run.finished",
  "run.failed",
  "gate.opened",
  "gate.decided",
  "ask.opened",
  "ask.answered",
  "message.received",
] as const;
export type OwnEvent = (typeof OWN_EVENTS)[number];

/** A step that waits for people. */
export interface PeopleStep extends StepBase {
  kind: "gate" | "ask";
  timeoutMs: number;
  title: Template;
  summary?: Template;
  summaryFrom?: { glob: Template } | { value: Reference };
  approvers?: Address[];
  to?: Address[];
  remindMs?: number;
  escalate?: { afterMs: number; to: Address[] };
}

/** A result or an output that a gate's approvers may correct. */
export interface EditTarget {
  /** As it is written, and as people name it: `draft` or `read.amount`. */
  name: string;
  step: string;
  field: string;
  type: Input["type"];
  options?: Json[];
}

export interface GateStep extends PeopleStep {
  kind: "gate";
  allow: Choice[];
  /** A step that the gate waits for, in its own list or an enclosing one. */
  reviseTo?: string;
  maxRevisions: number;
  notInitiator: boolean;
  /** How many different people have to approve; one by default. */
  approvals?: number;
  edit?: EditTarget[];
  onReject?: Step[];
  onTimeout?: Step[];
}

export interface AskField extends Omit<Input, "default" | "enum"> {
  default?: Argument;
  options?: Argument;
  isTime?: boolean;
}

export interface AskStep extends PeopleStep {
  kind: "ask";
  fields: AskField[];
}

export interface WaitStep extends StepBase {
  kind: "wait";
  on: { length: Template } | { until: Template } | { event: string; match: Arguments };
}

export interface RepeatStep extends StepBase {
  kind: "repeat";
  /** As a gate's `reviseTo`. */
  from: string;
  until: Reference;
  equals: Json;
  feedback?: Template;
  max: number;
}

export interface WorkflowStep extends StepBase {
  kind: "workflow";
  /** A key of the root plan's `children`. */
  call: string;
  with: Arguments;
}

export type ExecutedStep = AgentStep | ScriptStep | CapabilityStep;
export type Step = ExecutedStep | MapStep | SwitchStep | GateStep | AskStep | WaitStep | RepeatStep | WorkflowStep;

/** Conditions as written, shared by triggers and hooks. */
export type Conditions = JsonObject;

export type TriggerRule = { inputs: Arguments; when?: Conditions } & (
  | { kind: "cron"; cron: string; timezone?: string; missed: "run" | "skip" }
  | { kind: "message"; keywords: string[] }
  | { kind: "event"; event: string; reply: boolean }
  /** `secret` stays as written (`${NAME}`), and is blanked before a plan is stored. */
  | { kind: "webhook"; secret: string }
);

/** What every dialect compiles to: plain JSON, complete enough to run after its files are gone. */
export interface Plan {
  name: string;
  title?: string;
  /** It is left out of menus. */
  hidden?: boolean;
  description?: string;
  version?: string;
  enabled: boolean;
  /** A session has one agent step, whose prompt is the task for a trigger that brings no text. */
  mode: "steps" | "session";
  /** A session acts for whoever speaks if it has this. These it starts at once, and any other it proposes. */
  workflows?: string[];
  /** In a group, a session answers only when the bot is named or replied to. */
  respond?: "mentioned";
  inputs: Input[];
  config: JsonObject;
  guidance?: Template;
  agent?: string;
  /** The roles that its steps use, and the skills that those roles are offered. */
  roles: Record<string, Role>;
  skills: Record<string, Skill>;
  phases: { id: string; title: string }[];
  /** As written: absolute, `~/...`, or relative to the home's `workspaces/`. */
  workspace?: string;
  /** Each run has a checkout of its own, of the repository that an input names or of a configured one. */
  checkout?: { input: string } | { repo: string };
  concurrency: "reject" | "queue" | "parallel";
  maxParallel: number;
  allow?: string[];
  triggers: TriggerRule[];
  notify: string[];
  quiet: boolean;
  budget?: { tokens?: number; usd?: number };
  steps: Step[];
  /** What it answers, in place of its last step's result. */
  result?: Template;
  /** Holds no gate, ask or repeat. */
  onFailure: Step[];
  /** A migration has rewritten it, so it may differ from today's plan of the very same file. */
  isMigrated?: true;
  /** Every workflow called at any depth. Only the root plan fills it. */
  children: Record<string, Plan>;
}

/** The step lists directly inside a step. */
export function listsIn(step: Step): Step[][] {
  if (step.kind === "map") return [step.do];
  if (step.kind === "gate") return [step.onReject ?? [], step.onTimeout ?? []];
  if (step.kind !== "switch") return [];
  return [...step.cases.map(({ steps }) => steps), ...(step.default ? [step.default] : [])];
}

/** Each step that a run of the plan could reach: its children's too, and those under `onFailure`. */
export function everyStepOf(root: Plan): Step[] {
  return [root, ...Object.values(root.children)].flatMap((plan) => flatten([...plan.steps, ...plan.onFailure]));
}

/** The given steps and all that they hold, in file order. Child workflows are not entered. */
export function flatten(steps: Step[]): Step[] {
  const all: Step[] = [];
  const add = (step: Step): void => {
    all.push(step);
    for (const list of listsIn(step)) list.forEach(add);
  };
  steps.forEach(add);
  return all;
}
