import type { Briefing } from "../../src/agent/agent-port.js";
import type { Json } from "../../src/definition/plan.js";
import type { AgentEvent } from "./host-port.js";
import { CATALOG_TOOLS } from "./tool-calls.js";

/** Restates one of a sub-agent's events for the run's log. */
export function report({ stream, data }: AgentEvent, briefing: Pick<Briefing, "emit" | "markActive">): void {
  briefing.markActive?.();
  if (stream === "assistant") {
    if (data.replace) briefing.emit({ type: "text-withdrawn" });
    const text = data.replace ? data.text : data.delta;
    if (text) briefing.emit({ type: "text", text });
  }
  const { phase, name = "", toolCallId: id = "", isError } = data;
  if (stream !== "tool" || CATALOG_TOOLS.has(name)) return;
  if (phase === "start") briefing.emit({ type: "tool-call", id, name, input: (data.args ?? {}) as Json });
  if (phase === "result") briefing.emit({ type: "tool-result", id, name, output: outputOf(data.result), isError });
}

function outputOf(result: unknown): string {
  const { content = [] } = (result ?? {}) as { content?: { text?: string }[] };
  return content.flatMap(({ text }) => text ?? []).join("\n");
}
