import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { ElicitResult } from "@modelcontextprotocol/sdk/types.js";
import { OPERATOR } from "../../src/core/state.js";
import type { Gate } from "../../src/core/wait.js";
import { THE_OPERATOR } from "../../src/operations/caller.js";
import type { CallerOperations, InterfaceServices } from "../../src/operations/operations-port.js";
import { type CallerRunView, fieldsOf, possibleChoices } from "../../src/operations/run-view.js";
import { messageOf } from "../../src/system/log.js";
import { clip } from "../../src/system/shorten.js";
import { type Form, formOfFields, valuesOfForm } from "./field-forms.js";
import { type GatePage, openPage } from "./gate-page.js";

/** An unanswered form is withdrawn after this, and its gate stays open. */
const PATIENCE_MS = 30 * 60_000;
/** A wrong value is asked for again, though not for ever: a host may accept every form unseen. */
const MAX_TRIES = 3;

/**
 * Puts gates to the person at the host. The answer comes from the host's own interface, and not from its model. A form
 * outlives the tool call that opened it, since a host that gives up on the call may leave the form on the screen.
 */
export class GateForms {
  /** A model that polls must not put the same question up again and again. */
  private readonly asked = new Set<string>();
  private readonly onScreen = new Map<string, Promise<void>>();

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
  async present(run: CallerRunView, again: boolean, call: AbortSignal): Promise<boolean> {
    if (!this.isAvailable || (!again && run.trigger.source !== "mcp")) return false;
    for (const gate of run.gates) {
      const { token } = gate;
      if (call.aborted || gate.needsOverride || (this.asked.has(token) && !again)) continue;
      this.asked.add(token);
      const deciding = this.onScreen.get(token) ?? this.show(gate).finally(() => this.onScreen.delete(token));
      this.onScreen.set(token, deciding);
      await deciding;
      if (!(await this.isOpen(gate))) return true;
    }
    return false;
  }

  /** Once the host has hung up: resolves when the forms' files are gone. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.onScreen.values());
  }

  private async show(gate: Gate): Promise<void> {
    const page = await openPage(gate, this.person, this.services.config.home);
    try {
      await (gate.asks ? this.fill(gate, "answer", page.message) : this.decide(gate, page));
    } finally {
      await page.close();
    }
  }

  private async decide(gate: Gate, page: GatePage): Promise<void> {
    let message = page.message;
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const answer = await this.ask(gate, message, formFor(gate, page));
      const choice = possibleChoices(gate, OPERATOR).find((one) => one === answer?.decision);
      if (!choice) return;
      if (choice === "edit") return this.fill(gate, choice, gate.title);
      const feedback = String(answer?.feedback ?? "");
      const isUnread = choice === "approve" && page.code !== undefined && String(answer?.code).trim() !== page.code;
      const lacksFeedback = choice === "revise" && feedback.trim() === "";
      if (!isUnread && !lacksFeedback) {
        await this.person.send({ type: "decide", gate: { token: gate.token }, choice, feedback });
        return;
      }
      const problem = isUnread
        ? `Not approved yet. That needs the code at the end of:\n${page.path}`
        : "Revise needs feedback: say what should change.";
      // A short gate is on the screen only as long as nothing pushes it down.
      message = page.path ? `${problem}\n\n${page.message}` : `${page.message}\n${problem}`;
    }
  }

  private async fill(gate: Gate, choice: "answer" | "edit", message: string): Promise<void> {
    const fields = fieldsOf(gate);
    let problem = "";
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const content = await this.ask(gate, problem + message, formOfFields(fields));
      if (!content) return;
      const given = { choice, values: valuesOfForm(fields, content), cwd: process.cwd() };
      const answer = await this.person.send({ type: "decide", gate: { token: gate.token }, ...given });
      if (answer.refused !== "bad-answer") return;
      problem = `${answer.message}\n\n`;
    }
  }

  private async ask(gate: Gate, message: string, requestedSchema: Form): Promise<ElicitResult["content"]> {
    const { operations, log } = this.services;
    const withdrawn = new AbortController();
    const withdraw = (): void => withdrawn.abort();
    const stopListening = operations.onChange(
      () => void this.isOpen(gate).then((isOpen) => isOpen || withdraw(), withdraw),
    );
    try {
      const options = { signal: withdrawn.signal, timeout: PATIENCE_MS };
      const { action, content } = await this.server.elicitInput({ message, requestedSchema }, options);
      return action === "accept" ? (content ?? {}) : undefined;
    } catch (error) {
      if (!withdrawn.signal.aborted) log.warn({ run: gate.run }, `the gate stays open: ${messageOf(error)}`);
      return undefined;
    } finally {
      stopListening();
    }
  }

  private async isOpen({ token }: Gate): Promise<boolean> {
    return (await this.person.gate(token))?.status === "open";
  }
}

/** The decision has no default, so a host that accepts every form unseen decides nothing. */
function formFor(gate: Gate, { code }: GatePage): Form {
  const actions = possibleChoices(gate, OPERATOR);
  const feedbackTitle = actions.includes("revise") ? "What should change (to revise), or a note" : "A note";
  return {
    type: "object",
    properties: {
      decision: { type: "string", title: "Decision", enum: actions },
      ...(code && { code: { type: "string", title: "The code at the end (to approve)" } }),
      feedback: { type: "string", title: feedbackTitle },
    },
    required: ["decision"],
  };
}
