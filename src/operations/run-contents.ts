import type { MapItems, Snapshot, StepStatus } from "../core/state.js";
import type { StepState } from "../core/step-state.js";
import { asText } from "../definition/render.js";
import type { Store } from "../engine/store-port.js";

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
export async function innerSteps(store: Store, run: string, query: InnerStepsQuery): Promise<InnerSteps | undefined> {
  const stored = await store.load(run);
  if (!stored) return undefined;
  const { steps, items } = stored;
  const { under, status, offset, limit } = query;
  const isInside = (key: string): boolean => key.startsWith(`${under}[`) || key.startsWith(`${under}/`);
  const found = [...steps.values()]
    .filter((state) => isInside(state.key) && (status === undefined || state.status === status))
    .map((state) => ({ state, index: Number.parseInt(state.key.slice(under.length + 1), 10) }));
  const start = ({ state }: (typeof found)[number]): number => state.startedAt ?? Number.MAX_SAFE_INTEGER;
  found.sort((one, other) => (items.has(under) ? one.index - other.index : 0) || start(one) - start(other));
  const page = found.slice(offset, offset + limit);
  return {
    total: found.length,
    steps: page.map(({ state, index }) => ({ ...state, label: labelOf(items.get(under), index) })),
  };
}

function labelOf(items: MapItems | undefined, index: number): string | undefined {
  if (!items || "range" in items) return undefined;
  return "files" in items ? items.files[index]?.path : asText(items.values[index] ?? "").slice(0, MAX_LABEL_LENGTH);
}

/** The files kept with a run, oldest first. */
export async function artifactsOf(store: Store, id: string): Promise<Snapshot[] | undefined> {
  const stored = await store.load(id);
  if (!stored) return undefined;
  const { run, steps } = stored;
  const dated = [
    { at: 0, files: run.attachments },
    ...(await store.gates({ run: id })).map(({ openedAt, files }) => ({ at: openedAt, files })),
    ...[...steps.values()].map((step) => ({
      at: step.finishedAt ?? 0,
      files: [step.observation?.file],
    })),
    ...(await store.outbox({ run: id })).map(({ createdAt, notice }) => ({
      at: createdAt,
      files: notice.kind === "message" ? notice.files : [],
    })),
  ];
  const all = dated.sort((one, other) => one.at - other.at).flatMap(({ files }) => files.flatMap((file) => file ?? []));
  // Of two equal files the later stays, so that the last of a name is the newest.
  return [...new Map(all.reverse().map((file) => [`${file.hash} ${file.name}`, file])).values()].reverse();
}
