import { isCancel, password } from "@clack/prompts";
import { SetupError } from "../config/home.js";
import type { Credential } from "../config/platform-settings.js";

export async function answerTo(question: Promise<string | symbol | undefined>): Promise<string> {
  const answer = await question;
  if (isCancel(answer)) throw new SetupError("Stopped. What was saved so far is kept.");
  return String(answer ?? "").trim();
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
