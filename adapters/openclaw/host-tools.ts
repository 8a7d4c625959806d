import type { ToolServer } from "../../src/capabilities/tool-server-port.js";
import type { JsonObject } from "../../src/definition/plan.js";
import { agentIdOf } from "./agent-id.js";
import type { Host } from "./host-port.js";

interface Invoked {
  ok: boolean;
  output?: { content?: { type: string; text?: string }[]; details?: unknown; isError?: boolean };
  error?: { message?: string };
}

/**
 * The host's tools for `call_tool`, under the host's tool policy. It asks for no admin scope, so owner-only tools are
 * refused. They are not listed, because the host loads every plugin to make its catalog, and that takes seconds.
 */
export function hostTools(host: Host): ToolServer {
  return {
    connect: async ({ signal }) => ({
      async callTool(name, args) {
        // Through ours, a run would act with the host's rights and not those of whoever started it.
        if (/^\s*cuegate/i.test(name)) return { text: "to start a workflow, use a `workflow` step", isError: true };
        const request = { name, args, agentId: agentIdOf(host) };
        const answer = await host.sdk.callGateway("tools.invoke", request, { scopes: ["operator.write"], signal });
        const { ok, output: { content = [], details, isError } = {}, error } = answer as Invoked;
        if (!ok) return { text: error?.message ?? "OpenClaw refused the call", isError: true };
        const isMapping = typeof details === "object" && details !== null && !Array.isArray(details);
        const text = content.flatMap((part) => part.text ?? []).join("\n");
        return { text, data: isMapping ? (details as JsonObject) : undefined, isError };
      },
    }),
  };
}
