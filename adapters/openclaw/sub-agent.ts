import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Agent, Briefing, Conversation, OwnTool, Reply, Traits, Turn } from "../../src/agent/agent-port.js";
import type { Config } from "../../src/config/config.js";
import { sumUsage } from "../../src/core/budget.js";
import type { Usage } from "../../src/core/state.js";
import { FinalFault } from "../../src/steps/agent/agent-fault.js";
import { messageOf } from "../../src/system/log.js";
import { askTools } from "../agents/ask-tool.js";
import { ToolGuard } from "../agents/tool-guard.js";
import { unlessAborted } from "../agents/unless-aborted.js";
import { report } from "./activity.js";
import { agentIdOf } from "./agent-id.js";
import type { AgentEvent, HookEvent, Host, RunOutcome, SubAgents, TranscriptMessage } from "./host-port.js";
import { PLUGIN_ID, SESSION_MARK } from "./names.js";
import type { Sessions } from "./sessions.js";
import { objectionTo } from "./tool-calls.js";

/** Long, because a gateway that is stopping lets a run finish but admits no new wait for it. */
const WAIT_MS = 60 * 60_000;
const NOT_ADMITTED = /unavailable during gateway|gateway.*\b(unavailable|draining|closed)\b/i;
const PAUSE_MS = 200;
/** A run's outcome carries no more of the reply than this, and ends a longer one with an ellipsis. */
const OUTCOME_LENGTH = 4096;
const TRANSCRIPT_LENGTH = 1000;
/** The host shows its main agent the first 96 characters of each sub-agent's task, and this is all that it should see. */
const PREFACE =
  "[This is one step of a Cuegate workflow. The answer goes back to that workflow, and to no other agent or chat.]";

const MAX_STOPS = 3;
const AFTER_STOP =
  "[You were interrupted, for a reason that has nothing to do with this task. Check what is already done, and finish it.]";

type RunRequest = Parameters<SubAgents["run"]>[0];

/** Does agent steps as the host's sub-agents, each attempt in a session of its own, on the host's model and key. */
export class HostAgent implements Agent {
  private readonly briefings = new Map<string, Briefing>();
  /** The host leaves the session out of the events of a run that no client watches. */
  private readonly sessionsOfRuns = new Map<string, string>();

  constructor(
    private readonly host: Host,
    private readonly sessions: Sessions,
    private readonly config: () => Config,
  ) {}

  async open(briefing: Briefing): Promise<Conversation & { traits: Traits }> {
    const sessionKey = `agent:${agentIdOf(this.host)}${SESSION_MARK}${randomUUID()}`;
    const mayChooseModel = this.host.config().plugins?.entries?.[PLUGIN_ID]?.subagent?.allowModelOverride;
    const model = mayChooseModel ? briefing.model : undefined;
    await this.sessions.begin(sessionKey);
    this.briefings.set(sessionKey, briefing);
    return {
      // It has tools, but not the `load_skill` that the trait promises.
      traits: { session: true, systemPrompt: true },
      lacks: { mcpServers: briefing.mcpServers, model: mayChooseModel ? undefined : briefing.model },
      ask: (turn) => this.ask(sessionKey, briefing, turn, model),
      close: async () => {
        this.briefings.delete(sessionKey);
        this.sessions.end(sessionKey);
      },
    };
  }

  async close(): Promise<void> {
    await this.sessions.close();
  }

  runOf(session: string): string | undefined {
    return this.briefings.get(session)?.run;
  }

  /** The step's own tools, under the names that the manifest has for them. */
  toolsOf(session: string): OwnTool[] {
    const briefing = this.briefings.get(session);
    const tools = briefing ? [...askTools(briefing), ...(briefing.sessionTools ?? [])] : [];
    return tools.map((tool) => ({ ...tool, name: tool.name.replace(/^(?!cuegate_)/, "cuegate_") }));
  }

  hear(event: AgentEvent): void {
    const briefing = this.briefings.get(event.sessionKey ?? this.sessionsOfRuns.get(event.runId) ?? "");
    if (briefing) report(event, briefing);
  }

  async objectionTo(session: string, call: HookEvent): Promise<string | undefined> {
    const briefing = this.briefings.get(session);
    if (!briefing || briefing.signal.aborted) return "This step is over. Stop now.";
    if (this.toolsOf(session).some(({ name }) => name === call.toolName)) return undefined;
    const config = this.config();
    // The host runs the command, so no sandbox of ours is around it.
    return objectionTo(call, new ToolGuard(briefing, config, () => config.sandbox !== "none"));
  }

