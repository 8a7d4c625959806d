import { basename } from "node:path";
import type { Briefing, Turn } from "../../../src/agent/agent-port.js";
import { FinalFault, PromptTooLarge } from "../../../src/steps/agent/agent-fault.js";
import { estimateTokens } from "../../../src/steps/agent/history.js";
import { readImages } from "../../../src/steps/agent/images.js";
import { shorten } from "../../../src/system/shorten.js";
import type { Scan } from "./file-reader.js";
import { assistantMessage, Memory, type UserMessage, userMessage } from "./memory.js";
import type { ModelClient, ModelReply, ModelRequest } from "./model-client.js";
import { isBadRequest, isImageRefusal, isOverflow, isToolRefusal } from "./model-errors.js";
import type { Message } from "./request.js";
import { resumption, summarise } from "./summary.js";
import type { ToolRunner } from "./tool-calls.js";

export interface ThreadOptions {
  client: ModelClient;
  tools: ToolRunner;
  briefing: Briefing;
  /** Words a failed request as its cause and its fix. */
  explained(error: unknown): Error;
  /** The agent's `contextTokens`. Its server may cut a longer prompt without a word, so none is sent. */
  statedTokens?: number;
}

/** A reply that is cut off this near the end of the context was stopped by that, and not by the output limit. */
const NEAR_FULL = 0.02;
/** Of the task, what a summary's writer is shown. */
const TASK_EXCERPT_LENGTH = 2000;

/** A conversation with a model, which goes on when the server turns down its size, its pictures or its tools. */
export class Thread {
  /** False once the model has turned out to have no tool calls. */
  takesTools = true;
  private memory = new Memory(undefined);
  /** The prompts of the turns so far, which a fresh conversation repeats word for word. */
  private prompts: UserMessage[] = [];
  /** What the last summary said. */
  private notes?: string;
  /** Whether the last message is a turn's prompt, and not a tool's result. */
  private isAtPrompt = false;
  /** Whether there is anything to sum up: replies that came since the conversation last began. */
  private hasReplies = false;
  private scans?: { message: UserMessage; names: string[] };

  constructor(private readonly options: ThreadOptions) {}

  async begin({ system, prompt, history, images = [], now }: Turn): Promise<void> {
    if (this.prompts.length === 0) this.memory = new Memory(system, history);
    const message = userMessage(prompt);
    if (now) message.content.unshift({ type: "text", text: `${now}\n\n` });
    for (const { data, mimeType } of await readImages(images, this.options.briefing.warn)) {
      message.content.push({ type: "file", data, mediaType: mimeType });
    }
    this.prompts.push(message);
    // Mistral refuses a user's message straight after a tool's result.
    if (this.memory.last?.role === "tool") this.memory.add(assistantMessage([], []));
    this.memory.add(message);
    this.isAtPrompt = true;
  }

  add(message: Message): void {
    this.memory.add(message);
    this.isAtPrompt = false;
    this.hasReplies = true;
  }

  /** Shows the model the PDFs with no text that it has just tried to read. */
  addScans(scans: Scan[]): void {
    if (scans.length === 0) return;
    const message = userMessage(`The pages of ${scans.map(({ name }) => name).join(", ")}:`);
    for (const { name, data } of scans) {
      message.content.push({ type: "file", data, filename: basename(name), mediaType: "application/pdf" });
    }
    this.add(message);
    this.scans = { message, names: scans.map(({ name }) => name) };
  }

  wasShown(text: string): boolean {
    return this.memory.wasShown(text);
  }

  /** Gives the model's next reply. Each finished round is in the memory, so asking again runs no tool twice. */
  async next(request: Pick<ModelRequest, "schema" | "show">): Promise<ModelReply> {
    const { client, briefing, explained, statedTokens } = this.options;
    for (;;) {
      const tools = this.takesTools ? this.options.tools.definitions : [];
      const tokens = statedTokens ? this.memory.tokens(estimateTokens(JSON.stringify(tools))) : 0;
      if (statedTokens && tokens > statedTokens) {
        await this.makeRoom(
          `the prompt has about ${tokens} tokens, and the model's context holds ${statedTokens}. Shorten the task, raise the agent's \`contextTokens\` if the model has more, or use a model with a larger context.`,
        );
        continue;
      }
      let reply: ModelReply;
      try {
        reply = await client.send({
          ...request,
          tools,
          prompt: this.memory.prompt(client.profile.prefixCache === "marked"),
        });
      } catch (error) {
        briefing.signal.throwIfAborted();
        if (this.dropScans(error)) continue;
        if (isOverflow(error)) await this.makeRoom(explained(error).message);
        else if (this.dropTools(error)) await this.addAttachments();
        else if (!this.dropPictures(error)) throw explained(error);
        continue;
      }
      const [input, output] = [reply.usage.inputTokens.total ?? 0, reply.usage.outputTokens.total ?? 0];
      const isFull = Math.abs((input + output) / client.profile.contextTokens - 1) < NEAR_FULL;
      if (reply.finishReason.unified === "length" && isFull && input > output) {
        await this.makeRoom(
          "the prompt left no room for the reply in the model's context. Shorten the task, or use a model with a larger context.",
        );
        continue;
      }
      this.memory.markAnswered(input);
      return reply;
    }
  }

