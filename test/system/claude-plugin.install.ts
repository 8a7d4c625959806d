import { installTools } from "../support/isolated.js";

export default function installClaudeCode() {
  return installTools("claude-code", { "@anthropic-ai/claude-code": "2.1.341" });
}
