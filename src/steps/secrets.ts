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

/** The same for an agent, which must get nothing with which it could decide a gate. */
export function readAgentSecrets(names: string[], config: Config): Record<string, string> {
  const secrets = readSecrets(names, config);
  const keysToRuns = [config.http ? config.http.token : undefined, config.env.CUEGATE_TOKEN, config.database];
  const name = names.find((one) => keysToRuns.includes(secrets[one]));
  if (name) throw new Error(`${name} opens Cuegate's own API or store, so no agent is given it`);
  return secrets;
}
