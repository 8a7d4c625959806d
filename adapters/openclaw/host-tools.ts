import type { ToolServer } from "../../src/capabilities/tool-server-port.js";
import type { JsonObject } from "../../src/definition/plan.js";
import { agentIdOf } from "./agent-id.js";
import type { Host } from "./host-port.js";
import { TOOL_NAMES } from "./names.js";

interface Catalog {
  groups: { tools: { id: string }[] }[];
}

interface Invoked {
  ok: boolean;
  output?: { content?: { type: string; text?: string }[]; details?: unknown; isError?: boolean };
  error?: { message?: string };
}

/** The host's tools for `call_tool`, under the host's tool policy. It asks for no admin scope, so owner-only tools are refused. */
export function hostTools(host: Host): ToolServer {
  return {
    async connect({ signal }) {
      const agentId = agentIdOf(host);
      const { callGateway } = host.sdk;
      const { groups } = (await callGateway(
        "tools.catalog",
        { agentId },
        { scopes: ["operator.read"], signal },
      )) as Catalog;
      // Through ours, a run would act with the host's rights and not those of whoever started it.
      const names = groups.flatMap(({ tools }) => tools.map(({ id }) => id)).filter((id) => !TOOL_NAMES.includes(id));
      return {
        tools: names.map((name) => ({ name })),
        async callTool(name, args) {
          const terms = { scopes: ["operator.write"], signal };
          const {
            ok,
            output = {},
            error,
          } = (await callGateway("tools.invoke", { name, args, agentId }, terms)) as Invoked;
          if (!ok) return { text: error?.message ?? "OpenClaw refused the call", isError: true };
          const { content = [], details, isError } = output;
          const isMapping = typeof details === "object" && details !== null && !Array.isArray(details);
          const text = content.flatMap((part) => part.text ?? []).join("\n");
          return { text, data: isMapping ? (details as JsonObject) : undefined, isError };
        },
      };
    },
  };
}
