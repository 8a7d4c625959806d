// What OpenAI and the servers that copy its Chat Completions API have in common.
import type { JsonObject } from "../../../../src/definition/plan.js";
import { type Correction, messagesOf, onRefusal } from "./provider-fetch.js";

/** What Google says to send with a call that Gemini did not sign, such as one that it wrote as text. */
const UNSIGNED = { google: { thought_signature: "skip_thought_signature_validator" } };

export const CHAT_CORRECTIONS: Correction[] = [
  // Groq, Cerebras and Mistral refuse the reasoning that DeepSeek and Kimi must be sent back.
  onRefusal(
    /^(?=.*reasoning_content)(?=.*(unsupported|not (supported|permitted|allowed)|unknown|forbidden))/is,
    (request) => {
      for (const message of messagesOf(request, "assistant")) delete message.reasoning_content;
    },
  ),
  // A session's earlier turns have none to send.
  onRefusal(/^(?=.*reasoning_content)(?=.*(must be passed|missing))/is, (request) => {
    for (const message of messagesOf(request, "assistant")) message.reasoning_content ??= " ";
  }),
  onRefusal(/thought_signature/, (request) => {
    for (const { tool_calls: calls } of messagesOf(request, "assistant")) {
      const [first] = (calls ?? []) as JsonObject[];
      if (first) first.extra_content ??= UNSIGNED;
    }
  }),
  onRefusal(/stream_options/, ({ body }) => {
    delete body.stream_options;
  }),
  onRefusal(/use .?max_completion_tokens/i, ({ body }) => {
    if (body.max_tokens) body.max_completion_tokens = body.max_tokens;
    delete body.max_tokens;
  }),
];
