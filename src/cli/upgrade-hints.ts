import { readFileSync, statSync } from "node:fs";
import type { Diagnostic } from "../definition/catalog-port.js";
import { openSource } from "../definition/document/source.js";
import { flatten, type Plan, type Step, type Template } from "../definition/plan.js";
import { templateOf } from "../definition/render.js";
import { RecordSpace } from "../engine/record-space.js";
import type { InterfaceServices } from "../operations/operations-port.js";
import { literalPattern } from "../system/literal-pattern.js";

/** The migration to schema 2 leaves the time here for 90 days, in a home that had runs. */
const UPGRADES = new RecordSpace<number>("upgrades");
const ONCE_CHECKED = "Saving the file ends this warning";

/** Points at what may now behave differently in a workflow that was last saved before the upgrade from 0.1. */
export async function withUpgradeHints<Checked extends { file: string; diagnostics: Diagnostic[] }>(
  { operations, catalog }: InterfaceServices,
  checked: Checked[],
): Promise<Checked[]> {
  const upgradedAt = await operations.records.get(UPGRADES, "schema-2");
  if (upgradedAt === undefined) return checked;
  const own = catalog.list().filter(({ shipped }) => !shipped);
  return checked.map((one) => {
    const plans = own.flatMap(({ file, plan }) => (file === one.file && plan) || []);
    if (plans.length === 0 || statSync(one.file).mtimeMs > upgradedAt) return one;
    return { ...one, diagnostics: [...one.diagnostics, ...hintsFor(one.file, plans)] };
  });
}

function hintsFor(file: string, plans: Plan[]): Diagnostic[] {
  const source = openSource(readFileSync(file), file);
  const warnAt = (name: string, message: string, hint: string): void => {
    const word = `${literalPattern(name)}(?![\\w-])`;
    // A plan keeps no places. An input may be declared by its name alone.
    const offsets = [`(?<=\\b(id|name)"?: *["']?)${word}`, `(?<=\\binputs[^]{0,2000}\\W)${word}`].map((pattern) =>
      source.text.search(pattern),
    );
    source.report("warning", offsets.find((offset) => offset >= 0) ?? 0, message, `${hint}. ${ONCE_CHECKED}`);
  };
  for (const { steps, onFailure, inputs, allow, triggers } of plans) {
    if (allow && triggers.some(({ kind }) => kind === "event")) {
      const hint = `to react to everyone's messages or runs, take it out. ${ONCE_CHECKED}`;
      const offset = Math.max(0, source.text.search(/\ballow"?:/));
      source.report("warning", offset, '"allow" now also holds for an event that a person causes', hint);
    }
    const all = flatten([...steps, ...onFailure]);
    for (const { id } of all.filter(wentOnAfterFailures))
      warnAt(id, `the script "${id}" now stops at its first failing command`, 'if one may fail, begin with "set +e"');
    const starts = all.flatMap(pathsIn).map(([start]) => start);
    for (const { name, type } of inputs) {
      const startsPath = starts.some(
        (start) => typeof start === "object" && start.root === "input" && start.path[0] === name,
      );
      if (type === "str" && startsPath)
        warnAt(
          name,
          `the text input "${name}" no longer opens a path outside the workspace`,
          "if it names one, give it type: path",
        );
    }
  }
  return source.diagnostics;
}

function wentOnAfterFailures(step: Step): boolean {
  if (step.kind !== "script" || step.scriptFile || step.shell) return false;
  const code = step.run.map((part) => (typeof part === "string" ? part : "x")).join("");
  if (code.startsWith("#!") || /\bset +[-+]\w*e/.test(code)) return false;
  const commands = code
    .replace(/'[^']*'|"(?:\\.|[^"\\])*"|\\\n|(?:&&|\|\|?)\s*\n|(?:^|\s)#.*/g, " ")
    .split(/[;\n]/)
    .filter((command) => command.trim());
  // The last one's failure always counted, and these have no way to fail.
  return commands
    .slice(0, -1)
    .some((command) => !/^\s*(echo|printf|sleep|export)\b[^|>]*$|^\s*\w+=[^(`]*$|\|\| *(true|:)\s*$/.test(command));
}

function pathsIn(step: Step): Template[] {
  if (step.kind === "map") return "glob" in step.over ? [step.over.glob] : [];
  if (step.kind === "gate") return step.summaryFrom && "glob" in step.summaryFrom ? [step.summaryFrom.glob] : [];
  return step.kind === "capability" ? [templateOf(step.with.path), templateOf(step.with.files)] : [];
}
