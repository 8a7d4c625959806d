import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import * as z from "zod/mini";
import type { Diagnostic } from "../definition/catalog-port.js";
import { formatDiagnostics, hasErrors } from "../definition/diagnostics.js";
import type { Place } from "../definition/document/place.js";
import { openDocument, read } from "../definition/document/read.js";
import { expandHome } from "../system/workspace-path.js";
import { checkAgentFields, isGemini, toAgent } from "./agent-settings.js";
import type { Config, McpServerConfig } from "./config.js";
import { expandDocument, readDotenv } from "./environment.js";
import { type Environment, findConfig, findFile, SetupError } from "./home.js";
import { type ConfigurablePlatform, resolvePlatform } from "./platform-settings.js";
import { type ConfigFile, configSchema } from "./schema.js";
import { guardSecrets, SECRET_NAME } from "./secrets.js";

export class ConfigError extends SetupError {
  constructor(readonly diagnostics: Diagnostic[]) {
    super(formatDiagnostics(diagnostics));
  }
}

export interface LoadOptions {
  /** The platforms whose sections the file may have. */
  platforms?: ConfigurablePlatform[];
  /** More variables that hold secrets. */
  guarded?: Iterable<string>;
  /** Reads only `.env` and the environment. */
  skipsFile?: boolean;
}

/** Reads a home's config and `.env`. Throws a `ConfigError` with every problem; what comes back has only warnings. */
export function loadConfig(
  home: string,
  inherited: Environment,
  { platforms = [], guarded = [], skipsFile }: LoadOptions = {},
): Config {
  const dotenv = readDotenv(findFile(home, ".env"));
  const given = [...Object.entries(dotenv.values), ...Object.entries(inherited)].filter(([, value]) => value);
  const env = Object.fromEntries(given) as Record<string, string>;
  const path = skipsFile ? undefined : findConfig(home);
  const document = path === undefined ? undefined : openDocument(readFileSync(path), path);
  const tokenFields = platforms.flatMap(({ name, credentials }) => credentials.map(({ field }) => `${name}.${field}`));
  const used = document ? expandDocument(document, env, ["http.token", ...tokenFields]) : [];
  const sections = Object.fromEntries(platforms.map(({ name, settings }) => [name, z.prefault(settings, {})]));
  const schema = z.extend(configSchema, sections) as unknown as z.ZodMiniType<ConfigFile & Record<string, unknown>>;
  const file = document?.exists ? read(document, schema) : schema.parse({}, { jitless: true });
  const folder = (written: string): string => resolve(home, expandHome(written));
  if (document) checkKinds(document);
  for (const place of ["workflowDirs", "personaDirs"].flatMap((field) => document?.get(field).items() ?? [])) {
    if (place.text && !existsSync(folder(place.text))) place.warn(`there is no folder at ${folder(place.text)}`);
  }
  const diagnostics = [...dotenv.diagnostics, ...(document?.source.diagnostics ?? [])].map(withoutSecrets);
  if (!file || (!skipsFile && hasErrors(diagnostics))) throw new ConfigError(diagnostics);

  const { http } = file;
  const resolved = Object.fromEntries(platforms.map((one) => [one.name, resolvePlatform(one, file[one.name], env)]));
  const server = typeof http === "object" ? http : undefined;
  const settings = {
    ...file,
    home,
    env,
    warnings: diagnostics,
    agents: {
      ...(env.CUEGATE_MODEL ? { default: { model: env.CUEGATE_MODEL } } : {}),
      ...mapValues(file.agents, toAgent),
    },
    mcpServers: mapValues(file.mcpServers, toServer),
    repos: mapValues(file.repos, (repo) => ({ ...repo, path: folder(repo.path) })),
    platforms: resolved,
    http: http && {
      host: server?.host ?? "127.0.0.1",
      port: server?.port ?? 7420,
      token: server?.token || env.CUEGATE_TOKEN,
      allowedHosts: server?.allowedHosts ?? [],
    },
    workflowDirs: file.workflowDirs.map(folder),
    personaDirs: file.personaDirs.map(folder),
  };
  const credentials = platforms.flatMap(({ name, credentials }) =>
    credentials
      .map(({ field, variable }) => ({ variable, value: resolved[name]?.[field] as string | undefined }))
      // A variable that does not switch its platform on is there for a script, such as one that posts a message.
      .filter(({ variable, value }) => resolved[name]?.isOn || value !== env[variable]),
  );
  return guardSecrets(settings, {
    inherited,
    dotenv: dotenv.values,
    variables: [
      ...credentials.map(({ variable }) => variable),
      ...guarded,
      // Without such an agent it is Gemini CLI's, which inherits it.
      ...(Object.values(settings.agents).some(isGemini) ? ["GEMINI_API_KEY"] : []),
      ...used.filter((name) => SECRET_NAME.test(name)),
    ],
    credentials: credentials.map(({ value }) => value),
  });
}

function checkKinds(document: Place): void {
  const has = (place: Place, ...fields: string[]): number => fields.filter((field) => place.get(field).exists).length;
  checkAgentFields(document.get("agents"));
  for (const server of document
    .get("mcpServers")
    .entries()
    .filter(({ isMap }) => isMap)) {
    if (has(server, "command", "url") !== 1)
      server.key.error(`the server "${server.name}" needs either command or url`);
  }
}

function toServer({ type, command, args, env, url, headers }: ConfigFile["mcpServers"][string]): McpServerConfig {
  if (command !== undefined) return { command: expandHome(command), args, env };
  return { url: url ?? "", headers, ...(type?.toLowerCase() === "sse" && { type: "sse" }) };
}

function mapValues<A, B>(table: Record<string, A>, convert: (value: A) => B): Record<string, B> {
  return Object.fromEntries(Object.entries(table).map(([name, value]) => [name, convert(value)]));
}

const LOGIN = /:\/\/[^\s:/]*:\S+@/;

/** A token may be written in the file itself, and diagnostics end up in logs. */
function withoutSecrets({ excerpt, message: said, ...rest }: Diagnostic): Diagnostic {
  const message = said.replace(LOGIN, "://…@");
  const bare = excerpt?.replace(/\$\{\w+\}/g, "") ?? "";
  const mayHoldOne =
    /(?=[\w:.-]*\d)[\w:.-]{20,}/.test(bare) || LOGIN.test(bare) || (SECRET_NAME.test(bare) && !excerpt?.includes("${"));
  if (!mayHoldOne) return { ...rest, message, excerpt };
  return { ...rest, message: message.replace(/"[^"]{20,}"/g, '"…"') };
}
