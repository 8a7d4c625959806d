import { join } from "node:path";
import type { Config } from "../config/config.js";

export function whyUnset(name: string, { env, home }: Config): string | undefined {
  if (Object.hasOwn(env, name)) return undefined;
  return `The secret ${name} is not set. Add \`${name}=...\` to ${join(home, ".env")}.`;
}

/** The values of the secrets that a step names. Throws when one is not set, which must not pass for empty text. */
export function readSecrets(names: string[], config: Config): Record<string, string> {
  const [problem] = names.flatMap((name) => whyUnset(name, config) ?? []);
  if (problem) throw new Error(problem);
  return Object.fromEntries(names.map((name) => [name, config.env[name] ?? ""]));
}
