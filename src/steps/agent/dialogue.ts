import { statSync } from "node:fs";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Conversation, Reply, Traits, Turn } from "../../agent/agent-port.js";
import { withoutReasoning } from "../../agent/answer-reader.js";
import { textCallsIn } from "../../agent/text-calls.js";
import type { Price } from "../../config/sections.js";
import { sumUsage } from "../../core/budget.js";
import type { Exchange, Usage } from "../../core/state.js";
import type { AgentUse, StepTask } from "../../core/task.js";
import type { AgentStep, JsonObject } from "../../definition/plan.js";
import type { TaskContext } from "../../engine/executor-port.js";
import { type Assignment, type Lapse, renderReminder, renderRepair, renderTurns } from "../../prompt/turns.js";
import { readOutputs, readReport } from "../typed-outputs.js";
import { BUDGET_USED_UP, FinalFault, PromptTooLarge } from "./agent-fault.js";
import { valuesOf } from "./assignment.js";
import { tokensOf, withValuesAsFiles } from "./large-values.js";
import type { Messages } from "./messages.js";
import { costOf } from "./prices.js";
import { isPromise, isSignOff, saidBefore } from "./whole-answer.js";

const MAX_REPAIRS = 2;
const MAX_REMINDERS = 2;
/** The rest of the context is for tools, their results and the answer. */
const PROMPT_SHARE = 0.7;
const FAILURES = {
  blank: "the agent's reply was empty. Try again, add `retries`, or use another model.",
  "call-as-text":
    "the agent wrote a tool call as text in place of an answer. Give the step the tools that it needs, or use a model and server that can call tools.",
};
const CANNOT_READ =
  "the prompt is too large for the model's context, and the model cannot call a tool to read it from a file. Shorten the task, or use another model.";

type OpenConversation = Conversation & { traits: Traits };

/** A reply whose messages are free of reasoning. */
type Heard = Reply & { earlier: string[] };

/** One attempt's talk with an agent. What it has recorded is kept whether or not it ends well. */
export class Dialogue {
  readonly transcript: Exchange[] = [];
  readonly notes = new Set<string>();
  readonly warnings = new Set<string>();
  readonly agents: AgentUse[] = [];
  usage?: Usage;
  /** Of an agent that reports tokens and no cost. */
  price?: Price;
  /** Those of the conversation that is being held. */
  messages?: Messages;
  private gaveFiles = false;

  constructor(
    private readonly task: StepTask<AgentStep>,
    private readonly context: Pick<TaskContext, "signal" | "emit" | "budget">,
  ) {}

  spend = (reported: Usage): boolean => {
    const usage = this.price ? { ...reported, usd: reported.usd ?? costOf(reported, this.price) } : reported;
    this.usage = sumUsage(this.usage, usage);
    const current = this.agents.at(-1);
    if (current) current.usage = sumUsage(current.usage, usage);
    this.context.emit({ type: "usage", usage });
    this.context.budget.spend(usage);
    return !this.context.budget.isUsedUp();
  };

  /** Puts the time that `work` takes, and what is spent meanwhile, down to this agent. */
  async with<T>(agent: string, work: () => Promise<T>): Promise<T> {
    const use: AgentUse = { agent, ms: 0 };
    const startedAt = performance.now();
    this.agents.push(use);
    try {
      return await work();
    } finally {
      use.ms = performance.now() - startedAt;
    }
  }

  async hold(conversation: OpenConversation, given: Assignment): Promise<{ result: string; outputs?: JsonObject }> {
    const { traits, contextTokens = Infinity } = conversation;
    const assignment = this.fit(conversation, given, contextTokens * PROMPT_SHARE);
    const { schema, stages, out } = assignment;
    const turns = renderTurns(assignment, traits);
    const [preparing, reporting] = ["prepare", "report"].map((name) => turns.find(({ stage }) => stage === name));
    if (preparing) await this.ask(conversation, preparing);
    const work = await this.work(conversation, assignment);
    // An agent may find out only from its first request that it has no tools.
    if (this.gaveFiles && !readsFiles(traits)) throw new FinalFault(CANNOT_READ);

    if (!schema) {
      const reply = reporting && (await this.ask(conversation, reporting));
      const report = reply && [...saidBefore(reply.earlier, reply.text), reply.text].join("\n\n").trim();
      // With no fields to fill, a report is prose for the reader. A file is to hold the work alone.
      const hasReport = report && report !== work.text && out === undefined && !textCallsIn(report);
      return { result: hasReport ? `${work.text}\n\n${report}`.trim() : work.text };
    }

    let reading = readReport(work, schema);
    // A report in the midst of work that was not asked for one may only be quoted.
    const hasReported = reading.ok && (work.report !== undefined || reading.rest === "");
    if (reporting && (stages.report || !hasReported)) {
      const reply = await this.ask(conversation, reporting);
      const asked = readReport({ ...reply, text: [...reply.earlier, reply.text].join("\n\n") }, schema);
      // An agent that handed in its report along with the work may see no reason to do so again.
      if (asked.ok || reply.report !== undefined || !hasReported) reading = asked;
    }
    for (let repairs = 0; !reading.ok; repairs++) {
      if (repairs === MAX_REPAIRS) {
        const fix = "Make the prompt clearer about the fields, or use a stronger model.";
        throw new Error(`the agent's report was still unusable after ${MAX_REPAIRS} repairs: ${reading.error}. ${fix}`);
      }
      const repair = renderRepair(assignment, traits, { answer: work.text, problem: reading.error });
      reading = readReport(await this.ask(conversation, repair), schema);
    }
    const { outputs } = reading;
    const result = reporting ? withoutEcho(work.text, outputs, assignment) : withoutReport(work, schema);
    return { result: result || JSON.stringify(outputs, null, 2), outputs };
  }

