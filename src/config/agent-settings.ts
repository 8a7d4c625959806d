import { existsSync } from "node:fs";
import * as z from "zod/mini";
import type { Place } from "../definition/document/place.js";
import type { JsonObject } from "../definition/plan.js";
import { suggest } from "../definition/suggest.js";
import { isHeaderName, isHeaderValue } from "../system/http-header.js";
import { expandHome } from "../system/workspace-path.js";
import { text, url, variables, words } from "./fields.js";
import type { AgentConfig } from "./sections.js";

const amount = z.number().check(z.gte(0));

const builtInFields = {
  baseUrl: z.optional(url),
  apiKey: z.optional(text),
  api: z.optional(z.enum(["responses", "chat"])),
  maxOutputTokens: z.optional(z.int().check(z.gte(16))),
  temperature: z.optional(amount),
  headers: z.optional(z.record(z.string(), z.string())),
  options: z.optional(z.record(z.string(), z.unknown())),
  fallback: z.optional(text),
  aliases: z.optional(z.record(z.string(), text)),
};

export const agentSchema = z.object({
  model: z.optional(text),
  ...builtInFields,
  contextTokens: z.optional(z.int().check(z.gte(1000))),
  price: z.optional(z.object({ input: amount, output: amount, cachedInput: z.optional(amount) })),
  acp: z.optional(words),
  command: z.optional(words),
  env: variables,
});

export function toAgent({ acp, command, env, model, options, ...rest }: z.output<typeof agentSchema>): AgentConfig {
  if (acp) return { acp: acp.map(expandHome), env, model, price: rest.price };
  if (command) return { command: command.map(expandHome), env };
  return { model: model ?? "", options: options as JsonObject | undefined, ...rest };
}

export function isGemini(agent: AgentConfig): boolean {
  return !("acp" in agent) && "model" in agent && agent.model.startsWith("google/");
}

/** Reports what the schema cannot see: fields that do not go together. */
export function checkAgentFields(agents: Place): void {
  const names = ["default", ...agents.entries().map(({ name }) => name)];
  for (const agent of agents.entries().filter(({ isMap }) => isMap)) {
    checkKind(agent);
    checkHeaders(agent.get("headers"));
    const fallback = agent.get("fallback");
    if (fallback.text === agent.name) fallback.error("an agent cannot be its own fallback", "name another agent");
    else if (fallback.text && !names.includes(fallback.text))
      fallback.warn(`no agent here is called "${fallback.text}"`, suggest(fallback.text, names));
  }
}

function checkKind(agent: Place): void {
  const given = (...fields: string[]): string[] => fields.filter((field) => agent.get(field).exists);
  for (const line of [agent.get("acp"), agent.get("command")]) {
    if (!line.text?.includes(" ") || existsSync(line.text)) continue;
    const start = line.text.split(/ +/).slice(0, 2).join(", ");
    line.error("a program and its arguments are a list", `write [${start}, ...]`);
  }
  const programs = given("acp", "command").length;
  const misplaced = given(...Object.keys(builtInFields));
  if (programs > 1 || programs + given("model").length === 0) {
    agent.key.error(`the agent "${agent.name}" needs one of model, acp or command`, "such as model: anthropic/MODEL");
  } else if (programs === 1 && misplaced.length > 0) {
    const fields = `${misplaced.join(" and ")} ${misplaced.length > 1 ? "are" : "is"}`;
    agent.key.error(`${fields} for the built-in agent`, "give a program its key and settings under env");
  } else if (agent.get("api").exists && !agent.get("model").text?.startsWith("openai/")) {
    agent.get("api").error("api is for a model written as openai/MODEL");
  }
}

/** Found at the first request, a bad header would look like a server that is down, and its value would be quoted. */
function checkHeaders(headers: Place): void {
  for (const header of headers.entries()) {
    if (!isHeaderName(header.name)) header.key.error("this is not the name of an HTTP header");
    else if (!isHeaderValue(header.text ?? "")) header.error("a header's value must be one line of ASCII");
  }
}
