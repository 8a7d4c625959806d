import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { Agent } from "../../src/agent/agent-port.js";

const MAX_TOKENS = 16_000;
/** A host may put each request to a person first. The step has a timeout of its own. */
const PATIENCE_MS = 60 * 60_000;

/** By how a host names itself: the ACP command of its own agent, and the package that brings it. */
const OWN_AGENTS = [
  { host: /^claude-code/, acp: "claude-agent-acp", from: "@agentclientprotocol/claude-agent-acp" },
  { host: /^codex/, acp: "codex-acp", from: "@agentclientprotocol/codex-acp" },
  { host: /^gemini/, acp: "gemini, --acp" },
  { host: /^opencode/, acp: "opencode, acp" },
];

/** The host's model, through MCP's sampling. It has no tools, so it is given a whole step as one prompt. */
export function samplingAgent(server: Server): Agent {
  return {
    open: async ({ signal }) => ({
      traits: { systemPrompt: true },
      async ask({ system, now, prompt }) {
        const text = [now, prompt].filter(Boolean).join("\n\n");
        const { content, stopReason } = await server.createMessage(
          {
            systemPrompt: system,
            messages: [{ role: "user", content: { type: "text", text } }],
            maxTokens: MAX_TOKENS,
          },
          { signal, timeout: PATIENCE_MS },
        );
        if (stopReason === "maxTokens") throw new Error("The host cut its model's answer short. Configure an agent.");
        if (content.type !== "text") throw new Error(`The host's model answered with ${content.type}, and not text.`);
        return { text: content.text };
      },
    }),
  };
}

/** The line of the config that makes this host's own agent the default, if the host is a known one. */
export function ownAgentAdvice(server: Server): string | undefined {
  const own = OWN_AGENTS.find(({ host }) => host.test(server.getClientVersion()?.name ?? ""));
  if (!own) return undefined;
  const install = own.from ? `, after \`npm install -g ${own.from}\`` : "";
  return `To use this host's own agent, the line is \`agents: { default: { acp: [${own.acp}] } }\`${install}.`;
}