  /** Asks for the work. A lapse is mended in the same conversation, so that no tool runs twice. */
  private async work(conversation: OpenConversation, assignment: Assignment): Promise<Reply> {
    const { traits } = conversation;
    const { out, schema } = assignment;
    const outStamp = this.stampOf(out);
    let reply = await this.passOnMessages(conversation, await this.askForWork(conversation, assignment));
    let { report, earlier } = reply;
    for (let reminders = 0; ; reminders++) {
      const hasReport = schema !== undefined && report !== undefined;
      const call = textCallsIn(reply.text);
      const isCall = call !== undefined && !assignment.task.includes(call.markup);
      const last = isCall ? "" : reply.text;
      if (isCall && call.words) earlier = [...earlier, call.words];
      const before = saidBefore(earlier, last);
      const messages = [...before, last].filter(Boolean);
      if (hasReport && before.length > 0 && isSignOff(last)) messages.pop();
      const work = { text: messages.join("\n\n"), report };
      const owesFile = out !== undefined && this.stampOf(out) === outStamp;

      let lapse: Lapse | undefined;
      if (isCall) lapse = "call-as-text";
      else if (out !== undefined && !owesFile) return work;
      else if (last === "" && (!hasReport || (owesFile && work.text === ""))) lapse = "blank";
      else if (traits.tools && reminders === 0 && isPromise(last)) lapse = "promise";
      else if (owesFile && messages.length > 1 && reminders === 0) lapse = "scattered";
      if (lapse === undefined) return work;

      // An agent without a session would have to start over, and run its tools again.
      if (!traits.session || reminders === MAX_REMINDERS) {
        const isEnough = work.text !== "" || (hasReport && !traits.session);
        if (lapse === "scattered" || lapse === "promise" || (lapse === "blank" && isEnough)) return work;
        throw new Error(FAILURES[lapse]);
      }
      reply = await this.ask(conversation, renderReminder(assignment, traits, lapse));
      report = reply.report ?? report;
      if (lapse !== "scattered") earlier = [...earlier, ...reply.earlier];
      // What it gives now takes the place of the parts, unless it is too short to hold the largest of them.
      else if (messages.every(({ length }) => length <= reply.text.length)) earlier = [];
      else return work;
    }
  }

  /** What was said while the agent wrote its answer gets a turn of its own, whose answer takes the place of that one. */
  private async passOnMessages(conversation: OpenConversation, reply: Heard): Promise<Heard> {
    const prompt = conversation.traits.session && !this.context.budget.isUsedUp() && this.messages?.take();
    if (!prompt) return reply;
    this.context.emit({ type: "text-withdrawn" });
    return this.passOnMessages(conversation, await this.ask(conversation, { stage: "execute", prompt }));
  }

  private async askForWork(conversation: OpenConversation, assignment: Assignment): Promise<Heard> {
    const workTurn = (one: Assignment): Turn =>
      renderTurns(one, conversation.traits).find(({ stage }) => stage === "execute") as Turn;
    try {
      return await this.ask(conversation, workTurn(assignment));
    } catch (error) {
      // The context is smaller than it was taken to be.
      const smaller = error instanceof PromptTooLarge ? this.fit(conversation, assignment, 0) : assignment;
      if (smaller === assignment) throw error;
      return this.ask(conversation, workTurn(smaller));
    }
  }

  /** Gives large values as files to an agent that can read them. Any other is sent the whole prompt, or fails. */
  private fit({ traits }: OpenConversation, given: Assignment, room: number): Assignment {
    if (!readsFiles(traits) || tokensOf(given) <= room) return given;
    const { assignment, files } = withValuesAsFiles(given, valuesOf(this.task), room, this.task.run);
    this.gaveFiles ||= files.length > 0;
    for (const file of files) this.notes.add(`A value was too large for the prompt, so the agent got it as ${file}.`);
    return assignment;
  }

  private async ask(conversation: Conversation, turn: Turn): Promise<Heard> {
    this.context.signal.throwIfAborted();
    if (this.context.budget.isUsedUp()) throw new FinalFault(BUDGET_USED_UP);
    const exchange: Exchange = { stage: turn.stage, system: turn.system, prompt: turn.prompt };
    this.transcript.push(exchange);
    const reply = await conversation.ask(turn);
    if (typeof reply?.text !== "string")
      throw new FinalFault("the agent's `ask` must resolve to an object with `text`.");
    if (reply.usage) this.spend(reply.usage);
    const text = withoutReasoning(reply.text);
    const earlier = (reply.earlier ?? []).map(withoutReasoning).filter(Boolean);
    exchange.reply = [...earlier, text, JSON.stringify(reply.report)].filter(Boolean).join("\n\n");
    return { ...reply, text, earlier };
  }

  private stampOf(out: string | undefined): number | undefined {
    if (out === undefined) return undefined;
    return statSync(resolve(this.task.run.workspace, out), { throwIfNoEntry: false })?.ctimeMs;
  }
}

function readsFiles({ files, tools }: Traits): boolean {
  return Boolean(files ?? tools);
}

/** For work that was asked to hold the report. One that was turned down is no part of the work either. */
function withoutReport(work: Reply, schema: JsonObject): string {
  const reading = readReport(work, schema);
  const found = reading.ok ? reading : readOutputs(work.text, { type: "object" });
  return found.ok ? found.rest : work.text;
}

/** For work that was not: it loses a copy of the report, unless it is a file, whose frontmatter may say the same. */
function withoutEcho(text: string, outputs: JsonObject, { schema = {}, out }: Assignment): string {
  const echo = out === undefined ? readReport({ text }, schema) : undefined;
  return echo?.ok && isDeepStrictEqual(echo.outputs, outputs) ? echo.rest : text;
}
