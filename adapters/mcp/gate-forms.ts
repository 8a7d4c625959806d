import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { ElicitResult, RequestId } from "@modelcontextprotocol/sdk/types.js";
import { OPERATOR } from "../../src/core/state.js";
import type { Gate } from "../../src/core/wait.js";
import { THE_OPERATOR } from "../../src/operations/caller.js";
import type { CallerOperations, InterfaceServices } from "../../src/operations/operations-port.js";
import { type CallerRunView, possibleChoices } from "../../src/operations/run-view.js";
import { fieldText, gateProgress, gateWarnings } from "../../src/operations/wait-text.js";
import { messageOf } from "../../src/system/log.js";
import { clip } from "../../src/tools/page.js";
import { type Form, formOfFields, valuesOfForm } from "./field-forms.js";

/** An unanswered form is withdrawn after this, and its gate stays open. */
const PATIENCE_MS = 30 * 60_000;
const MAX_SHOWN = 20_000;
const SHOWN_FILES = 20;
const MAX_TRIES = 3;

/** The tool call that a form belongs to. */
export interface ToolCall {
  requestId: RequestId;
  signal: AbortSignal;
}

/** Puts gates to the person at the host. The answer comes from the host's own interface, and not from its model. */
export class GateForms {
  /** A model that polls must not put the same question up again and again. */
  private readonly asked = new Set<string>();

  constructor(
    private readonly services: InterfaceServices,
    private readonly server: Server,
  ) {}

  private get person(): CallerOperations {
    const name = `the operator in ${clip(this.server.getClientVersion()?.name ?? "an MCP host", 40)}`;
    return this.services.operations.as({ user: { ...THE_OPERATOR.user, name } });
  }

  get isAvailable(): boolean {
    // Inside a step, whatever answers a form is an agent's client, with no person behind it.
    return this.server.getClientCapabilities()?.elicitation?.form !== undefined && !process.env.CUEGATE_RUN;
  }

  /** Says whether any gate has closed. Unless `again`, only new gates of runs that a host started are asked about. */
  async present(run: CallerRunView, again: boolean, call: ToolCall): Promise<boolean> {
    if (!this.isAvailable || (!again && run.trigger.source !== "mcp")) return false;
    for (const gate of run.gates) {
      if (gate.needsOverride || (this.asked.has(gate.token) && !again)) continue;
      this.asked.add(gate.token);
      await this.decide(gate, call);
      if (!(await this.isOpen(gate))) return true;
    }
    return false;
  }

  private async decide(gate: Gate, call: ToolCall): Promise<void> {
    const message = await this.describe(gate);
    if (gate.asks) return this.fill(gate, "answer", message, call);
    let answer = await this.ask(gate, message, formFor(gate), call);
    if (answer?.decision === "revise" && !String(answer.feedback ?? "").trim()) {
      answer = await this.ask(
        gate,
        `Revise needs feedback: say what should change.\n\n${message}`,
        formFor(gate),
        call,
      );
    }
    const choice = possibleChoices(gate, OPERATOR).find((one) => one === answer?.decision);
    if (choice === "edit") return this.fill(gate, choice, gate.title, call);
    if (!choice) return;
    const feedback = String(answer?.feedback ?? "");
    await this.person.send({ type: "decide", gate: { token: gate.token }, choice, feedback });
  }

  /** A wrong value is asked for again, though not for ever: a host may accept every form unseen. */
  private async fill(gate: Gate, choice: "answer" | "edit", message: string, call: ToolCall): Promise<void> {
    const fields = gate.asks ?? gate.editable ?? [];
    let problem = "";
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const content = await this.ask(gate, problem + message, formOfFields(fields), call);
      if (!content) return;
      const given = { choice, values: valuesOfForm(fields, content), cwd: process.cwd() };
      const answer = await this.person.send({ type: "decide", gate: { token: gate.token }, ...given });
      if (answer.refused !== "bad-answer") return;
      problem = `${answer.message}\n\n`;
    }
  }

  private async ask(
    gate: Gate,
    message: string,
    requestedSchema: Form,
    { requestId, signal }: ToolCall,
  ): Promise<ElicitResult["content"]> {
    const { operations, log } = this.services;
    const withdrawn = new AbortController();
    const withdraw = (): void => withdrawn.abort();
    const stopListening = operations.onChange(
      () => void this.isOpen(gate).then((isOpen) => isOpen || withdraw(), withdraw),
    );
    signal.addEventListener("abort", withdraw);
    try {
      signal.throwIfAborted();
      const options = { signal: withdrawn.signal, relatedRequestId: requestId, timeout: PATIENCE_MS };
      const { action, content } = await this.server.elicitInput({ message, requestedSchema }, options);
      return action === "accept" ? (content ?? {}) : undefined;
    } catch (error) {
      if (!withdrawn.signal.aborted) log.warn({ run: gate.run }, `the gate stays open: ${messageOf(error)}`);
      return undefined;
    } finally {
      stopListening();
      signal.removeEventListener("abort", withdraw);
    }
  }

  private async isOpen({ token }: Gate): Promise<boolean> {
    return (await this.person.gate(token))?.status === "open";
  }

  private async describe(gate: Gate): Promise<string> {
    const { run, title, round, summary, files, failures, failureCount } = gate;
    const texts = await Promise.all(
      files.slice(0, SHOWN_FILES).map(async (file) => `── ${file.name}\n${await this.person.fileText(run, file)}`),
    );
    const body = [summary, ...texts, ...(gate.asks ?? []).filter(({ options }) => options).map(fieldText)]
      .filter(Boolean)
      .join("\n\n");
    const isCut = body.length > MAX_SHOWN || files.length > SHOWN_FILES;
    const parts = [
      `${title}\n${run}, round ${round}`,
      isCut && `Only the start is shown here. To read all of it: cuegate show ${run}`,
      ...gateWarnings(gate),
      ...gateProgress(gate),
      failureCount > 0 &&
        `Failures so far (${failureCount}): ${clip(failures.map(({ step, error }) => `${step}: ${error}`).join("; "), 500)}`,
      clip(body, MAX_SHOWN),
    ];
    // Many hosts are terminals, where a control character could rewrite what the approver reads.
    return parts
      .filter(Boolean)
      .join("\n\n")
      .replace(/[^\P{Cc}\n\t]/gu, "");
  }
}

/** The decision has no default, so a host that accepts every form unseen decides nothing. */
function formFor(gate: Gate): Form {
  const actions = possibleChoices(gate, OPERATOR);
  const feedbackTitle = actions.includes("revise") ? "What should change (to revise), or a note" : "A note";
  return {
    type: "object",
    properties: {
      decision: { type: "string", title: "Decision", enum: actions },
      feedback: { type: "string", title: feedbackTitle },
    },
    required: ["decision"],
  };
}
