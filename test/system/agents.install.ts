import { installTools } from "../support/isolated.js";

export default function installAgents() {
  return installTools("acp-agents", {
    "@agentclientprotocol/claude-agent-acp": "0.117.1",
    // The last release that starts on Node 20.
    "@agentclientprotocol/codex-acp": "2.13.0",
    "@google/gemini-cli": "0.72.0",
    // Its launcher, opencode-ai, only picks this binary in an install script.
    [`opencode-linux-${process.arch}`]: "1.19.5",
  });
}
