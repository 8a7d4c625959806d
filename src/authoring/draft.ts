import { randomUUID } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Services } from "../app/services-port.js";
import { formatDiagnostics } from "../definition/diagnostics.js";
import type { Plan } from "../definition/plan.js";
import { firstInvisible } from "../system/invisible.js";
import { safeName } from "../system/safe-name.js";

/** A new workflow as an agent wrote it. It may be saved only when it has no problems. */
export interface Draft {
  source: string;
  name: string;
  file: string;
  fileName: string;
  plan?: Plan;
  /** Worded for the agent that is to repair them. */
  problems: string[];
}

/** A file with no `name` takes its own, so this one shows that the draft gave none. */
const UNNAMED = "untitled";

export const workflowFolder = ({ config }: Pick<Services, "config">): string => join(config.home, "workflows");

export function readDraft(services: Services, answer: string): Draft {
  const { catalog, engine } = services;
  const source = sourceIn(answer);
  const entries = catalog.check(source, join(workflowFolder(services), `${UNNAMED}.yaml`), { standsAlone: true });
  const { name = UNNAMED, plan } = entries[0] ?? {};
  const fileName = `${safeName(name)}.yaml`;
  const file = join(workflowFolder(services), fileName);
  const diagnostics = services.operations.withoutSecrets(entries.flatMap((entry) => entry.diagnostics));
  // After a crash, the file that is in the way may be this very draft.
  const isSaved = existsSync(file) && readFileSync(file, "utf8") === source;
  const problems = [
    !plan && formatDiagnostics(diagnostics.map((one) => ({ ...one, file: basename(one.file) }))),
    !plan && diagnostics.length === 0 && "The answer holds no workflow.",
    entries.length > 1 && "The file has to hold exactly one workflow.",
    plan && name === UNNAMED && "The workflow needs a `name`.",
    !isSaved && (existsSync(file) || catalog.find(name)) && `The name "${name}" is taken. Choose another.`,
    unseenIn(source),
    ...(plan ? engine.missing(plan) : []),
  ];
  return { source, name, file, fileName, plan, problems: problems.flatMap((problem) => problem || []) };
}

/** Says which and where, since the agent cannot see it either. */
function unseenIn(source: string): string | undefined {
  const found = firstInvisible(source);
  if (!found) return undefined;
  return `The file holds invisible characters, the first ${found.number} in line ${found.line}. Remove them, or write them as escapes.`;
}

/** The first YAML block of an answer, else its first block, else all of it. */
function sourceIn(answer: string): string {
  const text = answer.replace(/\r\n/g, "\n");
  // A fence inside the file is indented, as part of a prompt, so only one at the margin counts.
  const blocks = [...text.matchAll(/^(`{3,}|~{3,})([^\n`]*)\n([\s\S]*?)^\1[`~]*[ \t]*$/gm)];
  const block = blocks.find(([, , language]) => /^\s*ya?ml\b/i.test(language ?? "")) ?? blocks[0];
  return `${(block?.[3] ?? text).trimEnd()}\n`;
}

/** The whole file, in a fence that nothing in it can close. */
export function proposalOf({ source }: Draft): string {
  const longest = (source.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}yaml\n${source}${fence}`;
}

/** The file appears whole or not at all, and never in the place of another. */
export function saveDraft({ file, source }: Draft): void {
  if (existsSync(file)) return;
  const scratch = join(dirname(file), `.${randomUUID()}.tmp`);
  mkdirSync(dirname(file), { recursive: true });
  try {
    writeFileSync(scratch, source, { flush: true });
    linkSync(scratch, file);
  } finally {
    rmSync(scratch, { force: true });
  }
}