  /** Begins a fresh conversation that is smaller than this one, or fails with `cause`. */
  private async makeRoom(cause: string): Promise<void> {
    const { memory, prompts } = this;
    const { briefing, client } = this.options;
    const promptTokens = estimateTokens(textOf(prompts.at(-1)));
    // A summary of the little that came before would not make such a prompt fit.
    const isPromptAtFault = this.isAtPrompt && promptTokens > client.profile.contextTokens / 2;
    // A session can lose its oldest messages. A step that continues another depends on them, so they are summed up too.
    const sumsUpHistory = briefing.continues !== undefined && memory.history.length > 0;
    if ((this.hasReplies || sumsUpHistory) && !isPromptAtFault) {
      const notes = await this.summary(sumsUpHistory);
      if (notes === undefined) throw new FinalFault(cause);
      this.memory = new Memory(memory.system, sumsUpHistory ? [] : newerHalf(memory.history));
      this.memory.add({ role: "user", content: this.joinPrompts(notes) });
      this.hasReplies = false;
      this.notes = notes;
      briefing.note("The model's context filled up, so the agent went on from its own summary of the work so far.");
    } else if (!this.hasReplies && !sumsUpHistory && memory.history.length > 0) {
      const message = memory.withdraw();
      this.memory = new Memory(memory.system, newerHalf(memory.history));
      this.memory.add(message);
      briefing.note("The model's context was full, so it was not shown the conversation's oldest messages.");
    } else if (this.isAtPrompt && memory.last === prompts.at(-1)) {
      memory.withdraw();
      prompts.pop();
      throw new PromptTooLarge(cause);
    } else throw new FinalFault(cause);
  }

  private async summary(withHistory: boolean): Promise<string | undefined> {
    const { client, explained } = this.options;
    const own = this.memory.log(withHistory);
    const log = this.notes ? `[notes from before]\n${this.notes}\n\n${own}` : own;
    const task = this.prompts.map(textOf).join("\n\n");
    const ask = async (text: string): Promise<string> => {
      const { finishReason, text: notes } = await client.send({ prompt: [userMessage(text)] });
      return ["length", "error", "content-filter"].includes(finishReason.unified) ? "" : notes;
    };
    // A character is at most about a token, which leaves half of the context for the notes.
    const pieceLength = Math.floor(client.profile.contextTokens / 2);
    const excerpt = shorten(task, TASK_EXCERPT_LENGTH);
    return summarise(log, excerpt, pieceLength, ask).catch((error) => {
      throw explained(error);
    });
  }

  /** As one message, since some chat templates insist that the two sides take turns. */
  private joinPrompts(notes: string): UserMessage["content"] {
    const texts = this.prompts.map(textOf);
    texts.splice(this.isAtPrompt ? -1 : texts.length, 0, resumption(notes));
    const pictures = this.prompts.flatMap(({ content }) => content.filter(({ type }) => type === "file"));
    return [{ type: "text", text: texts.join("\n\n") }, ...pictures];
  }

  /** A step that named its tools needs them. One that did not has only been given the usual ones. */
  private dropTools(error: unknown): boolean {
    const { briefing } = this.options;
    const needsTools = briefing.tools?.length || briefing.mcpServers?.length || briefing.skills.length;
    if (!this.takesTools || needsTools || this.hasReplies || !isToolRefusal(error)) return false;
    briefing.note("The model cannot call tools, so it could open no file but the attachments, and write none.");
    this.takesTools = false;
    return true;
  }

  /** The prompt has not been answered yet, so it may still change. */
  private async addAttachments(): Promise<void> {
    const text = await this.options.briefing.readAttachments();
    if (text) this.prompts.at(-1)?.content.push({ type: "text", text });
  }

  /** Providers word this in many ways: too many pages, too large, or a model that cannot see. */
  private dropScans(error: unknown): boolean {
    const { message, names = [] } = this.scans ?? {};
    if (!message || message !== this.memory.last || !isBadRequest(error)) return false;
    const text = `Not read: ${names.join(", ")} has no text, and the model did not take it as a scan. Run it through OCR.`;
    this.options.briefing.warn(text);
    message.content = [{ type: "text", text }];
    this.scans = undefined;
    return true;
  }

  private dropPictures(error: unknown): boolean {
    const message = this.prompts.at(-1);
    // Only a message that was never answered may change.
    if (!message || message !== this.memory.last || !isImageRefusal(error)) return false;
    if (!message.content.some(({ type }) => type === "file")) return false;
    this.options.briefing.warn("The model did not take the pictures, so it was given only their paths.");
    message.content = message.content.filter(({ type }) => type === "text");
    return true;
  }
}

function textOf(message: UserMessage | undefined): string {
  return message?.content.map((part) => (part.type === "text" ? part.text : "")).join("") ?? "";
}

function newerHalf<T>(items: T[]): T[] {
  return items.slice(Math.ceil(items.length / 2));
}
