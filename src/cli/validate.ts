import { readFileSync, statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { findConfig, findFile, HOOK_FILES, SetupError } from "../config/home.js";
import type { Diagnostic } from "../definition/catalog-port.js";
import { formatDiagnostics, hasErrors } from "../definition/diagnostics.js";
import { MAX_FILE_BYTES, tooLargeSource } from "../definition/document/source.js";
import { oldAddressesIn } from "../operations/old-addresses.js";
import type { InterfaceServices } from "../operations/operations-port.js";
import { loadHooks } from "../triggers/hooks-file.js";
import { misspeltPlatformsIn } from "./misspelt-platforms.js";
import { EXIT, type Flags, print, printJson } from "./output.js";
import { withUpgradeHints } from "./upgrade-hints.js";

export interface Checked {
  file: string;
  diagnostics: Diagnostic[];
}

export async function validate(services: InterfaceServices, files: string[], flags: Flags): Promise<number> {
  const loaded = files.length > 0 ? files.map((file) => checkFile(services, file)) : checkHome(services);
  const checked = await withHints(services, loaded);
  // A persona's problem is also that of each workflow that uses it.
  const diagnostics = [
    ...new Map(checked.flatMap((one) => one.diagnostics).map((one) => [JSON.stringify(one), one])).values(),
  ];
  const broken = checked.filter((one) => hasErrors(one.diagnostics)).length;
  if (flags.json) printJson({ valid: broken === 0, files: checked.map(({ file }) => file), diagnostics });
  else print([formatDiagnostics(diagnostics), verdict(checked.length, broken)].filter(Boolean).join("\n\n"));
  return broken === 0 ? EXIT.done : EXIT.refused;
}

/** Adds what the catalog cannot know: that a file is older than an upgrade, or names a moved group or no platform. */
export async function withHints(services: InterfaceServices, checked: Checked[]): Promise<Checked[]> {
  const moves = await services.operations.records.moves();
  return (await withUpgradeHints(services, checked)).map(({ file, diagnostics }) => ({
    file,
    diagnostics: hasErrors(diagnostics)
      ? diagnostics
      : [...diagnostics, ...oldAddressesIn(file, moves), ...misspeltPlatformsIn(file)],
  }));
}

function verdict(count: number, broken: number): string {
  if (count === 1) return broken === 0 ? "The file is valid." : "The file has errors.";
  return broken === 0
    ? `All ${count} files are valid.`
    : `${broken} of ${count} files ${broken === 1 ? "has" : "have"} errors.`;
}

export function checkHome({ catalog, config }: InterfaceServices): Checked[] {
  const hooks = findFile(config.home, ...HOOK_FILES);
  const settings = findConfig(config.home);
  const entries = [
    ...config.warnings.map((warning) => ({ file: warning.file, diagnostics: [warning] })),
    ...(settings && misspeltPlatformsIn(settings).length > 0 ? [{ file: settings, diagnostics: [] }] : []),
    ...catalog.list(),
    ...catalog.personas(),
    ...(hooks ? [{ file: hooks, diagnostics: loadHooks(hooks, catalog).diagnostics }] : []),
  ];
  const byFile = new Map<string, Diagnostic[]>();
  for (const { file, diagnostics } of entries) byFile.set(file, [...(byFile.get(file) ?? []), ...diagnostics]);
  return [...byFile].map(([file, diagnostics]) => ({ file, diagnostics }));
}

/** What a file is follows from its name and its folder, as it does in the home. */
function checkFile({ catalog, config }: InterfaceServices, written: string): Checked {
  const file = resolve(written);
  const stats = statSync(file, { throwIfNoEntry: false });
  const named = stats ? undefined : catalog.find(written);
  if (named) return named;
  if (!stats?.isFile()) throw new SetupError(`${written} is not a file, nor the name of a workflow.`);
  if (stats.size > MAX_FILE_BYTES) return tooLargeSource(file);
  if (/^hooks\b/i.test(basename(file)) && basename(dirname(file)) !== "workflows")
    return { file, diagnostics: loadHooks(file, catalog).diagnostics };
  const isPersona = basename(dirname(file)) === "personas" || config.personaDirs.includes(dirname(file));
  const entries = isPersona ? catalog.checkPersona(readFileSync(file), file) : catalog.check(readFileSync(file), file);
  return { file, diagnostics: entries.flatMap(({ diagnostics }) => diagnostics) };
}
