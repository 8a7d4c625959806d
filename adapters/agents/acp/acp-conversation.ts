import type {
  ContentBlock,
  NewSessionRequest,
  NewSessionResponse,
  PromptResponse,
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionUpdate,
} from "@agentclientprotocol/sdk";
import type { Briefing, Conversation, Reply, Traits, Turn } from "../../../src/agent/agent-port.js";
import { mayAsk, OWN_SERVER } from "../../../src/agent/tool-lists.js";
import type { Config } from "../../../src/config/config.js";
import type { Json } from "../../../src/definition/plan.js";
import { BUDGET_USED_UP, FinalFault } from "../../../src/steps/agent/agent-fault.js";
import { readImages } from "../../../src/steps/agent/images.js";
import { sandboxProblem } from "../../../src/steps/script/confine.js";
import { shorten } from "../../../src/system/shorten.js";
import { ToolGuard } from "../tool-guard.js";
import { isClaudeCodeTool } from "../tool-names.js";
import { unlessAborted } from "../unless-aborted.js";
import type { AgentProcess } from "./agent-process.js";
import type { Lease } from "./pool.js";
import { canReopen, reopenSession } from "./reopen-session.js";
import { chooseMode, chooseModel, claudeOptions, describeServer } from "./session-options.js";
import type { SessionTools } from "./session-tools.js";
import { stopFault } from "./stop-fault.js";
import { actionOf, describeCall } from "./tool-calls.js";
import type { ToolServer } from "./tool-server.js";
import { TurnRecord } from "./turn-record.js";
import { TurnUsage } from "./turn-usage.js";

/** An agent that takes longer than this to stop a turn or close a session is hung. */
const PATIENCE_MS = 3000;

/** Gemini CLI forgets a cancelled turn, the task included. Any agent that is not known to do better ends its turn first. */
const KEEP_A_CANCELLED_TURN = ["claude", "codex", "opencode"] as const;

/** One ACP session. */
export class AcpConversation implements Conversation {
  readonly traits: Traits;
  readonly contextTokens = 100_000;
  readonly takesSecrets = true;
  lacks: Conversation["lacks"];
  isResumed = false;
  private readonly process: AgentProcess;
  private sessionId?: string;

  private withdraw?: () => void;
  private turn = new TurnRecord(() => {});
  /** The request that the agent has not answered yet. */
  private pending?: Promise<unknown>;
  private isSteerable = false;
  /** What a person said, for which the turn is being stopped. */
  private steering?: string;
  private usd = 0;
  private hasBudget = true;
  private readonly halt = new AbortController();
  private readonly signal: AbortSignal;
  private readonly guard: ToolGuard;
  private readonly usage: TurnUsage;

  constructor(
    private readonly lease: Lease,
    private readonly briefing: Briefing,
    private readonly offered: SessionTools,
    config: Config,
  ) {
    this.process = lease.process;
    this.usage = new TurnUsage(this.process.is("hermes"));
    this.signal = AbortSignal.any([briefing.signal, this.halt.signal]);
    this.guard = new ToolGuard(
      { ...briefing, signal: this.signal },
      config,
      () => sandboxProblem(config) !== undefined,
    );
    const { mcpCapabilities, sessionCapabilities } = this.process.about?.agentCapabilities ?? {};
    const hasMcp = mcpCapabilities?.http === true;
    this.traits = {
      session: true,
      systemPrompt: Boolean(sessionCapabilities?.systemPrompt),
      tools: hasMcp,
      files: true,
      structuredOutput: hasMcp,
    };
  }

  get session(): Json | undefined {
    return this.sessionId && canReopen(this.process) ? { id: this.sessionId, usd: this.usd } : undefined;
  }

