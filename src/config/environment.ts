import { readFileSync } from "node:fs";
import { parse } from "dotenv";
import type { Diagnostic } from "../definition/catalog-port.js";
import { refuseMisspeltVariable } from "../definition/document/misspelt-variable.js";
import type { Place } from "../definition/document/place.js";
import { openSource } from "../definition/document/source.js";
import type { Environment } from "./home.js";
import { SECRET_NAME } from "./secrets.js";

const VARIABLE = /\$\{([A-Za-z_]\w*)\}/g;

export function variablesIn(text: string): string[] {
  return Array.from(text.matchAll(VARIABLE), ([, name]) => name ?? "");
}

/** Replaces each `${NAME}`. Undefined when one of them is not set. */
export function expand(text: string, env: Environment): string | undefined {
  if (variablesIn(text).some((name) => !env[name])) return undefined;
  return text.replace(VARIABLE, (_, name: string) => env[name] ?? "");
}

/** A field may be written in any case, and with dashes or underscores. */
const bare = (field: string): string => field.toLowerCase().replace(/[-_]/g, "");

export function readDotenv(file: string | undefined): { values: Environment; diagnostics: Diagnostic[] } {
  if (file === undefined) return { values: {}, diagnostics: [] };
  const { text, diagnostics } = openSource(readFileSync(file), file);
  return { values: parse(text), diagnostics };
}

/**
 * Expands every value of a document in place, and gives the names that it used. A variable that is not set is an
 * error, except in `credentials`: fields such as `http.token`, whose section can do without them.
 */
export function expandDocument(place: Place, env: Environment, credentials: string[], path: string[] = []): string[] {
  const { tree } = place;
  if (tree?.kind === "list") return place.items().flatMap((item) => expandDocument(item, env, credentials, path));
  if (tree?.kind === "map")
    return place.entries().flatMap((entry) => expandDocument(entry, env, credentials, [...path, bare(entry.name)]));
  if (SECRET_NAME.test(place.name)) refuseMisspeltVariable(place);
  const names = variablesIn(tree?.text ?? "");
  if (!tree || names.length === 0) return [];
  const value = expand(tree.text, env);
  const problem = `${names.find((name) => !env[name])} is not set`;
  const hint = "set it in the environment, or in the .env file beside this one";
  const isToken = credentials.map(bare).includes(path.join("."));
  if (value === undefined && !isToken) place.error(problem, hint);
  else if (value === undefined && path[0] !== "http") place.warn(`${problem}, so ${path[0]} is off`, hint);
  if (value !== undefined || isToken) Object.assign(tree, { value: value ?? "", text: value ?? "" });
  return names;
}
