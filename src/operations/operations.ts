import { patternsOf } from "../engine/awaited-events.js";
import type { Refusal } from "../engine/command.js";
import { withoutSecrets } from "../system/redact.js";
import { watchRun } from "./activity.js";
import { administration } from "./administration.js";
import { authorize } from "./authorize.js";
import type { Backend } from "./backend.js";
import type { Caller, Identity } from "./caller.js";
import { checkStart } from "./check-start.js";
import { resend, send } from "./commands.js";
import { readFile, textOf } from "./files.js";
import type { CallerOperations, Operations } from "./operations-port.js";
import { absentCaller, identify, remember } from "./people.js";
import { mayReceive } from "./recipients.js";
import { Records } from "./records.js";
import { RefusedError } from "./refused-error.js";
import { runQueries } from "./run-queries.js";
import { scheduleOperations } from "./schedules.js";
import { blanked, findWorkflow, listWorkflows } from "./workflows.js";

export function createOperations(parts: Omit<Backend, "records">): Operations {
  const { engine, store } = parts;
  const resendListeners: (() => void)[] = [];
  const backend: Backend = {
    ...parts,
    records: new Records(store),
    async requeue(run) {
      const count = await parts.requeue(run);
      for (const listener of resendListeners) listener();
      return count;
    },
  };

  return {
    as: (caller) => operationsFor(backend, caller),
    async meet(caller) {
      const identity = await identify(backend, caller);
      await remember(backend, identity);
      return identity;
    },
    absentCaller: (person) => absentCaller(backend, person),
    mayReceive: (message) => mayReceive(backend, message),
    withoutSecrets: (value) => withoutSecrets(value, backend.secrets()),
    records: backend.records,
    commit: (writes) => engine.post(writes),
    hasSeen: async (key) => (await store.seen(key)) !== undefined,
    pendingEvents: (limit) => store.events(limit),
    isAwaited: async ({ name, time }) =>
      (await store.runListeningFor(patternsOf(name), Date.parse(time))) !== undefined,
    onResend: (listener) => void resendListeners.push(listener),
    onChange: (listener) => engine.onChange(listener),
    admins: () => engine.admins(),
    missing: (plan) => engine.missing(plan),
    reconcile: () => engine.reconcile(),
    wake: (run) => engine.wake(run),
    filterEvents: (wanted) => engine.filterEvents(wanted),
  };
}

function operationsFor(backend: Backend, caller: Caller): CallerOperations {
  const { knowledge } = backend;
  const who = (): Promise<Identity> => identify(backend, caller);
  const check: CallerOperations["authorize"] = async (...intent) => authorize(backend, await who(), ...intent);
  const file: CallerOperations["file"] = async (run, hash) => readFile(backend, await who(), run, hash);
  const commands: Pick<CallerOperations, "send" | "checkStart" | "resend"> = {
    send: async (request, writes) => send(backend, await who(), request, writes),
    checkStart: async (start) => checkStart(backend, await who(), start),
    resend: async (run) => resend(backend, await who(), run),
  };
  const searches: CallerOperations["knowledge"] = {
    search: (query, options) => knowledge.search(query, options),
    read: (id) => knowledge.read(id),
    browse: (collection, page) => knowledge.browse(collection, page),
    collections: () => knowledge.collections(),
  };
  return {
    ...outward(backend, { ...commands, ...runQueries(backend, who), ...scheduleOperations(backend, who) }),
    knowledge: outward(backend, searches, () => check("see", "knowledge")),
    admin: outward(backend, administration(backend), () => check("administer")),
    identify: who,
    authorize: check,
    watch: (run, options) => watchRun(backend, who, run, options),
    file,
    fileText: async (run, snapshot) => textOf(await file(run, snapshot.hash), snapshot),
    workflows: async (scope) => (await listWorkflows(backend, await who(), scope)).map((one) => blanked(backend, one)),
    async workflow(name) {
      const found = await findWorkflow(backend, await who(), name);
      return "refused" in found ? withoutSecrets(found, backend.secrets()) : blanked(backend, found);
    },
  };
}

/**
 * The engine holds real values, so this is where secrets are blanked: in what each of the functions gives. With
 * `check`, each asks that first. A function that is added to a group can forget neither.
 */
function outward<Group extends object>(
  backend: Backend,
  group: Group,
  check?: () => Promise<Refusal | undefined>,
): Group {
  const wrap =
    (operation: (...values: unknown[]) => Promise<unknown>) =>
    async (...values: unknown[]): Promise<unknown> => {
      const refusal = await check?.();
      if (refusal) throw new RefusedError(refusal);
      return withoutSecrets(await operation(...values), backend.secrets());
    };
  const wrapped = { ...group } as Record<string, (...values: unknown[]) => Promise<unknown>>;
  for (const [name, operation] of Object.entries(group)) wrapped[name] = wrap(operation);
  return wrapped as Group;
}