  async begin(model: string | undefined, toolServer: () => Promise<ToolServer>): Promise<void> {
    const { process, briefing } = this;
    const { identity } = briefing;
    const { own, choice } = this.offered;
    const { whole, wanted, otherTools, unknownServers } = choice;
    const capabilities = process.about?.agentCapabilities ?? {};
    // Hermes calls any tool of a server without asking, so it is given none of which the role may use only a part.
    const isGiven = (name: string): boolean => !process.is("hermes") || this.offered.isUnrestricted(name);
    const servers = wanted.flatMap(
      ([name, server]) => (isGiven(name) && describeServer(name, server, capabilities)) || [],
    );
    if (own.length > 0 && this.traits.tools) {
      const { url, withdraw } = await (await toolServer()).offer(own);
      this.withdraw = withdraw;
      servers.push({ type: "http", name: OWN_SERVER, url, headers: [] });
    }
    const names = servers.map(({ name }) => name);

    const open = async (): Promise<void> => {
      const settings: NewSessionRequest = {
        cwd: briefing.workspace,
        mcpServers: servers,
        ...(process.is("claude") && { _meta: claudeOptions(briefing.disallowedTools) }),
        ...(identity &&
          this.traits.systemPrompt && {
            systemPrompt: { mode: "append", content: [{ type: "text", text: identity }] },
          }),
      };
      const session =
        (await this.resume(settings)) ??
        (await process.call(process.connection.agent.request("session/new", settings)));
      this.sessionId = session.sessionId;
      process.listeners.set(session.sessionId, {
        onUpdate: (update) => this.hear(update),
        onPermission: (request) => this.answer(request, names),
      });
      await chooseMode(process, session, this.guard.hasFreeHand());
      const hasModel = briefing.model !== undefined && (await chooseModel(process, session, briefing.model));
      if (!hasModel && model !== undefined && !(await chooseModel(process, session, model))) {
        briefing.note(`The agent "${process.name}" does not offer the model "${model}" over ACP, so it used its own.`);
      }
      // An agent does not list its tools, so any beyond the usual ones are passed on as hints.
      const isThere = (tool: string): boolean =>
        (process.is("claude") && isClaudeCodeTool(tool)) || names.some((name) => tool.startsWith(`mcp__${name}__`));
      this.lacks = {
        tools: [
          ...otherTools.filter((tool) => !isThere(tool)),
          ...(mayAsk(briefing) && !this.traits.tools ? ["ask"] : []),
        ],
        mcpServers: [...unknownServers, ...whole.filter((name) => !names.includes(name))],
        model: hasModel ? undefined : briefing.model,
      };
    };
    await this.wait(open());
  }

  async ask({ stage, prompt, images = [], now }: Turn): Promise<Reply> {
    const { process, briefing, sessionId = "" } = this;
    const takesImages = process.about?.agentCapabilities?.promptCapabilities?.image === true;
    if (images.length > 0 && !takesImages)
      briefing.warn(`The agent "${process.name}" takes no pictures, so it was given only their paths.`);
    const pictures = await readImages(takesImages ? images : [], briefing.warn);
    const blocks: ContentBlock[] = [
      // Agents run a prompt that starts with a slash as one of their own commands.
      { type: "text", text: prompt.startsWith("/") ? `Task: ${prompt}` : prompt },
      ...pictures.map((picture) => ({ type: "image" as const, ...picture })),
      ...(now ? [{ type: "text" as const, text: `\n\n${now}` }] : []),
    ];
    this.turn = new TurnRecord(stage === "execute" ? briefing.emit : withoutText(briefing.emit));
    this.offered.report = undefined;
    this.isSteerable = stage === "execute" && KEEP_A_CANCELLED_TURN.some((product) => process.is(product));
    const response = await this.wait(
      process.call(process.connection.agent.request("session/prompt", { sessionId, prompt: blocks })),
    );
    this.isSteerable = false;
    const hasUsage = this.count(response);
    const { turn, steering } = this;
    this.steering = undefined;
    const answers = await unlessAborted(this.offered.lateAnswers.take(), this.signal);
    if (answers || steering) {
      briefing.emit({ type: "text-withdrawn" });
      return this.ask({ stage, prompt: [answers, steering].filter(Boolean).join("\n\n") });
    }
    const stopReason = turn.endsOnDenial && response.stopReason === "end_turn" ? "cancelled" : response.stopReason;
    if (stopReason !== "end_turn") throw stopFault(`the agent "${process.name}"`, stopReason);
    const said = turn.end();
    // Hermes too ends a failed turn with the error as its answer, and only the lack of usage tells it from a good one.
    if (turn.hasFailed || (process.is("hermes") && !hasUsage)) throw process.failure(said.text);
    return { ...said, report: this.offered.report };
  }

