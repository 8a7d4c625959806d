import { APICallError } from "@ai-sdk/provider";
import type { Briefing } from "../../../src/agent/agent-port.js";
import { AnswerReader } from "../../../src/agent/answer-reader.js";
import { closed, isStrict, withItems } from "../../../src/agent/json-schema.js";
import type { JsonObject } from "../../../src/definition/plan.js";
import { BUDGET_USED_UP, FinalFault } from "../../../src/steps/agent/agent-fault.js";
import type { ModelAddress } from "../../../src/steps/agent/model-address.js";
import { type CallOptions, type ModelProfile, modelProfile, usageOf } from "./language-model.js";
import { isOverflow, isUnknownModel } from "./model-errors.js";
import { type Completion, complete } from "./request.js";
import { unlessSilent } from "./silence.js";
import { ungluedCalls } from "./tool-calls.js";

export interface ModelRequest extends Pick<CallOptions, "prompt" | "tools"> {
  /** The reply is to be JSON that fits this, if the provider can see to it. */
  schema?: JsonObject;
  /** Takes the reply's text as it is written. */
  show?: (text: string) => void;
}

/** `text` is what the model said, without its reasoning. */
export type ModelReply = Completion & { text: string };

/** Models whose replies begin inside reasoning, with no opening tag. That shows only when the first one closes it. */
const beginInReasoning = new Map<string, boolean>();
/** Until its first reply has told, a model with such a name is taken to be one. */
const REASONER = /(\b|_)(r1|qwq|think(ing|er)?|reason(ing|er))(\b|_)/i;

/** One conversation's requests to a model. It counts their usage, and stops asking for what the server refuses. */
export class ModelClient {
  private hasBudget = true;
  private hasAnswered = false;
  private refusesSchemas = false;

  private constructor(
    private readonly agent: string,
    private readonly address: ModelAddress,
    private model: string,
    public profile: ModelProfile,
    private readonly briefing: Briefing,
  ) {}

  static async open(agent: string, address: ModelAddress, model: string, briefing: Briefing): Promise<ModelClient> {
    try {
      return new ModelClient(
        agent,
        address,
        model,
        await modelProfile({ ...address, model }, briefing.signal),
        briefing,
      );
    } catch (error) {
      if (model === address.model || !isUnknownModel(error)) throw error;
      briefing.note(lacksModel(agent, model, address));
      return ModelClient.open(agent, address, address.model, briefing);
    }
  }

  async send(request: ModelRequest): Promise<ModelReply> {
    if (!this.hasBudget) throw new FinalFault(BUDGET_USED_UP);
    const { address, briefing } = this;
    const schema = this.profile.hasConstrainedOutput && !this.refusesSchemas ? request.schema : undefined;
    try {
      return await this.request({ ...request, schema });
    } catch (error) {
      briefing.signal.throwIfAborted();
      if (schema && isRefusal(error)) {
        // Servers word this in too many ways to tell. If the schema was not the cause, the next request says so.
        this.refusesSchemas = true;
      } else if (!this.hasAnswered && this.model !== address.model && isUnknownModel(error)) {
        briefing.note(lacksModel(this.agent, this.model, address));
        this.model = address.model;
        this.profile = await modelProfile(address, briefing.signal);
      } else throw error;
      return this.send(request);
    }
  }

  private async request({ prompt, tools, schema, show }: ModelRequest): Promise<ModelReply> {
    const { profile, briefing } = this;
    const options: CallOptions = { ...profile.callSettings, prompt };
    if (tools?.length) options.tools = tools;
    if (schema) Object.assign(options, constraint(schema, options));
    const key = `${this.address.baseUrl} ${this.model}`;
    let reader = new AnswerReader();
    const withdraw = (): void => show && briefing.emit({ type: "text-withdrawn" });
    const listen = (): ((text: string) => void) => {
      reader.abandon();
      reader = new AnswerReader(show, beginInReasoning.get(key) ?? REASONER.test(this.model), withdraw);
      return (text) => reader.add(text);
    };
    const completion = await unlessSilent(briefing, this.address.baseUrl, (abortSignal, onPart) =>
      complete(profile.model, { ...options, abortSignal }, listen, onPart),
    ).catch((error) => {
      // What was written before a cancel stays on record.
      if (!briefing.signal.aborted) reader.abandon();
      throw error;
    });
    this.hasAnswered = true;
    this.hasBudget = briefing.spend(usageOf(completion.usage, profile.price));
    briefing.signal.throwIfAborted();
    const text = reader.end();
    beginInReasoning.set(key, beginInReasoning.get(key) || reader.beganInReasoning);
    return { ...completion, content: ungluedCalls(completion.content), text };
  }
}

/** The tools stay in the request, as they are part of its prefix, but none may be called. */
function constraint(given: JsonObject, { tools, providerOptions = {} }: CallOptions): Partial<CallOptions> {
  const schema = closed(withItems({ type: "object", ...given }));
  const strictJsonSchema = isStrict(schema);
  return {
    responseFormat: { type: "json", name: "report", schema },
    toolChoice: tools && { type: "none" },
    providerOptions: {
      ...providerOptions,
      openai: { ...providerOptions.openai, strictJsonSchema },
      openaiCompatible: { ...providerOptions.openaiCompatible, strictJsonSchema },
    },
  };
}

function isRefusal(error: unknown): boolean {
  if (!APICallError.isInstance(error) || isOverflow(error)) return false;
  return [400, 404, 422].includes(error.statusCode ?? 0) || /schema|grammar|response_format/i.test(error.message);
}

function lacksModel(agent: string, model: string, address: ModelAddress): string {
  return `The agent "${agent}" lacks the model "${model}", so "${address.model}" was used.`;
}
