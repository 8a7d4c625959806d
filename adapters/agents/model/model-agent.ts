import type { Agent, Briefing, Conversation, Reply, Traits, Turn } from "../../../src/agent/agent-port.js";
import { textCallsIn } from "../../../src/agent/text-calls.js";
import type { Json } from "../../../src/definition/plan.js";
import { FinalFault } from "../../../src/steps/agent/agent-fault.js";
import { addressOf, chooseModel, type ModelConfig } from "../../../src/steps/agent/model-address.js";
import { shorten } from "../../../src/system/shorten.js";
import { SUBMIT_RESULT, submitTool } from "../own-tools.js";
import type { AgentSetting } from "../setting.js";
import type { ReadingBriefing, Scan } from "./file-reader.js";
import { assistantMessage, userMessage } from "./memory.js";
import { ModelClient, type ModelReply } from "./model-client.js";
import { explain } from "./model-errors.js";
import { Thread } from "./thread.js";
import { type ToolCall, ToolRunner, textOf } from "./tool-calls.js";
import { openToolbox } from "./toolbox.js";

/** How many times in a turn the model is told that a call was too long for its output limit. */
const MAX_CUT_CALLS = 2;
const CUT_CALL = "Your reply reached its length limit, so this call was not run. Do the work in smaller pieces.";
const EARLY_REPORT = "Received. Now give your answer to the task, in words.";

/** The built-in agent: a tool loop around a model's API. */
export function modelAgent(name: string, agent: ModelConfig, setting: AgentSetting): Agent {
  return {
    async open(briefing) {
      const { env, limits } = setting.config();
      const address = addressOf(name, agent, env);
      if ("problem" in address) throw new FinalFault(address.problem);
      const explained = (error: unknown): Error => {
        briefing.signal.throwIfAborted();
        return explain(error, name, address);
      };
      const { model, lacks } = chooseModel(address, briefing.model);
      const client = await ModelClient.open(name, address, model, briefing).catch((error) => {
        throw explained(error);
      });
      const scans: Scan[] = [];
      const reading: ReadingBriefing = { ...briefing, scans: client.profile.readsPdf ? scans : undefined };
      const toolbox = await openToolbox(reading, setting);
      // An empty list is how a role says that it wants no tools at all.
      const hasTools = briefing.tools?.length !== 0 || briefing.sessionTools !== undefined;
      // The list holds for the whole conversation, so the report's tool is in it from the first turn.
      const submit = hasTools && briefing.schema ? [submitTool(briefing.schema, () => {})] : [];
      const tools = new ToolRunner([...toolbox.tools, ...submit], briefing);
      const thread = new Thread({ client, tools, briefing, explained, statedTokens: agent.contextTokens });
      const loop = new ToolLoop(thread, tools, briefing, limits.toolRounds, scans);
      const conversation: Conversation & { traits: Traits } = {
        traits: {
          session: true,
          systemPrompt: true,
          history: true,
          structuredOutput: true,
          get tools() {
            return hasTools && thread.takesTools;
          },
          get files() {
            return tools.names.includes("read_file") && thread.takesTools;
          },
        },
        lacks: { ...toolbox.lacks, model: lacks },
        contextTokens: client.profile.contextTokens,
        takesSecrets: tools.names.includes("bash"),
        ask: (turn) => loop.run(turn),
        close: () => toolbox.close(),
      };
      return conversation;
    },
  };
}

class ToolLoop {
  /** What separates the next text in the activity log from the last. */
  private gap = "";

  constructor(
    private readonly thread: Thread,
    private readonly tools: ToolRunner,
    private readonly briefing: Briefing,
    private readonly maxRounds: number,
    private readonly scans: Scan[],
  ) {}

