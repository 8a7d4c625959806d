import { confirm, isCancel, password } from "@clack/prompts";
import { SetupError } from "../config/home.js";
import type { Credential } from "../config/platform-settings.js";

export async function answerTo(question: Promise<string | boolean | symbol | undefined>): Promise<string> {
  const answer = await question;
  if (isCancel(answer)) throw new SetupError("Stopped. What was saved so far is kept.");
  return String(answer ?? "").trim();
}

/** Enter says no, as it skips the other platforms. */
export async function askToSetUp(platform: string): Promise<boolean> {
  return (await answerTo(confirm({ message: `Set up ${platform}?`, initialValue: false }))) === "true";
}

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
