import type { Cuegate } from "../../src/app/app-port.js";
import { hasEnded, type Run } from "../../src/core/state.js";
import { RecordSpace } from "../../src/engine/record-space.js";
import { THE_OPERATOR } from "../../src/operations/caller.js";
import { KeyedQueue } from "../../src/system/keyed-queue.js";
import { messageOf } from "../../src/system/log.js";
import type { TaskFlow, TaskFlows } from "./host-port.js";
import { PLUGIN_ID } from "./names.js";

/** The host's flow for each run that has not ended. */
const FLOWS = new RecordSpace<string>("openclaw-flows");
/** The host tells a plugin nothing of a cancel, and another process may end a run. */
const CHECK_MS = 5000;

/** Shows runs in the host's task views, and cancels one that is cancelled there. Gives what stops it. */
export function mirrorRuns(app: Cuegate, flowsOfHost: () => TaskFlows): () => Promise<void> {
  const { operations, catalog, log } = app;
  const operator = operations.as(THE_OPERATOR);
  const inTurn = new KeyedQueue();
  const lastSeen = new Map<string, Run["status"]>();
  const pending = new Set<Promise<unknown>>();

  async function mirror(id: string): Promise<void> {
    const run = await operator.run(id);
    const flowId = await operations.records.get(FLOWS, id);
    const isOver = !run || hasEnded(run.status);
    const flows = flowsOfHost();
    // A run that is over this soon would only be noise there.
    if (flowId === undefined && isOver) return;
    const flow = await (flowId === undefined ? open(flows, id) : flows.get(flowId));
    const isCancelled = flow?.cancelRequestedAt !== undefined || flow?.status === "cancelled";
    if (isCancelled && !isOver) return void (await operator.send({ type: "cancel", run: id }));
    const isShown = !flow || isCancelled || (await show(flows, flow, run?.status ?? "cancelled"));
    if (isOver && isShown) await operations.commit({ records: [FLOWS.remove(id)] });
  }

  async function open(flows: TaskFlows, id: string): Promise<TaskFlow> {
    // Only the id, since the host's agent can read its flows to anyone.
    const flow = await flows.createManaged({
      controllerId: PLUGIN_ID,
      goal: id,
      status: "running",
      notifyPolicy: "silent",
    });
    await operations.commit({ records: [FLOWS.put(id, flow.flowId)] });
    return flow;
  }

  function inBackground(work: Promise<unknown>): void {
    const done = work
      .catch((error) => log.warn({}, `OpenClaw's task views may be out of date: ${messageOf(error)}`))
      .finally(() => pending.delete(done));
    pending.add(done);
  }

  async function checkAll(): Promise<void> {
    for (const { key } of await operations.records.list(FLOWS)) await inTurn.run(key, () => mirror(key));
  }

  const stopListening = operations.onChange(({ run }) => {
    if (!run || lastSeen.get(run.id) === run.status) return;
    if (hasEnded(run.status)) lastSeen.delete(run.id);
    else lastSeen.set(run.id, run.status);
    const plan = catalog.find(run.workflow)?.plan;
    if (!plan?.quiet && plan?.mode !== "session") inBackground(inTurn.run(run.id, () => mirror(run.id)));
  });
  const timer = setInterval(() => pending.size === 0 && inBackground(checkAll()), CHECK_MS).unref();
  return async () => {
    clearInterval(timer);
    stopListening();
    await Promise.all(pending);
  };
}

/** False when the flow has changed meanwhile. The next check tries again. */
async function show(flows: TaskFlows, flow: TaskFlow, status: Run["status"]): Promise<boolean> {
  if (flow.status === status) return true;
  const at = { flowId: flow.flowId, expectedRevision: flow.revision };
  switch (status) {
    case "queued":
    case "running":
      return (await flows.resume({ ...at, status })).applied;
    case "waiting":
      return (await flows.setWaiting(at)).applied;
    case "done":
      return (await flows.finish(at)).applied;
    default:
      return (await flows.fail({ ...at, blockedSummary: status })).applied;
  }
}
