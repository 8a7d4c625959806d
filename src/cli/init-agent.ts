import { autocomplete, log, password, select, text } from "@clack/prompts";
import { modelsOf } from "../../adapters/agents/index.js";
import type { ModelConfig } from "../config/sections.js";
import { VENDORS, type Vendor } from "../steps/agent/model-address.js";
import { messageOf } from "../system/log.js";
import { answerTo } from "./init-questions.js";
import { inert } from "./output.js";

const PROGRAMS: Record<string, { label: string; acp: string[] }> = {
  claude: { label: "Claude Code", acp: ["claude-agent-acp"] },
  codex: { label: "Codex", acp: ["codex-acp"] },
  gemini: { label: "Gemini CLI", acp: ["gemini", "--acp"] },
  opencode: { label: "opencode", acp: ["opencode", "acp"] },
};
const COMPATIBLE = "openai-compatible";
const COMPATIBLE_KEY = "MODEL_API_KEY";

type Environment = Record<string, string>;

/** A key that was typed, and the variable of `.env` to keep it in. */
interface Key {
  variable: string;
  value: string;
}

interface Server {
  settings: Omit<ModelConfig, "model">;
  key?: Key;
}

const needed = (value: string | undefined): string | undefined => (value?.trim() ? undefined : "This is needed.");

export async function askAgent(env: Environment): Promise<{ agent: object; key?: Key } | undefined> {
  const options = [
    { value: "none", label: "None for now", hint: "workflows with only scripts still run" },
    { value: "anthropic", label: "An Anthropic model, with an API key" },
    { value: "openai", label: "An OpenAI model, with an API key" },
    { value: "google", label: "A Gemini model, with an API key" },
    { value: "ollama", label: "A model on Ollama" },
    {
      value: COMPATIBLE,
      label: "A model on an OpenAI-compatible server",
      hint: "llama.cpp, OpenRouter, Groq, DeepSeek",
    },
    ...Object.entries(PROGRAMS).map(([value, { label, acp }]) => ({ value, label, hint: `runs ${acp.join(" ")}` })),
  ];
  const kind = await answerTo(select({ message: "Which agent should run agent steps?", options }));
  if (kind === "none") return undefined;
  if (PROGRAMS[kind]) return { agent: { acp: PROGRAMS[kind].acp } };
  for (;;) {
    const { settings, key } = await askServer(kind as Vendor | typeof COMPATIBLE, env);
    const trial = { ...settings, model: `${kind}/MODEL`, apiKey: key?.value };
    const name = await askModel(trial, env);
    if (name) return { agent: { model: withProvider(kind, name), ...settings }, key };
  }
}

async function askServer(provider: Vendor | typeof COMPATIBLE, env: Environment): Promise<Server> {
  if (provider === COMPATIBLE) {
    const baseUrl = await askAddress("http://127.0.0.1:8080/v1");
    const value = await answerTo(password({ message: "API key (Enter if it needs none)" }));
    if (!value) return { settings: { baseUrl } };
    const key = placeKey(COMPATIBLE_KEY, value, env);
    return { settings: { baseUrl, apiKey: `\${${key.variable}}` }, key };
  }
  const { url, urlVariable, keyVariable: variable } = VENDORS[provider];
  if (provider === "ollama") {
    const baseUrl = env[urlVariable] ? url : await askAddress(url);
    return { settings: baseUrl === url ? {} : { baseUrl } };
  }
  const message = env[variable] ? `API key (Enter to use ${variable})` : "API key";
  const value = await answerTo(password({ message, validate: env[variable] ? undefined : needed }));
  if (!value) return { settings: {} };
  const key = placeKey(variable, value, env);
  return { settings: key.variable === variable ? {} : { apiKey: `\${${key.variable}}` }, key };
}

/** Nothing is overwritten, so a variable that holds another key would send that one to this server. */
export function placeKey(usual: string, value: string, env: Environment): Key {
  let variable = usual;
  for (let copy = 2; env[variable] && env[variable] !== value; copy++) variable = `${usual}_${copy}`;
  return { variable, value };
}

function askAddress(usual: string): Promise<string> {
  const validate = (value = ""): string | undefined =>
    value === "" || (/^https?:\/\/\S+$/.test(value.trim()) && URL.canParse(value))
      ? undefined
      : "Start it with http:// or https://.";
  return answerTo(text({ message: "The server's address", placeholder: usual, defaultValue: usual, validate }));
}

/** Gives nothing when the person would rather enter the server again. */
async function askModel(agent: ModelConfig, env: Environment): Promise<string | undefined> {
  try {
    const options = (await modelsOf(agent, env)).map((value) => ({ value, label: inert(value) }));
    if (options.length > 0)
      return answerTo(autocomplete({ message: "Which model? Type to search", options, maxItems: 10 }));
    log.warn(
      agent.model.startsWith("ollama/") ? "It has no models yet. Fetch one with `ollama pull`." : "It lists no models.",
    );
  } catch (error) {
    log.error(inert(messageOf(error)));
  }
  const options = [
    { value: "again", label: "Try again" },
    { value: "type", label: "Go on, and type the model's name" },
  ];
  if ((await answerTo(select({ message: "What now?", options }))) === "again") return undefined;
  return answerTo(text({ message: "The model's name, as its provider spells it", validate: needed }));
}

/** A compatible server's model needs no provider before it, unless its own name starts with a vendor's. */
function withProvider(provider: string, name: string): string {
  if (provider !== COMPATIBLE) return name.startsWith(`${provider}/`) ? name : `${provider}/${name}`;
  return Object.keys(VENDORS).some((vendor) => name.startsWith(`${vendor}/`)) ? `${provider}/${name}` : name;
}
