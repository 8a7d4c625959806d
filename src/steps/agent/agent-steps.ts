import type { Agent } from "../../agent/agent-port.js";
import type { AgentConfig, Config } from "../../config/config.js";
import type { Exchange } from "../../core/state.js";
import type { Outcome, StepTask, Success } from "../../core/task.js";
import type { AgentStep, Plan } from "../../definition/plan.js";
import type { TaskContext } from "../../engine/executor-port.js";
import type { Store } from "../../engine/store-port.js";
import { renderTurns } from "../../prompt/turns.js";
import { type Log, messageOf } from "../../system/log.js";
import { withoutSecrets } from "../../system/redact.js";
import { readAgentSecrets } from "../secrets.js";
import { warningMessages } from "../warnings.js";
import { FinalFault } from "./agent-fault.js";
import { agentNameOf, agentsOf, assignmentOf, hintsOf, lackingIn, nowLine, roleOf } from "./assignment.js";
import { textsOfAttachments } from "./attached-files.js";
import { keepConversation, readEarlier, takeUp, WorkLog } from "./continuation.js";
import { Dialogue } from "./dialogue.js";
import { type AgentTry, patienceOf, tryInTurn, withFallbacks } from "./fallback.js";
import { estimateTokens, readHistory, sessionSpace } from "./history.js";
import { IdleClock } from "./idle.js";
import { Messages } from "./messages.js";
import { addressOf, DEFAULT_CONTEXT_TOKENS, isModelConfig } from "./model-address.js";
import { agentsUnderCostLimit, COST_UNKNOWN, priceToApply, whyUnpriced } from "./prices.js";
import { repoInstructions } from "./repo-instructions.js";
import type { OpenSessionTools } from "./session-tools-port.js";

/** The rest of the context is for tools, their results and the answer. */
const HISTORY_SHARE = 0.5;

export interface AgentStepsOptions {
  config: () => Config;
  store: Pick<Store, "records" | "blob">;
  /** A host's own agents. They win over configured ones of the same name. */
  agents: Record<string, Agent>;
  openAgent: (name: string, config: AgentConfig) => Promise<Agent>;
  openSessionTools?: OpenSessionTools;
  log: Log;
}

export interface AgentSteps {
  perform(task: StepTask<AgentStep>, context: TaskContext): Promise<Outcome>;
  /** The agents that the plan and its children need and this process lacks, each with the line to add. */
  missing(plan: Plan): string[];
  /** The prompts that an agent with every trait would be sent. Nothing is started. */
  preview(task: StepTask<AgentStep>): Exchange[];
  close(): Promise<void>;
}

/** What the agents of one attempt share, when one falls back on another. */
interface AgentAttempt {
  task: StepTask<AgentStep>;
  context: TaskContext;
  dialogue: Dialogue;
  idle: IdleClock;
}

