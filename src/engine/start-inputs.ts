import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, extname, isAbsolute, resolve } from "node:path";
import { bindInputs, type InputProblem } from "../definition/inputs.js";
import type { Input, JsonObject } from "../definition/plan.js";
import { repoNamed, withRepoChoices } from "../definition/repo-inputs.js";
import { expandHome } from "../system/workspace-path.js";
import type { StartCommand } from "./command.js";

export const MAX_ATTACHMENT_BYTES = 25 * 1024 * 1024;
/** File systems allow 255 bytes; this leaves room for a number and an extension. */
const MAX_STEM_BYTES = 200;
const MAX_EXTENSION_BYTES = 36;

type GivenInputs = Pick<StartCommand, "inputs" | "attachments" | "cwd" | "trusted" | "authored">;

export interface StartInputs {
  inputs: JsonObject;
  readable: string[];
  /** By their paths in the workspace. */
  attachments: Map<string, Uint8Array>;
  problems: InputProblem[];
}

/** Binds a start's inputs, and settles which files they bring and which outside paths they open. */
export function bindStart(declared: Input[], command: GivenInputs, repos: string[] = []): StartInputs {
  const bound: StartInputs = { inputs: {}, readable: [], attachments: new Map(), problems: [] };
  const given = { ...command.inputs };
  const uploads = (command.attachments ?? []).map(({ name, bytes }) => ({ name, path: attach(bound, name, bytes) }));
  const files = declared.filter(({ type }) => type === "file");
  const spare = uploads.filter(({ name }) => !files.some((input) => given[input.name] === name));
  for (const { name } of files) {
    const upload = given[name] ? uploads.find((one) => one.name === given[name]) : spare.shift();
    if (upload) given[name] = upload.path;
  }
  // Unless the author has listed the choices, a repository may also be an admin's path.
  const offered = withRepoChoices(declared, repos).map((input, index) => ({ ...input, enum: declared[index]?.enum }));
  const { values, problems } = bindInputs(offered, given);
  bound.inputs = values;
  bound.problems.push(...problems.map((problem) => withRepoNames(problem, declared, command.trusted ? repos : [])));
  for (const input of declared) {
    const value = values[input.name];
    if (typeof value !== "string" || bound.attachments.has(value)) continue;
    // A path that the operator typed starts where they typed it, even if it is spelt as the default is.
    const isTyped = command.trusted && command.inputs[input.name] === value;
    const isAuthored = (value === input.default && !isTyped) || command.authored?.includes(input.name);
    const opener = isAuthored ? { trusted: true } : command;
    const problem =
      input.type === "repo" ? openRepo(bound, input, value, opener, repos) : openPath(bound, input, value, opener);
    if (problem)
      bound.problems.push({ input: input.name, problem: "invalid", message: `the input "${input.name}" ${problem}` });
  }
  return bound;
}

function withRepoNames(problem: InputProblem, declared: Input[], repos: string[]): InputProblem {
  const isRepo = declared.some(({ name, type }) => name === problem.input && type === "repo");
  if (!isRepo || problem.problem !== "missing" || repos.length === 0) return problem;
  return { ...problem, message: `${problem.message}: one of ${repos.join(", ")}` };
}

function openRepo(
  bound: StartInputs,
  { name }: Input,
  value: string,
  { trusted, cwd }: Pick<StartCommand, "trusted" | "cwd">,
  repos: string[],
): string | undefined {
  const configured = repoNamed(value, repos);
  if (configured !== undefined) {
    bound.inputs[name] = configured;
    return undefined;
  }
  if (!trusted) return "must name a repository that is configured. Only an admin may give a path";
  const written = expandHome(value);
  const path = resolve(cwd ?? "", written);
  if ((cwd === undefined && !isAbsolute(written)) || !existsSync(path)) {
    const known = repos.length > 0 ? repos.join(", ") : "it has none";
    return `names ${value}, which is neither a folder nor one of \`repos\` in cuegate.yaml (${known})`;
  }
  bound.inputs[name] = realpathSync.native(path);
  return undefined;
}

function openPath(
  bound: StartInputs,
  { name, type, default: fallback }: Input,
  value: string,
  { trusted, cwd }: Pick<StartCommand, "trusted" | "cwd">,
): string | undefined {
  if (type !== "file" && type !== "path") return undefined;
  if (!trusted) return type === "file" ? "needs an attached file" : "is a path, which only an admin may set";
  const written = expandHome(value);
  // Without a folder to start from, a relative path means one in the workspace.
  if (cwd === undefined && !isAbsolute(written)) return undefined;
  const path = resolve(cwd ?? "", written);
  const stats = existsSync(path) ? statSync(path) : undefined;
  if (!stats) return `names ${path}, which does not exist${value === fallback ? " (it is the default)" : ""}`;
  if (type === "path") {
    bound.inputs[name] = realpathSync(path);
    bound.readable.push(realpathSync(path));
  } else if (!stats.isFile()) {
    return `names ${path}, which is not a file`;
  } else if (stats.size > MAX_ATTACHMENT_BYTES) {
    return "is over the limit of 25 MiB for an attachment";
  } else {
    bound.inputs[name] = attach(bound, path, readFileSync(path));
  }
  return undefined;
}

function attach({ attachments, problems }: StartInputs, name: string, bytes: Uint8Array): string {
  if (bytes.length > MAX_ATTACHMENT_BYTES) {
    problems.push({
      input: name,
      problem: "invalid",
      message: `"${name}" is over the limit of 25 MiB for an attachment`,
    });
  }
  const plain = basename(name.replaceAll("\\", "/")).replace(/^\.+|[\p{Cc}:]/gu, "_") || "attachment";
  const extension = clipBytes(extname(plain), MAX_EXTENSION_BYTES);
  const stem = clipBytes(basename(plain, extname(plain)), MAX_STEM_BYTES);
  let path = `uploads/${stem}${extension}`;
  for (let copy = 2; attachments.has(path); copy++) path = `uploads/${stem}-${copy}${extension}`;
  attachments.set(path, bytes);
  return path;
}

/** Never cuts inside a character. */
function clipBytes(text: string, limit: number): string {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(limit)).read);
}
