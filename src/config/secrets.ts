import type { Config } from "./config.js";
import type { Environment } from "./home.js";

const OWN_VARIABLES = [
  "TELEGRAM_BOT_TOKEN",
  "DISCORD_BOT_TOKEN",
  "CUEGATE_TOKEN",
  "ANTHROPIC_API_KEY",
  "OPENAI_API_KEY",
  "OLLAMA_API_KEY",
];
export const SECRET_NAME =
  /(token|secret|password|passwd|apikey|credentials?|authorization)(?![a-z])|(?<![a-z])(key|auth|pass|pat)(?![a-z])/i;
/** A shorter value, such as `none`, would be found in ordinary text. */
const SHORTEST_SECRET = 8;

type Settings = Omit<Config, "secrets" | "childEnv">;

/** Finds the secrets in a config, and keeps them out of what children inherit. `named` are more variables to guard. */
export function guardSecrets(settings: Settings, inherited: Environment, named: Iterable<string>): Config {
  const { env, passEnv, home } = settings;
  const names = new Set([...OWN_VARIABLES, ...named]);
  const found = [...configuredSecrets(settings), ...[...names].map((name) => env[name])];
  const secrets = new Set(found.filter((value): value is string => (value?.length ?? 0) >= SHORTEST_SECRET));
  const isSafe = ([name, value]: [string, string | undefined]): boolean =>
    !names.has(name) && !name.startsWith("WF_") && !secrets.has(value ?? "");
  const passed = passEnv.map((name) => [name, env[name]]);
  const variables = [...Object.entries(inherited).filter(isSafe), ...passed, ["CUEGATE_HOME", home]];
  // What is let through to a script may be printed by it.
  const passedSecrets = passEnv.filter((name) => SECRET_NAME.test(name)).map((name) => env[name] ?? "");
  return {
    ...settings,
    secrets: [...new Set([...secrets, ...passedSecrets.filter(({ length }) => length >= SHORTEST_SECRET)])].sort(
      (a, b) => b.length - a.length,
    ),
    childEnv: Object.fromEntries(variables.filter(([, value]) => value !== undefined)),
  };
}

function configuredSecrets({
  telegram,
  discord,
  http,
  database,
  agents,
  mcpServers,
}: Settings): (string | undefined)[] {
  const tables = [...Object.values(agents), ...Object.values(mcpServers)].flatMap((one) => [
    ...("env" in one ? Object.entries(one.env) : []),
    ...("headers" in one ? Object.entries(one.headers ?? {}) : []),
  ]);
  return [
    telegram.token,
    discord.token,
    http ? http.token : undefined,
    database,
    database?.match(/^[^:]+:\/\/[^:@/]*:([^@]+)@/)?.[1],
    ...Object.values(agents).map((agent) => ("apiKey" in agent ? agent.apiKey : undefined)),
    ...tables.filter(([name]) => SECRET_NAME.test(name)).map(([, value]) => value.replace(/^(Bearer|Basic) /i, "")),
  ];
}