  async run(turn: Turn): Promise<Reply> {
    const { thread } = this;
    await thread.begin(turn);
    const earlier: string[] = [];
    let report: Json | undefined;
    let cutCalls = 0;
    for (let round = 0; ; round++) {
      const reply = await thread.next({
        schema: turn.schema,
        show: turn.stage === "execute" ? this.show() : undefined,
      });
      const { words, calls, areWritten } = this.callsIn(reply, turn);
      const isCut = reply.finishReason.unified === "length";
      if (isCut) cutCalls++;
      throwIfUnfinished(reply, calls.length > 0 ? cutCalls <= MAX_CUT_CALLS : turn.schema !== undefined);
      // A report that ran on to the output limit is asked for again. It is not kept, as it would crowd the context.
      const ranOn = isCut && calls.length === 0;
      thread.add(assistantMessage(ranOn ? [] : reply.content, areWritten ? [] : calls));
      if (calls.length === 0) return { text: ranOn ? "" : words, earlier, report };
      if (round >= this.maxRounds) {
        throw new Error(
          `the agent was still calling tools after ${this.maxRounds} rounds. Narrow the task, or raise \`limits.toolRounds\`.`,
        );
      }

      if (words) earlier.push(words);
      const checked = calls.map((call) => ({
        ...call,
        problem: isCut ? CUT_CALL : (call.problem ?? barred(call, turn)),
      }));
      const results = await this.tools.run(checked);
      const submitted = checked.findLast(({ name, problem }) => name === SUBMIT_RESULT && !problem);
      // The words that came with an early report may be hidden or a mere announcement, so the turn goes on, once.
      const isOver = submitted && (turn.schema !== undefined || report !== undefined);
      if (submitted) report = submitted.input;
      for (const result of results) {
        if (turn.stage === "execute" && result.toolCallId === submitted?.id)
          result.output = { type: "text", value: EARLY_REPORT };
      }
      // A server that did not see a call cannot be sent its result as one.
      const written = results.map(({ output }) => `<tool_response>\n${textOf(output)}\n</tool_response>`);
      thread.add(areWritten ? userMessage(written.join("\n")) : { role: "tool", content: results });
      if (isOver) return { text: "", earlier, report };
      thread.addScans(this.scans.splice(0));
      const prompt = turn.stage === "execute" ? this.briefing.takeMessages() : undefined;
      if (prompt) await thread.begin({ stage: "execute", prompt });
    }
  }

  private callsIn(reply: ModelReply, turn: Turn): { words: string; calls: ToolCall[]; areWritten?: boolean } {
    const { tools, thread } = this;
    const calls = reply.content.flatMap((part) =>
      part.type === "tool-call" ? [tools.read({ id: part.toolCallId, name: part.toolName, input: part.input })] : [],
    );
    const names = thread.takesTools ? tools.names : [];
    // A report may well have the fields `name` and `arguments`.
    const written = names.length > 0 ? textCallsIn(reply.text, turn.schema ? [SUBMIT_RESULT] : names) : undefined;
    // Some servers parse a call and leave its markup in the text too.
    if (calls.length > 0) return { words: written?.words ?? reply.text, calls };
    // A call that is quoted from a prompt, a page or a file is not the model's own.
    if (!written?.calls.length || thread.wasShown(written.markup)) return { words: reply.text, calls };
    return { words: written.words, calls: written.calls.map((call) => tools.read(call)), areWritten: true };
  }

  private show(): (text: string) => void {
    let { gap } = this;
    return (text) => {
      this.briefing.emit({ type: "text", text: gap + text });
      gap = "";
      this.gap = "\n\n";
    };
  }
}

/** A repair is for the report alone. The tools cannot be taken out of the list, so they are refused. */
function barred({ name }: ToolCall, { stage }: Turn): string | undefined {
  return stage === "repair" && name !== SUBMIT_RESULT ? "The work is done. Give only the report." : undefined;
}

function throwIfUnfinished({ finishReason: { unified }, text }: ModelReply, canGoOnIfCut: boolean): void {
  if (unified === "length" && !canGoOnIfCut) {
    const where = text === "" ? " before it gave any answer" : "";
    throw new Error(
      `the model's reply was cut off at its output limit${where}. Ask for less, split the step, or raise the agent's \`maxOutputTokens\`.`,
    );
  }
  if (unified === "content-filter") {
    const said = text && ` ("${shorten(text, 300)}")`;
    throw new FinalFault(`the model refused the task${said}. Reword the prompt, or use another model.`);
  }
  if (unified === "error") {
    throw new Error("the reply was cut off, as the provider gave up part-way. Resume the run, or add `retries`.");
  }
}
