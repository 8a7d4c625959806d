import { isCancel, password, select, text } from "@clack/prompts";
import { SetupError } from "../config/home.js";
import type { Credential } from "../config/platform-settings.js";

const PROGRAMS: Record<string, { label: string; acp: string[] }> = {
  claude: { label: "Claude Code", acp: ["claude-agent-acp"] },
  codex: { label: "Codex", acp: ["codex-acp"] },
  gemini: { label: "Gemini CLI", acp: ["gemini", "--acp"] },
  opencode: { label: "opencode", acp: ["opencode", "acp"] },
};
const KEY_VARIABLES: Record<string, string> = { anthropic: "ANTHROPIC_API_KEY", openai: "OPENAI_API_KEY" };

async function answerTo(question: Promise<string | symbol | undefined>): Promise<string> {
  const answer = await question;
  if (isCancel(answer)) throw new SetupError("Stopped. What was saved so far is kept.");
  return String(answer ?? "").trim();
}

const needed = (value: string | undefined): string | undefined => (value?.trim() ? undefined : "This is needed.");

/** Asks until the answers pass their check, and gives them by field. Undefined when the person skips the platform. */
export async function askCredentials(
  credentials: Credential[],
  check: (answers: Record<string, string>) => Promise<boolean>,
): Promise<Record<string, string> | undefined> {
  for (;;) {
    const answers: Record<string, string> = {};
    for (const { field, question } of credentials) {
      answers[field] = await answerTo(password({ message: `${question} (Enter to skip)` }));
      if (answers[field] === "") return undefined;
    }
    if (await check(answers)) return answers;
  }
}

export async function askAgent(
  env: Record<string, string>,
): Promise<{ agent: object; key?: { variable: string; value: string } } | undefined> {
  const options = [
    { value: "none", label: "None for now", hint: "workflows with only scripts still run" },
    { value: "anthropic", label: "An Anthropic model, with an API key" },
    { value: "openai", label: "An OpenAI model, with an API key" },
    { value: "local", label: "A model on an OpenAI-compatible server, such as Ollama" },
    ...Object.entries(PROGRAMS).map(([value, { label, acp }]) => ({ value, label, hint: `runs ${acp.join(" ")}` })),
  ];
  const kind = await answerTo(select({ message: "Which agent should run agent steps?", options }));
  if (kind === "none") return undefined;
  if (PROGRAMS[kind]) return { agent: { acp: PROGRAMS[kind].acp } };
  const model = await answerTo(text({ message: "The model's name, as its provider spells it", validate: needed }));
  const variable = KEY_VARIABLES[kind];
  if (!variable) {
    const validate = (value = ""): string | undefined =>
      /^https?:\/\/\S+$/.test(value.trim()) ? undefined : "Start it with http:// or https://.";
    return {
      agent: {
        model,
        baseUrl: await answerTo(
          text({ message: "The server's address", initialValue: "http://127.0.0.1:11434/v1", validate }),
        ),
      },
    };
  }
  const value = await answerTo(
    password({
      message: env[variable] ? `API key (Enter to use ${variable})` : "API key",
      validate: env[variable] ? undefined : needed,
    }),
  );
  return { agent: { model: `${kind}/${model.replace(`${kind}/`, "")}` }, key: value ? { variable, value } : undefined };
}