  private async ask(
    sessionKey: string,
    { workspace, tools, signal, emit }: Briefing,
    turn: Turn,
    model?: string,
  ): Promise<Reply> {
    const request = {
      sessionKey,
      message: [PREFACE, turn.now, turn.prompt].filter(Boolean).join("\n\n"),
      extraSystemPrompt: turn.system,
      model,
      cwd: workspace,
      promptMode: "minimal",
      lightContext: true,
      deliver: false,
      disableTools: tools?.length === 0 && this.toolsOf(sessionKey).length === 0,
    } as const;
    let outcome = await this.runOnce(request, signal);
    // The host files every plugin's sub-agent under the owner's main session, and stops it with that session's own.
    for (let stops = 0; stops < MAX_STOPS && wasStopped(outcome); stops++) {
      emit({ type: "text-withdrawn" });
      outcome = await this.runOnce({ ...request, message: `${request.message}\n\n${AFTER_STOP}` }, signal);
    }
    const { status, error, terminalReply } = outcome;
    if (status !== "ok") throw new Error(`OpenClaw's agent failed: ${error ?? status}`);
    const { text = "" } = terminalReply ?? {};
    const isCut = text.endsWith("…") && text.length > OUTCOME_LENGTH / 2;
    const messages = await this.lastTurn(sessionKey).catch((cause: Error) => {
      // This happens to a plugin that was installed or enabled while the gateway ran.
      if (isCut)
        throw new FinalFault(
          `OpenClaw would not give the whole answer (${cause.message}). Restart the gateway, and resume the run.`,
        );
      return [];
    });
    return { text: isCut ? textOf(messages.at(-1)) : text, usage: usageOf(messages) };
  }

  private async runOnce(request: RunRequest, signal: AbortSignal): Promise<RunOutcome> {
    signal.throwIfAborted();
    // The host takes this key for the run's id, so even its first event can be placed.
    const idempotencyKey = randomUUID();
    this.sessionsOfRuns.set(idempotencyKey, request.sessionKey);
    try {
      const { runId } = await whenAdmitted(() => this.host.subAgents.run({ ...request, idempotencyKey }), signal);
      return await this.outcomeOf(runId, signal);
    } finally {
      this.sessionsOfRuns.delete(idempotencyKey);
    }
  }

  private async outcomeOf(runId: string, signal: AbortSignal): Promise<RunOutcome> {
    for (;;) {
      const wait = whenAdmitted(() => this.host.subAgents.waitForRun({ runId, timeoutMs: WAIT_MS }), signal);
      const outcome = await unlessAborted(wait, signal);
      // A timeout is the wait's, unless the run has an end.
      if (outcome.status === "ok" || outcome.status === "error" || outcome.endedAt !== undefined) return outcome;
      await sleep(PAUSE_MS, undefined, { signal });
    }
  }

  private async lastTurn(sessionKey: string): Promise<TranscriptMessage[]> {
    const { messages } = await this.host.subAgents.getSessionMessages({ sessionKey, limit: TRANSCRIPT_LENGTH });
    return messages
      .slice(messages.findLastIndex(({ role }) => role === "user") + 1)
      .filter(({ role }) => role === "assistant");
  }
}

/**
 * A gateway that is starting or stopping admits no call, and runs that are taken up at a start come before it is ready.
 * The step waits: the call gets through, or the service stops and leaves the step interrupted.
 */
async function whenAdmitted<Result>(call: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (!NOT_ADMITTED.test(messageOf(error))) throw error;
    }
    await sleep(PAUSE_MS, undefined, { signal });
  }
}

function wasStopped({ status, stopReason = "", error = "" }: RunOutcome): boolean {
  return (
    status !== "ok" &&
    (["aborted", "rpc", "stop", "killed"].includes(stopReason) || /^(agent run )?(aborted|killed)$/i.test(error))
  );
}

function textOf({ content = "" }: TranscriptMessage = {}): string {
  return typeof content === "string"
    ? content
    : content.map(({ type, text }) => (type === "text" ? text : "")).join("");
}

function usageOf(messages: TranscriptMessage[]): Usage | undefined {
  let total: Usage | undefined;
  for (const { usage } of messages) {
    if (!usage) continue;
    const { input = 0, cacheRead = 0, cacheWrite = 0, output = 0, cost } = usage;
    total = sumUsage(total, {
      inputTokens: input + cacheRead + cacheWrite,
      outputTokens: output,
      usd: cost?.total || undefined,
    });
  }
  return total;
}
