import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { ElicitRequestFormParams, RequestId } from "@modelcontextprotocol/sdk/types.js";
import type { Services } from "../../src/app/services-port.js";
import { isRestricted } from "../../src/core/gate.js";
import { type Gate, OPERATOR } from "../../src/core/state.js";
import type { RunView } from "../../src/engine/engine-port.js";
import { messageOf } from "../../src/system/log.js";
import { withoutSecrets } from "../../src/system/redact.js";
import { clip } from "./tools/page.js";
import { snapshotText } from "./tools/run-report.js";

/** An unanswered form is withdrawn after this, and its gate stays open. */
const PATIENCE_MS = 30 * 60_000;
const MAX_SHOWN = 20_000;
const SHOWN_FILES = 20;

/** The tool call that a form belongs to. */
export interface Occasion {
  requestId: RequestId;
  signal: AbortSignal;
}

/** Puts gates to the person at the host. The answer comes from the host's own interface, and not from its model. */
export class GateForms {
  /** A model that polls must not put the same question up again and again. */
  private readonly asked = new Set<string>();

  constructor(
    private readonly services: Services,
    private readonly server: Server,
  ) {}

  get isAvailable(): boolean {
    // Inside a step, whatever answers a form is an agent's client, with no person behind it.
    return this.server.getClientCapabilities()?.elicitation?.form !== undefined && !process.env.CUEGATE_RUN;
  }

  /** Says whether any gate has closed. Unless `again`, only new gates of runs that a host started are asked about. */
  async present(run: RunView, again: boolean, occasion: Occasion): Promise<boolean> {
    if (!this.isAvailable || (!again && run.trigger.source !== "mcp")) return false;
    for (const gate of run.gates) {
      if (isRestricted(gate) || (this.asked.has(gate.token) && !again)) continue;
      this.asked.add(gate.token);
      await this.decide(gate, occasion);
      if (!(await this.isOpen(gate))) return true;
    }
    return false;
  }

  private async decide(gate: Gate, occasion: Occasion): Promise<void> {
    const { engine } = this.services;
    const message = await this.describe(gate);
    let answer = await this.ask(gate, message, occasion);
    if (answer?.choice === "revise" && !answer.feedback.trim()) {
      answer = await this.ask(gate, `Revise needs feedback: say what should change.\n\n${message}`, occasion);
    }
    const choice = gate.allow.find((one) => one === answer?.choice);
    if (!choice) return;
    const by = {
      id: OPERATOR,
      name: `the operator in ${clip(this.server.getClientVersion()?.name ?? "an MCP host", 40)}`,
      operator: true,
    };
    await engine.send({ type: "decide", gate: { token: gate.token }, choice, feedback: answer?.feedback, by });
  }

  private async ask(
    gate: Gate,
    message: string,
    { requestId, signal }: Occasion,
  ): Promise<{ choice: unknown; feedback: string } | undefined> {
    const { engine, log } = this.services;
    const withdrawn = new AbortController();
    const withdraw = (): void => withdrawn.abort();
    const stopListening = engine.onChange(
      () => void this.isOpen(gate).then((isOpen) => isOpen || withdraw(), withdraw),
    );
    signal.addEventListener("abort", withdraw);
    try {
      signal.throwIfAborted();
      const options = { signal: withdrawn.signal, relatedRequestId: requestId, timeout: PATIENCE_MS };
      const { action, content } = await this.server.elicitInput({ message, requestedSchema: formFor(gate) }, options);
      return action === "accept" ? { choice: content?.decision, feedback: String(content?.feedback ?? "") } : undefined;
    } catch (error) {
      if (!withdrawn.signal.aborted) log.warn({ run: gate.run }, `the gate stays open: ${messageOf(error)}`);
      return undefined;
    } finally {
      stopListening();
      signal.removeEventListener("abort", withdraw);
    }
  }

  private async isOpen({ token }: Gate): Promise<boolean> {
    return (await this.services.store.gate(token))?.status === "open";
  }

  private async describe({ run, title, round, summary, files, glob, failures, failureCount }: Gate): Promise<string> {
    const { store, config } = this.services;
    const texts = await Promise.all(
      files.slice(0, SHOWN_FILES).map(async (file) => `── ${file.name}\n${await snapshotText(store, run, file)}`),
    );
    const body = withoutSecrets([summary, ...texts].filter(Boolean).join("\n\n"), config.secrets);
    const isCut = body.length > MAX_SHOWN || files.length > SHOWN_FILES;
    const parts = [
      `${title}\n${run}, round ${round}`,
      isCut && `Only the start is shown here. To read all of it: cuegate show ${run}`,
      glob !== undefined && files.length === 0 && `No file matches ${glob}.`,
      failureCount > 0 &&
        `Failures so far (${failureCount}): ${clip(failures.map(({ step, error }) => `${step}: ${error}`).join("; "), 500)}`,
      clip(body, MAX_SHOWN),
    ];
    // Many hosts are terminals, where a control character could rewrite what the approver reads.
    return withoutSecrets(parts.filter(Boolean).join("\n\n"), config.secrets).replace(/[^\P{Cc}\n\t]/gu, "");
  }
}

/** The decision has no default, so a host that accepts every form unseen decides nothing. */
function formFor({ allow }: Gate): ElicitRequestFormParams["requestedSchema"] {
  const feedbackTitle = allow.includes("revise") ? "What should change (to revise), or a note" : "A note";
  return {
    type: "object",
    properties: {
      decision: { type: "string", title: "Decision", enum: allow },
      feedback: { type: "string", title: feedbackTitle },
    },
    required: ["decision"],
  };
}
