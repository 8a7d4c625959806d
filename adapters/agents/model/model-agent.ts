import { generateText, type LanguageModelUsage, type ModelMessage, type ToolSet } from "ai";
import type { Usage } from "../../../src/core/state.js";
import type { Json } from "../../../src/definition/plan.js";
import { dig } from "../../../src/definition/render.js";
import { BUDGET_USED_UP, FinalFault } from "../../../src/steps/agent/agent-fault.js";
import type {
  Agent,
  Briefing,
  Conversation,
  PastTurn,
  Reply,
  Traits,
  Turn,
} from "../../../src/steps/agent/agent-port.js";
import { readImages } from "../../../src/steps/agent/images.js";
import { addressOf, type ModelAddress, type ModelConfig, splitModel } from "../../../src/steps/agent/model-address.js";
import { submitTool } from "../own-tools.js";
import type { AgentSetting } from "../setting.js";
import { languageModel } from "./language-model.js";
import { explain, isImageRefusal, isOverflow, isUnknownModel } from "./model-errors.js";
import { asToolSet, openToolbox, type Toolbox } from "./toolbox.js";

/** The AI SDK waits 2, 4 and 8 seconds, or as long as `Retry-After` says. */
const MAX_RETRIES = 3;
const VENDOR_CONTEXT_TOKENS = 128_000;

/** The built-in agent: a tool loop around a model's API. */
export function modelAgent(name: string, agent: ModelConfig, setting: AgentSetting): Agent {
  return {
    async open(briefing) {
      const address = addressOf(name, agent, setting.config().env);
      if ("problem" in address) throw new FinalFault(address.problem);
      return new ModelConversation(name, agent, address, briefing, await openToolbox(briefing, setting), setting);
    },
  };
}

class ModelConversation implements Conversation {
  readonly traits: Traits;
  readonly lacks: Conversation["lacks"];
  readonly contextTokens?: number;
  private readonly messages: ModelMessage[] = [];
  private history: PastTurn[] = [];
  private model: string;
  private requests = 0;

  constructor(
    private readonly name: string,
    agent: ModelConfig,
    private readonly address: ModelAddress,
    private readonly briefing: Briefing,
    private readonly toolbox: Toolbox,
    private readonly setting: AgentSetting,
  ) {
    // An empty list is how a role says that its model cannot call tools at all.
    const tools = briefing.tools?.length !== 0;
    this.traits = { session: true, systemPrompt: true, history: true, tools, structuredOutput: tools };
    const hint = splitModel(briefing.model ?? agent.model);
    const isCompatible = address.provider === "openai-compatible";
    const isForeign = hint.provider !== undefined && hint.provider !== address.provider;
    this.model = isForeign ? address.model : hint.model;
    this.lacks = { ...toolbox.lacks, model: isForeign ? briefing.model : undefined };
    this.contextTokens = agent.contextTokens ?? (isCompatible ? undefined : VENDOR_CONTEXT_TOKENS);
  }

  async ask(turn: Turn): Promise<Reply> {
    const { note, signal } = this.briefing;
    this.history = turn.history ?? this.history;
    let images = await readImages(turn.images ?? [], note);
    for (;;) {
      const before = this.requests;
      const pictures = images.map(({ data, mimeType }) => ({
        type: "image" as const,
        image: data,
        mediaType: mimeType,
      }));
      const content = images.length > 0 ? [{ type: "text" as const, text: turn.prompt }, ...pictures] : turn.prompt;
      try {
        return await this.loop(turn, { role: "user", content });
      } catch (error) {
        signal.throwIfAborted();
        // Once tools have run, starting the turn again would run them twice.
        const canRedo = this.requests === before;
        if (canRedo && this.history.length > 0 && isOverflow(error)) {
          this.history = this.history.slice(Math.ceil(this.history.length / 2));
        } else if (canRedo && images.length > 0 && isImageRefusal(error)) {
          note(`The model "${this.model}" did not take the pictures, so it was given only their paths.`);
          images = [];
        } else if (canRedo && this.model !== this.address.model && isUnknownModel(error)) {
          note(`The agent "${this.name}" lacks the model "${this.model}", so "${this.address.model}" was used.`);
          this.model = this.address.model;
        } else throw explain(error, this.name, this.address);
      }
    }
  }

  close(): Promise<void> {
    return this.toolbox.close();
  }

  private async loop(turn: Turn, question: ModelMessage): Promise<Reply> {
    const { toolRounds } = this.setting.config().limits;
    let report: Json | undefined;
    let hasBudget = true;
    const submit = turn.schema && submitTool(turn.schema, (given) => (report = given));
    const tools: ToolSet = {
      ...(turn.stage === "repair" ? {} : this.toolbox.tools),
      ...asToolSet(submit ? [submit] : []),
    };
    const past = this.history.flatMap(({ user, assistant }): ModelMessage[] => [
      { role: "user", content: user },
      { role: "assistant", content: assistant },
    ]);
    const result = await generateText({
      model: await languageModel({ ...this.address, model: this.model }),
      system: turn.system,
      messages: [...past, ...this.messages, question],
      tools,
      abortSignal: this.briefing.signal,
      maxRetries: MAX_RETRIES,
      providerOptions: { openai: { store: false } },
      onStepFinish: ({ usage }) => {
        this.requests++;
        hasBudget = this.briefing.spend(usageOf(usage));
      },
      stopWhen: ({ steps }) =>
        report !== undefined || !hasBudget || steps.length > toolRounds || steps.at(-1)?.finishReason === "length",
    });
    this.briefing.signal.throwIfAborted();

    const { finishReason, text, toolCalls, response } = result;
    const refusal = refusalIn(response.body as Json);
    if (finishReason === "length") {
      throw new Error("the model's reply was cut off at its output limit. Ask for less, or split the step.");
    }
    if (finishReason === "content-filter" || refusal) {
      throw new FinalFault(
        `the model refused the task${refusal ? ` ("${refusal}")` : ""}. Reword the prompt, or use another model.`,
      );
    }
    if (finishReason === "error")
      throw new Error("the provider reported an error part-way through the reply. Try again.");
    if (report === undefined && toolCalls.length > 0) {
      const tooMany = `the agent was still calling tools after ${toolRounds} rounds. Narrow the task, or raise \`limits.toolRounds\`.`;
      throw hasBudget ? new Error(tooMany) : new FinalFault(BUDGET_USED_UP);
    }
    this.messages.push(question, ...response.messages);
    return { text, report };
  }
}

function usageOf({ inputTokens = 0, outputTokens = 0, raw }: LanguageModelUsage): Usage {
  return { inputTokens, outputTokens, usd: typeof raw?.cost === "number" ? raw.cost : undefined };
}

/** OpenAI's chat API gives a refusal in a field of its own, which the AI SDK drops. */
function refusalIn(body: Json): string | undefined {
  const refusal = dig(body, ["choices", "0", "message", "refusal"]);
  return typeof refusal === "string" ? refusal : undefined;
}
