import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Conversation, Reply, Traits, Turn } from "../../agent/agent-port.js";
import { sumUsage } from "../../core/budget.js";
import type { Exchange, Usage } from "../../core/state.js";
import type { StepTask } from "../../core/task.js";
import type { JsonObject } from "../../definition/plan.js";
import { type Assignment, renderRepair, renderTurns, renderWorkRequest } from "../../prompt/turns.js";
import { checkOutputs, type Reading, readOutputs } from "../typed-outputs.js";
import { BUDGET_USED_UP, FinalFault } from "./agent-fault.js";

const MAX_REPAIRS = 2;
const EMPTY_REPLY = "the agent's reply was empty. Try again, add `retries`, or use another model.";

/** One attempt's talk with an agent. What it has recorded is kept whether or not it ends well. */
export class Dialogue {
  readonly transcript: Exchange[] = [];
  readonly notes = new Set<string>();
  usage?: Usage;

  constructor(
    private readonly task: StepTask,
    private readonly signal: AbortSignal,
  ) {}

  spend = (usage: Usage): boolean => {
    this.usage = sumUsage(this.usage, usage);
    return this.hasBudget();
  };

  async hold(
    conversation: Conversation & { traits: Traits },
    assignment: Assignment,
  ): Promise<{ result: string; outputs?: JsonObject }> {
    const { traits } = conversation;
    const { schema, out } = assignment;
    const outStamp = this.stampOf(out);
    const wroteOut = (): boolean => this.stampOf(out) !== outStamp;
    let work: Reply = { text: "" };
    let last = work;
    for (const turn of renderTurns(assignment, traits)) {
      last = await this.ask(conversation, turn);
      if (turn.stage !== "execute") continue;
      work = last;
      if (work.text === "" && (!schema || work.report === undefined) && !wroteOut()) {
        throw new Error(EMPTY_REPLY);
      }
    }
    if (!schema) {
      // With no fields to fill, a report is prose for the reader. A file is to hold the work alone.
      const hasReport = last !== work && last.text !== work.text && out === undefined;
      return { result: hasReport ? `${work.text}\n\n${last.text}`.trim() : work.text };
    }

    let reading = readReport(last, schema);
    // An agent that handed in its report along with the work may see no reason to do so again.
    if (!reading.ok && last.report === undefined && work.report !== undefined) reading = readReport(work, schema);
    let result = last === work && reading.ok ? reading.rest : work.text;
    for (let repairs = 0; !reading.ok; repairs++) {
      if (repairs === MAX_REPAIRS) {
        const fix = "Make the prompt clearer about the fields, or use a stronger model.";
        throw new Error(`the agent's report was still unusable after ${MAX_REPAIRS} repairs: ${reading.error}. ${fix}`);
      }
      const repair = renderRepair(assignment, traits, { answer: work.text, problem: reading.error });
      reading = readReport(await this.ask(conversation, repair), schema);
      // The report that was turned down is no part of the work.
      const rejected = last === work ? readOutputs(work.text, { type: "object" }) : undefined;
      if (rejected?.ok) result = rejected.rest;
    }
    if (work.text === "" && out !== undefined && traits.session && !wroteOut()) {
      result = (await this.ask(conversation, renderWorkRequest(assignment, traits))).text;
      if (result === "" && !wroteOut()) throw new Error(EMPTY_REPLY);
    }
    return { result: result || JSON.stringify(reading.outputs, null, 2), outputs: reading.outputs };
  }

  private async ask(conversation: Conversation, turn: Turn): Promise<Reply> {
    this.signal.throwIfAborted();
    if (!this.hasBudget()) throw new FinalFault(BUDGET_USED_UP);
    const exchange: Exchange = { stage: turn.stage, system: turn.system, prompt: turn.prompt };
    this.transcript.push(exchange);
    const reply = await conversation.ask(turn);
    if (typeof reply?.text !== "string")
      throw new FinalFault("the agent's `ask` must resolve to an object with `text`.");
    if (reply.usage) this.spend(reply.usage);
    const text = reply.text.trim();
    exchange.reply = reply.report === undefined ? text : `${text}\n\n${JSON.stringify(reply.report)}`.trim();
    return { ...reply, text };
  }

  private hasBudget(): boolean {
    const { tokens = Infinity, usd = Infinity } = this.task.budget ?? {};
    const { inputTokens = 0, outputTokens = 0, usd: cost = 0 } = this.usage ?? {};
    return inputTokens + outputTokens < tokens && cost < usd;
  }

  private stampOf(out: string | undefined): number | undefined {
    if (out === undefined) return undefined;
    return statSync(resolve(this.task.run.workspace, out), { throwIfNoEntry: false })?.ctimeMs;
  }
}

function readReport({ text, report }: Reply, schema: JsonObject): Reading {
  if (report === undefined) return readOutputs(text, schema);
  const checked = checkOutputs(report, schema);
  return checked.ok ? { ...checked, rest: text } : checked;
}
