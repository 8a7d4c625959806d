import { join } from "node:path";
import type { Conversation, Traits } from "../../agent/agent-port.js";
import { lookupOf } from "../../core/lookup.js";
import type { StepTask } from "../../core/task.js";
import { type AgentStep, flatten, type Plan, type Role } from "../../definition/plan.js";
import { asText, renderText } from "../../definition/render.js";
import type { Assignment } from "../../prompt/turns.js";
import { imageType } from "./images.js";

export function roleOf(plan: Plan, step: AgentStep): Role | undefined {
  return step.role === undefined ? undefined : plan.roles[step.role];
}

export function agentNameOf(plan: Plan, step: AgentStep): string {
  return step.agent ?? roleOf(plan, step)?.agent ?? plan.agent ?? "default";
}

/** The agent of each of a plan's own agent steps. */
export function agentsOf(plan: Plan): string[] {
  return flatten([...plan.steps, ...plan.onFailure]).flatMap((step) =>
    step.kind === "agent" ? [agentNameOf(plan, step)] : [],
  );
}

export function hintsOf({ plan, step }: StepTask<AgentStep>): Pick<Role, "tools" | "mcpServers" | "model"> {
  const role = roleOf(plan, step);
  const model = step.model ?? role?.model;
  return {
    tools: step.tools ?? role?.tools,
    mcpServers: role?.mcpServers,
    model: model === "inherit" ? undefined : model,
  };
}

/** What a step asks of any agent. `lacking` and `history` are filled in once the agent is known. */
export function assignmentOf(task: StepTask<AgentStep>): Assignment {
  const { plan, step, feedback } = task;
  const lookup = lookupOf(task);
  const role = roleOf(plan, step);
  const isSession = plan.mode === "session";
  const identities = new Set(
    [role?.identity ?? role?.systemPrompt, isSession ? plan.description : undefined].map((text) => text?.trim()),
  );
  const request = isSession ? sessionTask(task) : renderText(step.prompt, lookup);
  return {
    identity: [...identities].filter(Boolean).join("\n\n") || undefined,
    stages: step.continues?.inheritsRole
      ? {}
      : { prepare: role?.prepare, execute: role?.execute, report: role?.report },
    guidance: [plan.guidance, step.guidance].flatMap((rules) => (rules ? [renderText(rules, lookup)] : [])),
    task: request,
    skills: (role?.skills ?? []).flatMap((name) => (Object.hasOwn(plan.skills, name) && plan.skills[name]) || []),
    schema: step.schema,
    out: task.out?.path,
    lacking: [],
    secrets: step.secrets,
    previous: feedback === undefined ? undefined : task.previous,
    feedback,
    lastError: task.lastError,
    history: [],
    images: task.run.attachments
      .filter(({ name }) => imageType(name) && request.includes(name))
      .map(({ name }) => join(task.run.workspace, name)),
  };
}

/** The values that were filled into a step's prompt, as text. */
export function valuesOf({ plan, step, run, values, previous }: StepTask<AgentStep>): string[] {
  const lookup = lookupOf({ run, values });
  const parts = [step.prompt, plan.guidance, step.guidance].flatMap((template) => template ?? []);
  const referred = parts.map((part) => (typeof part === "string" ? "" : lookup(part)));
  const { text, payload } = run.trigger;
  const sent = plan.mode === "session" ? [text?.trim(), values.inputs, payload] : [];
  return [...referred, ...sent, previous].map(asText);
}

/** Making a clock, or asking one for its zone, takes longer than the rest of a step. */
const clocks = new Map<string | undefined, { format: Intl.DateTimeFormat; zone: string }>();

/** Such as `[Now: Saturday, 2027-01-02 16:05, Asia/Taipei (GMT+08:00)]`. */
export function nowLine(time: number, timeZone: string | undefined): string {
  const clock = clocks.get(timeZone) ?? clockIn(timeZone);
  clocks.set(timeZone, clock);
  const parts = Object.fromEntries(clock.format.formatToParts(time).map(({ type, value }) => [type, value]));
  const { weekday, year, month, day, hour, minute, timeZoneName } = parts;
  return `[Now: ${weekday}, ${year}-${month}-${day} ${hour}:${minute}, ${clock.zone} (${timeZoneName})]`;
}

function clockIn(timeZone: string | undefined): { format: Intl.DateTimeFormat; zone: string } {
  const format = new Intl.DateTimeFormat("en", {
    weekday: "long",
    year: "numeric",
    month: "2-digit",
    day: "2-digit",
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
    timeZoneName: "longOffset",
    timeZone,
  });
  return { format, zone: timeZone ?? format.resolvedOptions().timeZone };
}

/** Names each of the role's hints that this conversation cannot follow. */
export function lackingIn(
  task: StepTask<AgentStep>,
  { traits, lacks }: Pick<Conversation, "lacks"> & { traits: Traits },
): string[] {
  const { tools = [], mcpServers = [], model } = lacks ?? (traits.tools ? {} : { ...hintsOf(task), model: undefined });
  const skills = (roleOf(task.plan, task.step)?.skills ?? []).filter((name) => !Object.hasOwn(task.plan.skills, name));
  const named = (kind: string, names: string[]): string[] =>
    names.length === 0
      ? []
      : [`the ${kind}${names.length > 1 ? "s" : ""} ${names.map((name) => `"${name}"`).join(", ")}`];
  return [
    ...named("tool", tools),
    ...named("MCP server", mcpServers),
    ...named("skill", skills),
    ...named("model", model ? [model] : []),
  ];
}

function sessionTask({ run, step, plan, values }: StepTask<AgentStep>): string {
  const { inputs } = values;
  const lookup = lookupOf({ run, values });
  const { source, time, text, user, payload } = run.trigger;
  const sender = user ? ` from ${user.name ?? user.id}` : "";
  const files = run.attachments.map(({ name }) => name);
  const standing = (): string => renderText(step.prompt, lookup).trim() || plan.description || "Carry out your task.";
  return [
    `[Trigger: ${source}${sender}, at ${time}]`,
    text?.trim() || standing(),
    files.length > 0 && `Attached, in the workspace: ${files.join(", ")}`,
    Object.keys(inputs).length > 0 && `Inputs: ${asText(inputs)}`,
    // A message's payload would only repeat it.
    !text && payload && `Payload: ${asText(payload)}`,
  ]
    .filter(Boolean)
    .join("\n");
}
