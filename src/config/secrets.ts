import { existsSync, readFileSync } from "node:fs";
import { isAbsolute } from "node:path";
import { longestFirst } from "../system/redact.js";
import type { Config } from "./config.js";
import { type Environment, findFile, TOKEN_FILE } from "./home.js";
import { isPlaceholder } from "./placeholders.js";

const OWN_VARIABLES = ["CUEGATE_TOKEN", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OLLAMA_API_KEY"];
export const SECRET_NAME =
  /(token|secret|password|passwd|passphrase|_pwd|(api|access|secret|private)key|credentials?|authorization)(?![a-z])|(?<![a-z])(key|auth|pass|pat)(?![a-z])/i;
/** `TOKEN_URL` and `KEY_FILE` say where a secret is, or what it is called. */
const ABOUT_A_SECRET = /_(file|path|dir|url|uri|endpoint|host|domain|user|username|name|type|method|header|ttl)$/i;
/** Whoever has such an address can post to it. */
const WEBHOOK_ADDRESS = /webhook(_ur[li])?$/i;
const SCHEME = /^(Bearer|Basic) /i;

type Settings = Omit<Config, "secrets" | "childEnv">;

export interface SecretSources {
  /** The process's own environment. */
  inherited: Environment;
  /** What the home's `.env` says. */
  dotenv: Environment;
  /** More variables that hold Cuegate's own secrets. */
  variables: string[];
  /** The platforms' tokens. */
  credentials: (string | undefined)[];
}

/** Decides what counts as a secret, and keeps Cuegate's own out of what scripts and agents inherit. */
export function guardSecrets(settings: Settings, sources: SecretSources): Config {
  const { env, passEnv, home } = settings;
  const ownNames = new Set([...OWN_VARIABLES, ...sources.variables]);
  const own = realSecrets([
    ...sources.credentials,
    ...configuredSecrets(settings),
    ...[...ownNames].map((name) => env[name]),
    generatedToken(home),
  ]);
  const passed = passEnv.map((name) => [name, env[name]] as const);
  // The environment overrides `.env`, and both values are secret. A script may print whatever is passed to it.
  const overriding = Object.keys(sources.dotenv).map((name) => [name, env[name]] as const);
  const given = [...Object.entries(sources.dotenv), ...overriding, ...passed, ...serverVariables(settings)];
  const users = realSecrets(given.flatMap(secretsInVariable));

  const mayInherit = ([name, value = ""]: [string, string | undefined]): boolean =>
    !ownNames.has(name) && !name.startsWith("WF_") && !own.includes(value.trim());
  const variables = [...Object.entries(sources.inherited).filter(mayInherit), ...passed, ["CUEGATE_HOME", home]];
  return {
    ...settings,
    secrets: longestFirst([...own, ...users].flatMap(spellingsOf)),
    childEnv: Object.fromEntries(variables.filter(([, value]) => value !== undefined)),
  };
}

/** The same config, with more variables as Cuegate's own secrets. */
export function alsoGuarding(config: Config, variables: string[]): Config {
  const guarded = guardSecrets(config, { inherited: config.childEnv, dotenv: {}, variables, credentials: [] });
  return { ...guarded, secrets: longestFirst([...config.secrets, ...guarded.secrets]) };
}

/** As it is, and as it is written in a URL, a form, JSON and base64. A server's answer often quotes what it was sent. */
export function spellingsOf(secret: string): string[] {
  const inForm = String(new URLSearchParams({ "": secret })).slice(1);
  return [secret, encodeURIComponent(secret), inForm, JSON.stringify(secret).slice(1, -1), ...inBase64(secret)];
}

/**
 * Base64 writes three bytes as four characters, so a secret reads in one of three ways, by how many bytes come before
 * it. A character at either end that also holds bits of a neighbour is left out.
 */
function inBase64(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const standard = [0, 1, 2].map((before) => {
    const encoded = Buffer.concat([Buffer.alloc(before), bytes]).toString("base64");
    return encoded.slice(Math.ceil((before * 4) / 3), Math.floor(((before + bytes.length) * 4) / 3));
  });
  const forUrls = standard.map((one) => one.replaceAll("+", "-").replaceAll("/", "_"));
  return [...standard, ...forUrls];
}

/** A value that came from a file often ends in a line break, and is sent and quoted without it. */
function realSecrets(candidates: (string | undefined)[]): string[] {
  return candidates.flatMap((value) => value?.trim() || []).filter((value) => !isPlaceholder(value));
}

function secretsInVariable([name, value = ""]: readonly [string, string | undefined]): string[] {
  // Under a name such as AUTH_HEADER, only the value tells a credential from the name of a header.
  if (SECRET_NAME.test(name) && SCHEME.test(value)) return [value.replace(SCHEME, "")];
  const isNamedSecret = WEBHOOK_ADDRESS.test(name) || (SECRET_NAME.test(name) && !ABOUT_A_SECRET.test(name));
  // As in GOOGLE_APPLICATION_CREDENTIALS, which names a file.
  const isFile = isAbsolute(value) && existsSync(value);
  return [...(isNamedSecret && !isFile ? [value] : []), ...passwordsIn(value)];
}

/** The password of a URL, as it is written and as it is meant. One that repeats the user's name hides nothing. */
function passwordsIn(address: string): string[] {
  const [, user, password] = /^[\w+.-]+:\/\/([^:@/]*):([^/]+)@/.exec(address) ?? [];
  if (password === undefined || password === user) return [];
  return [password, new URLSearchParams(`p=${password.replace(/[+&]/g, encodeURIComponent)}`).get("p") ?? password];
}

/** The variables and headers that the config gives to agents and servers. */
function serverVariables({ agents, mcpServers, transcribe }: Settings): [name: string, value: string][] {
  return [...Object.values(agents), ...Object.values(mcpServers), ...(transcribe ? [transcribe] : [])].flatMap(
    (one) => [
      ...("env" in one ? Object.entries(one.env) : []),
      ...("headers" in one ? Object.entries(one.headers ?? {}) : []),
    ],
  );
}

function serverAddresses({ agents, mcpServers, transcribe }: Settings): string[] {
  return [
    ...Object.values(agents).flatMap((agent) => ("baseUrl" in agent && agent.baseUrl) || []),
    ...Object.values(mcpServers).flatMap((server) => ("url" in server ? server.url : [])),
    transcribe?.baseUrl ?? "",
  ];
}

function configuredSecrets(settings: Settings): (string | undefined)[] {
  const { http, database, agents, transcribe, webhooks } = settings;
  return [
    http ? http.token : undefined,
    database,
    transcribe?.apiKey,
    ...Object.values(webhooks).map(({ secret }) => secret),
    ...[database ?? "", ...serverAddresses(settings)].flatMap(passwordsIn),
    ...Object.values(agents).map((agent) => ("apiKey" in agent ? agent.apiKey : undefined)),
    ...serverVariables(settings)
      .filter(([name]) => SECRET_NAME.test(name))
      .map(([, value]) => value.replace(SCHEME, "")),
  ];
}

function generatedToken(home: string): string | undefined {
  const file = findFile(home, TOKEN_FILE);
  return file && readFileSync(file, "utf8").trim();
}