export function createAgentSteps({
  config,
  store,
  agents,
  openAgent,
  openSessionTools,
  log,
}: AgentStepsOptions): AgentSteps {
  /** By name and settings, so that an edit takes effect while steps on the old settings finish. */
  const opened = new Map<string, Promise<Agent>>();

  function problemWith(name: string): string | undefined {
    if (Object.hasOwn(agents, name)) return undefined;
    const { agents: entries, env, home } = config();
    const settings = Object.hasOwn(entries, name) ? entries[name] : undefined;
    if (!settings) {
      const [other] = Object.keys(entries);
      const shortcut = name === "default" ? ", or set CUEGATE_MODEL=anthropic/MODEL" : "";
      return `No agent called "${name}" is configured. Add \`agents: { ${name}: { model: anthropic/MODEL } }\` to ${home}/cuegate.yaml${shortcut}.${other ? ` Or put \`agent: ${other}\` in the workflow.` : ""}`;
    }
    const address = isModelConfig(settings) ? addressOf(name, settings, env) : undefined;
    return address && "problem" in address ? address.problem : undefined;
  }

  function agentFor(name: string): Agent | Promise<Agent> {
    const problem = problemWith(name);
    if (problem) throw new FinalFault(problem);
    if (Object.hasOwn(agents, name)) return agents[name] as Agent;
    const settings = config().agents[name] as AgentConfig;
    const key = JSON.stringify([name, settings]);
    const agent = opened.get(key) ?? openAgent(name, settings);
    opened.set(key, agent);
    agent.catch(() => opened.delete(key));
    return agent;
  }

  /** The config's agents, less those whose place a host's has taken. */
  function configured(): Config["agents"] {
    return Object.fromEntries(Object.entries(config().agents).filter(([name]) => !Object.hasOwn(agents, name)));
  }

  function converse(attempt: AgentAttempt): Promise<Success> {
    const { task, dialogue } = attempt;
    const names = withFallbacks(agentNameOf(task.plan, task.step), configured());
    const tryAgent = (agent: AgentTry): Promise<Success> =>
      dialogue.with(agent.name, () => converseWith(agent, attempt));
    return tryInTurn(names, dialogue, tryAgent, config().secrets);
  }

  async function converseWith(
    { name, hasFallback, handover, watch }: AgentTry,
    { task, context, dialogue, idle }: AgentAttempt,
  ): Promise<Success> {
    const { run, plan, step } = task;
    const assignment = assignmentOf(task);
    if (handover) assignment.guidance.push(handover);
    const messages = new Messages(context);
    dialogue.messages = messages;
    dialogue.price = priceToApply(configured()[name]);
    const earlier = step.continues && (await readEarlier(task, store, config().secrets));
    if (run.checkout && !earlier) assignment.guidance.unshift(...(await repoInstructions(run)));
    const isOwn = step.continues?.isOwn;
    // It has prepared already, and its last answer is in the conversation.
    if (isOwn && earlier) assignment.stages.prepare = assignment.previous = undefined;
    const ownsSession = step.continues?.isAlone && earlier?.session?.agent === name;
    const work = step.isContinued && new WorkLog();
    const warn = (text: string): void => void dialogue.warnings.add(text);
    const readAttachments = (): Promise<string> =>
      textsOfAttachments(assignment.task, run, { signal: context.signal, warn });
    const acting = plan.workflows && (await openSessionTools?.(task, context));
    const conversation = await (await agentFor(name)).open({
      ...hintsOf(task),
      run: run.id,
      step: task.key,
      workspace: run.workspace,
      disallowedTools: roleOf(plan, step)?.disallowedTools,
      readable: [...run.readable, ...assignment.skills.flatMap(({ folder }) => folder ?? [])],
      identity: assignment.identity,
      skills: assignment.skills,
      sessionTools: acting?.tools,
      schema: assignment.schema,
      secrets: step.secrets && readAgentSecrets(step.secrets, config()),
      continues: earlier && { session: ownsSession ? earlier.session?.handle : undefined },
      signal: idle.signal,
      markActive: idle.markActive,
      patienceMs: hasFallback ? patienceOf(step) : undefined,
      askPermission: (request, terms) => idle.paused(context.askPermission(request, terms)),
      askPerson: (question, options) => idle.paused(context.askPerson(question, options)),
      takeMessages: messages.take,
      note: (text) => dialogue.notes.add(text),
      warn,
      readAttachments,
      emit(activity) {
        idle.markActive();
        watch(activity);
        work?.add(activity);
        context.emit(activity);
      },
      spend: dialogue.spend,
    });
    try {
      assignment.now = nowLine(Date.now(), config().timezone);
      const added = messages.takeEarlier();
      if (added) assignment.guidance.push(added);
      if (!conversation.traits.session) context.declineMessages(messages.heard);
      assignment.lacking = lackingIn(task, conversation);
      if (conversation.traits.files === false) assignment.task += await readAttachments();
      for (const hint of assignment.lacking)
        dialogue.notes.add(`The agent "${name}" lacks ${hint}; it was told so in words.`);
      if (step.secrets?.length && !conversation.takesSecrets)
        throw new FinalFault(
          `the agent "${name}" runs no commands that could be given "secrets". Add bash to its tools, or use another agent.`,
        );

      const { contextTokens = DEFAULT_CONTEXT_TOKENS } = conversation;
      const room = (): number => contextTokens * HISTORY_SHARE - estimateTokens(JSON.stringify(assignment));
      if (earlier || (step.continues && !isOwn)) takeUp(earlier, assignment, conversation, room(), dialogue.notes);
      if (plan.mode !== "session") {
        const answer = await dialogue.hold(conversation, assignment);
        if (!work) return { ok: true, ...answer };
        const session = conversation.session === undefined ? undefined : { agent: name, handle: conversation.session };
        const kept = keepConversation(earlier, { assignment, log: work, answer, session }, context, config().secrets);
        return { ok: true, ...answer, conversation: kept };
      }

      const history = await readHistory(store, sessionSpace(plan.name, run.audience[0]), room(), config().secrets);
      const answer = await dialogue.hold(conversation, { ...assignment, history: history.turns });
      const records = history.append({ user: assignment.task, assistant: answer.result });
      return {
        ok: true,
        ...answer,
        records,
        messages: acting?.files.length ? [{ text: "", files: acting.files }] : [],
      };
    } finally {
      await conversation.close?.()?.catch((error) => log.warn({ agent: name }, messageOf(error)));
    }
  }

  async function perform(task: StepTask<AgentStep>, context: TaskContext): Promise<Outcome> {
    const dialogue = new Dialogue(task, context);
    const idle = new IdleClock(task.step.idleTimeoutMs, context.signal);
    let outcome: Outcome;
    try {
      const answer = await converse({ task, context, dialogue, idle });
      const hasCostLimit = task.budgets?.some(({ usd }) => usd !== undefined);
      if (hasCostLimit && dialogue.usage?.usd === undefined) dialogue.warnings.add(COST_UNKNOWN);
      const messages = [...(warningMessages(task, [...dialogue.warnings]) ?? []), ...(answer.messages ?? [])];
      outcome = { ...answer, heard: dialogue.messages?.heard, messages };
    } catch (error) {
      outcome = { ok: false, error: messageOf(idle.fault ?? error), final: error instanceof FinalFault };
    } finally {
      idle.stop();
    }
    const { usage, transcript, notes } = dialogue;
    return { ...outcome, usage, agents: dialogue.agents, transcript, notes: [...notes, ...dialogue.warnings] };
  }

  return {
    perform,
    missing(root) {
      const own = configured();
      const limited = new Set(agentsUnderCostLimit(root).flatMap((name) => withFallbacks(name, own)));
      return [
        ...[...new Set([root, ...Object.values(root.children)].flatMap(agentsOf))].flatMap(
          (name) => problemWith(name) ?? [],
        ),
        ...Object.entries(own).flatMap(([name, agent]) => (limited.has(name) && whyUnpriced(name, agent)) || []),
      ];
    },
    preview(task) {
      const turns = renderTurns(assignmentOf(task), {
        session: true,
        systemPrompt: true,
        tools: true,
        structuredOutput: true,
      });
      return withoutSecrets(
        turns.map(({ stage, system, prompt }) => ({ stage, system, prompt })),
        config().secrets,
      );
    },
    async close() {
      const ours = [...opened.values()];
      opened.clear();
      await Promise.allSettled(
        [...ours, ...new Set(Object.values(agents))].map(async (agent) => (await agent).close?.()),
      );
    },
  };
}
