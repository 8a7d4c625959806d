import type { MapItems, Snapshot, StepStatus } from "../core/state.js";
import type { StepState } from "../core/step-state.js";
import { asText } from "../definition/render.js";
import type { Store } from "../engine/store-port.js";
import { withoutSecrets } from "../system/redact.js";
import type { Backend } from "./backend.js";

const MAX_LABEL_LENGTH = 200;

export interface InnerStepsQuery {
  /** The key of a map or a child workflow. */
  under: string;
  status?: StepStatus;
  offset: number;
  limit: number;
}

export interface InnerSteps {
  total: number;
  steps: (StepState & { label?: string })[];
}

/** A page of the steps inside a map or a child workflow, by item and then by start. */
export async function innerSteps(
  backend: Backend,
  run: string,
  query: InnerStepsQuery,
): Promise<InnerSteps | undefined> {
  const { store } = backend;
  if (!(await store.header(run))) return undefined;
  const { under, status, offset, limit } = query;
  const items = await store.mapItems(run, under);
  const indexOf = (key: string): number => (items ? Number.parseInt(key.slice(under.length + 1), 10) : 0);
  const all = (await store.innerKeys(run, under, status))
    .map((key) => ({ key, index: indexOf(key) }))
    .sort((one, other) => one.index - other.index);
  // The order within an item is in its steps' states, so each item that the page touches is read whole.
  const touched = new Set(all.slice(offset, offset + limit).map(({ index }) => index));
  const keys = all.filter(({ index }) => touched.has(index)).map(({ key }) => key);
  const skipped = offset - all.findIndex(({ index }) => touched.has(index));
  const start = ({ startedAt }: StepState): number => startedAt ?? Number.MAX_SAFE_INTEGER;
  const page = (await store.innerSteps(run, keys))
    .sort((one, other) => indexOf(one.key) - indexOf(other.key) || start(one) - start(other))
    .slice(skipped, skipped + limit);
  const secrets = backend.secrets();
  const steps = page.map((state) => ({ ...state, label: labelOf(items, indexOf(state.key), secrets) }));
  return { total: all.length, steps };
}

function labelOf(items: MapItems | undefined, index: number, secrets: readonly string[]): string | undefined {
  if (!items || "range" in items) return undefined;
  if ("files" in items) return items.files[index]?.path;
  // Blanked first, because a secret that is cut in two would no longer be found.
  return asText(withoutSecrets(items.values[index] ?? "", secrets)).slice(0, MAX_LABEL_LENGTH);
}

/** A kept file, and where in the run it comes from. */
export interface Artifact extends Snapshot {
  from: "upload" | "out" | "gate" | "observation" | "message";
  step?: string;
  round?: number;
}

/** The files kept with a run, oldest first. */
export async function artifactsOf(store: Store, id: string): Promise<Artifact[] | undefined> {
  const stored = await store.load(id);
  if (!stored) return undefined;
  const { run, steps } = stored;
  type Dated = Omit<Artifact, keyof Snapshot> & { at: number; files: (Snapshot | undefined)[] };
  const dated: Dated[] = [{ at: 0, from: "upload", files: run.attachments }];
  for (const state of steps.values()) {
    const { key: step, round, finishedAt: at = 0 } = state;
    dated.push({ at, from: "out", step, round, files: [state.kind === "agent" ? state.outFile : undefined] });
    dated.push({ at, from: "observation", step, round, files: [state.observation?.file] });
  }
  for (const { openedAt: at, step, round, files } of await store.gates({ run: id })) {
    dated.push({ at, from: "gate", step, round, files });
  }
  for (const { createdAt: at, notice } of await store.outbox({ run: id })) {
    if (notice.kind === "message") dated.push({ at, from: "message", files: notice.files });
  }
  const all = dated
    .sort((one, other) => one.at - other.at)
    .flatMap(({ at: _, files, ...origin }) => files.flatMap((file) => (file ? { ...file, ...origin } : [])));
  // Of two equal files the later stays, so that the last of a name is the newest.
  return [...new Map(all.reverse().map((file) => [`${file.hash} ${file.name}`, file])).values()].reverse();
}