  async close(): Promise<void> {
    const { process, sessionId, pending } = this;
    const { agent } = process.connection;
    const finish = async (): Promise<void> => {
      // This also answers any open permission request, as a client that cancels must.
      this.halt.abort();
      if (pending && sessionId) await agent.notify("session/cancel", { sessionId });
      const response = await pending?.catch(() => undefined);
      if (response) this.count(response as PromptResponse);
      if (this.sessionId && process.about?.agentCapabilities?.sessionCapabilities?.close) {
        await agent.request("session/close", { sessionId: this.sessionId });
      }
    };
    const patience = AbortSignal.timeout(PATIENCE_MS);
    // A process that has already died has nothing left to close.
    await unlessAborted(finish(), patience).catch(() => {});
    process.listeners.delete(this.sessionId ?? "");
    this.withdraw?.();
    await this.lease.release(patience.aborted);
  }

  /** Gives nothing when the step has no session to go on in, or the agent no longer has it. */
  private async resume(settings: NewSessionRequest): Promise<NewSessionResponse | undefined> {
    const { process, briefing } = this;
    const earlier = briefing.continues?.session as { id: string; usd: number } | undefined;
    if (!earlier || !canReopen(process)) return undefined;
    const session = await reopenSession(process, earlier.id, settings, this.signal);
    if (!session)
      briefing.note(`The agent "${process.name}" no longer had its session, so it was told what had been said.`);
    // opencode adds up a session's stored messages, where the others count from when they opened it.
    else if (process.is("opencode")) this.usd = earlier.usd;
    this.isResumed = session !== undefined;
    return session;
  }

  /** When the wait is cut short, the request stays pending, and `close` sees it stopped. */
  private wait<T>(request: Promise<T>): Promise<T> {
    this.pending = request;
    return unlessAborted(
      request.finally(() => (this.pending = undefined)),
      this.signal,
    );
  }

  private async answer(
    { toolCall, options }: RequestPermissionRequest,
    servers: string[],
  ): Promise<RequestPermissionResponse> {
    const { turn, signal } = this;
    const call = turn.complete(toolCall);
    const action = actionOf(call, servers);
    // Our own server offers a session only what its role may use.
    const isOurs = action.kind === "server" && action.server === OWN_SERVER;
    // A client that has cancelled must answer so.
    if (this.steering !== undefined) return { outcome: { outcome: "cancelled" } };
    const isAllowed = isOurs || (await this.guard.objectionTo(action, () => describeCall(call))) === undefined;
    turn.endsOnDenial ||= !isAllowed;
    // Nothing is ever allowed for good.
    const option = options.find(({ kind }) => kind === (isAllowed ? "allow_once" : "reject_once"));
    return {
      outcome:
        option && !signal.aborted ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" },
    };
  }

  private hear(update: SessionUpdate): void {
    this.briefing.markActive?.();
    this.turn.add(update);
    if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") this.steer();
    if (update.sessionUpdate === "notice" && update.severity !== "info") {
      this.briefing.note(`The agent "${this.process.name}" warns: ${shorten(update.title, 300)}`);
    }
    if (this.turn.isTooLong)
      this.halt.abort(new Error("the agent's reply is over the limit of 16 MiB. Have it write a file instead."));
    // A turn that is only finishing its answer is paid for already, so it is stopped at its next piece of work.
    if (!this.hasBudget && update.sessionUpdate === "tool_call") this.halt.abort(new FinalFault(BUDGET_USED_UP));
    if (update.sessionUpdate !== "usage_update" || update.cost?.currency !== "USD") return;
    // The cost is that of the whole session so far.
    const usd = Math.max(0, update.cost.amount - this.usd);
    this.usd = update.cost.amount;
    this.hasBudget = this.briefing.spend({ inputTokens: 0, outputTokens: 0, usd });
  }

  /** ACP has no message in mid-turn, and a turn may be all of the work. So it is stopped between calls, and taken up anew. */
  private steer(): void {
    const { process, briefing, sessionId = "" } = this;
    if (!this.isSteerable || !this.turn.isBetweenCalls) return;
    this.steering = briefing.takeMessages();
    if (this.steering === undefined) return;
    this.isSteerable = false;
    // If the process is gone, the turn fails by itself.
    process.connection.agent.notify("session/cancel", { sessionId }).catch(() => {});
  }

  /** False when the response tells of no usage. */
  private count(response: PromptResponse): boolean {
    const usage = this.usage.of(response);
    if (usage && usage.inputTokens + usage.outputTokens > 0) this.briefing.spend(usage);
    return usage !== undefined;
  }
}

/** What an agent says as it prepares or reports is not its answer. */
function withoutText(emit: Briefing["emit"]): Briefing["emit"] {
  return (activity) => {
    if (activity.type !== "text" && activity.type !== "text-withdrawn") emit(activity);
  };
}
