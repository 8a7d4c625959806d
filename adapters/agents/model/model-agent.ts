import { generateText, type LanguageModelUsage, type ToolSet, type UserModelMessage } from "ai";
import type { Agent, Briefing, Conversation, Reply, Traits, Turn } from "../../../src/agent/agent-port.js";
import type { Usage } from "../../../src/core/state.js";
import type { Json } from "../../../src/definition/plan.js";
import { BUDGET_USED_UP, FinalFault } from "../../../src/steps/agent/agent-fault.js";
import { readImages } from "../../../src/steps/agent/images.js";
import { addressOf, type ModelAddress, type ModelConfig, splitModel } from "../../../src/steps/agent/model-address.js";
import { submitTool } from "../own-tools.js";
import type { AgentSetting } from "../setting.js";
import { languageModel } from "./language-model.js";
import { Memory } from "./memory.js";
import { explain, isImageRefusal, isOverflow, isUnknownModel } from "./model-errors.js";
import { asToolSet, openToolbox, type Toolbox } from "./toolbox.js";

/** The AI SDK waits 2, 4 and 8 seconds, or as long as `Retry-After` says if that is under a minute. */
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
  private readonly memory = new Memory();
  private model: string;
  /** The requests answered in this turn. */
  private rounds = 0;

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
    const { memory } = this;
    const images = await readImages(turn.images ?? [], note);
    const pictures = images.map(({ data, mimeType }) => ({ type: "image" as const, image: data, mediaType: mimeType }));
    const question: UserModelMessage = { role: "user", content: [{ type: "text", text: turn.prompt }, ...pictures] };
    let hasPictures = pictures.length > 0;
    memory.history = turn.history ?? memory.history;
    memory.messages.push(question);
    this.rounds = 0;
    // Each finished round is in the memory, so going on after a refused request runs no tool twice.
    for (;;) {
      try {
        return await this.loop(turn);
      } catch (error) {
        signal.throwIfAborted();
        if (isOverflow(error) && memory.shrink()) continue;
        if (hasPictures && isImageRefusal(error)) {
          note(`The model "${this.model}" did not take the pictures, so it was given only their paths.`);
          question.content = turn.prompt;
          hasPictures = false;
        } else if (this.model !== this.address.model && isUnknownModel(error)) {
          note(`The agent "${this.name}" lacks the model "${this.model}", so "${this.address.model}" was used.`);
          this.model = this.address.model;
        } else throw explain(error, this.name, this.address);
      }
    }
  }

  close(): Promise<void> {
    return this.toolbox.close();
  }

  private async loop(turn: Turn): Promise<Reply> {
    const { toolRounds } = this.setting.config().limits;
    const { messages } = this.memory;
    const known = messages.length;
    let report: Json | undefined;
    let hasBudget = true;
    const submit = turn.schema && submitTool(turn.schema, (given) => (report = given));
    const tools: ToolSet = {
      ...(turn.stage === "repair" ? {} : this.toolbox.tools),
      ...asToolSet(submit ? [submit] : []),
    };
    const { finishReason, text, toolCalls } = await generateText({
      model: await languageModel({ ...this.address, model: this.model }),
      system: turn.system,
      messages: this.memory.all(),
      tools,
      abortSignal: this.briefing.signal,
      maxRetries: MAX_RETRIES,
      providerOptions: { openai: { store: false } },
      onStepFinish: ({ usage, response }) => {
        this.rounds++;
        messages.splice(known, Infinity, ...response.messages);
        hasBudget = this.briefing.spend(usageOf(usage));
      },
      stopWhen: ({ steps }) =>
        report !== undefined || !hasBudget || this.rounds > toolRounds || steps.at(-1)?.finishReason === "length",
    });
    this.briefing.signal.throwIfAborted();

    if (finishReason === "length") {
      throw new Error("the model's reply was cut off at its output limit. Ask for less, or split the step.");
    }
    if (finishReason === "content-filter") {
      const said = text.trim() && ` ("${text.trim().slice(0, 300)}")`;
      throw new FinalFault(`the model refused the task${said}. Reword the prompt, or use another model.`);
    }
    if (finishReason === "error") {
      throw new Error("the reply was cut off, as the provider gave up part-way. Resume the run, or add `retries`.");
    }
    if (report === undefined && toolCalls.length > 0) {
      const tooMany = `the agent was still calling tools after ${toolRounds} rounds. Narrow the task, or raise \`limits.toolRounds\`.`;
      throw hasBudget ? new Error(tooMany) : new FinalFault(BUDGET_USED_UP);
    }
    return { text, report };
  }
}

function usageOf({ inputTokens = 0, outputTokens = 0, raw }: LanguageModelUsage): Usage {
  return { inputTokens, outputTokens, usd: typeof raw?.cost === "number" ? raw.cost : undefined };
}
