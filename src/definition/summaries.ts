import type { WorkflowEntry, WorkflowSummary } from "./catalog-port.js";
import type { FileCache } from "./file-cache.js";
import type { HomeIndex } from "./home-index.js";
import type { DefinitionFile, Named } from "./names.js";

type Item<Entry> = Named & { entry: Entry };

export interface SavedSummaries {
  /** Each path that was read, with its stamp. Most files draw on the same few personas. */
  stamps: [path: string, stamp: string][];
  /** `reads` are positions in `stamps`. */
  files: [path: string, { reads: number[]; items: Item<WorkflowSummary>[] }][];
}

/** The summaries of each file's workflows, by path. A file is compiled only if something that it draws on has changed. */
export function summariesOf(
  files: DefinitionFile[],
  compile: (file: DefinitionFile) => Item<WorkflowEntry>[],
  cache: FileCache,
  index: HomeIndex<SavedSummaries>,
): Map<string, Item<WorkflowSummary>[]> {
  const saved = index.read() ?? { stamps: [], files: [] };
  const isCurrent = saved.stamps.map(([path, stamp]) => cache.stat(path).stamp === stamp);
  const known = new Map(saved.files.filter(([, { reads }]) => reads.every((at) => isCurrent[at])));
  const summaries = new Map<string, Item<WorkflowSummary>[]>();
  const worthKeeping = new Map<string, string[]>();
  for (const file of files) {
    const kept = known.get(file.path);
    const { value: items, paths } = kept
      ? { value: kept.items, paths: kept.reads.map((at) => saved.stamps[at]?.[0] ?? "") }
      : cache.trace(() => compile(file).map(summarize));
    summaries.set(file.path, items);
    // A diagnostic quotes its line, which may hold a secret.
    if (items.every(({ entry }) => entry.diagnostics.length === 0)) worthKeeping.set(file.path, paths);
  }
  if (worthKeeping.size !== saved.files.length || [...worthKeeping.keys()].some((path) => !known.has(path))) {
    const positions = new Map([...new Set([...worthKeeping.values()].flat())].map((path, at) => [path, at]));
    index.write({
      stamps: [...positions.keys()].map((path) => [path, cache.stat(path).stamp]),
      files: [...worthKeeping].map(([path, paths]) => [
        path,
        { reads: paths.map((one) => positions.get(one) ?? -1), items: summaries.get(path) ?? [] },
      ]),
    });
  }
  return summaries;
}

function summarize({ name, aliases, entry }: Item<WorkflowEntry>): Item<WorkflowSummary> {
  const plan = entry.plan && {
    mode: entry.plan.mode,
    description: entry.plan.description,
    enabled: entry.plan.enabled,
    inputs: entry.plan.inputs,
    triggers: entry.plan.triggers.map((rule) => (rule.kind === "webhook" ? { ...rule, secret: "" } : rule)),
  };
  return { name, aliases, entry: { ...entry, plan } };
}
