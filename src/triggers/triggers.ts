import type { Services } from "../app/services-port.js";
import { findFile, stampOf } from "../config/home.js";
import { formatDiagnostics } from "../definition/diagnostics.js";
import type { Plan } from "../definition/plan.js";
import { messageOf } from "../system/log.js";
import { matchesEvent } from "./conditions.js";
import { Dispatcher } from "./dispatch.js";
import { eventCommit } from "./event.js";
import { type Hook, hooksOf } from "./hook.js";
import { HOOK_FILES, type HooksFile, loadHooks } from "./hooks-file.js";
import { Journal } from "./journal.js";
import { keywordStarts } from "./keywords.js";
import { nextFire, Schedules } from "./schedules.js";
import type { Triggers } from "./triggers-port.js";
import { receiveWebhook } from "./webhook.js";

/** How often the clock, the hooks file and the enable switches are looked at. */
const TICK_MS = 1000;

export function createTriggers(services: Services, onPlans: (plans: (Plan | undefined)[]) => void): Triggers {
  const { catalog, engine, store, log } = services;
  const journal = new Journal(store);
  const schedules = new Schedules(services, journal);
  const dispatcher = new Dispatcher(services, journal, (event) =>
    hooks.filter((hook) => matchesEvent(hook.event, event)),
  );
  let file: (HooksFile & { stamp: string }) | undefined;
  let hooks: Hook[] = [];
  let listeners: Plan[] = [];
  /** What the hooks and schedules were last made from. Undefined when they have to be made again. */
  let basis: string | undefined;
  let phase: "new" | "started" | "closed" = "new";
  let timer: NodeJS.Timeout | undefined;
  let working: Promise<void> | undefined;
  let isWanted = false;
  const stops: (() => unknown)[] = [];

  function hooksFile(): HooksFile & { stamp: string } {
    const path = findFile(services.config.home, ...HOOK_FILES);
    const stamp = stampOf(path);
    if (file?.stamp === stamp) return file;
    const loaded = loadHooks(path, catalog);
    if (phase === "started" && loaded.diagnostics.length > 0) log.warn({}, formatDiagnostics(loaded.diagnostics));
    // A file saved halfway through an edit must not drop the events that come meanwhile.
    file = { ...loaded, hooks: loaded.hooks ?? file?.hooks, stamp };
    return file;
  }

  async function refresh(): Promise<void> {
    const current = JSON.stringify([hooksFile().stamp, services.config.timezone, await store.records("enabled")]);
    if (current === basis) return;
    basis = current;
    const entries = await engine.workflows();
    const plans = entries.flatMap(({ plan, enabled }) => (plan && enabled ? [plan] : []));
    onPlans(entries.map(({ plan }) => plan));
    hooks = [...(hooksFile().hooks ?? []), ...plans.flatMap(hooksOf)].sort((a, b) => a.priority - b.priority);
    listeners = plans.filter(({ triggers }) => triggers.some(({ kind }) => kind === "message"));
    await schedules.arm(plans, new Set(entries.flatMap(({ name, plan }) => (plan ? [] : [name]))));
  }

  /** One piece of work at a time, so that a slot or an event is never taken up twice. */
  function wake(): void {
    isWanted = true;
    if (phase === "started") working ??= work().finally(() => (working = undefined));
  }

  async function work(): Promise<void> {
    let wait = TICK_MS;
    try {
      while (isWanted && phase === "started") {
        isWanted = false;
        await refresh();
        await schedules.fireDue();
        if (await dispatcher.dispatch()) isWanted = true;
        await journal.trim();
      }
      wait = schedules.dueAt > Date.now() ? Math.min(schedules.dueAt - Date.now(), TICK_MS) : 100;
    } catch (error) {
      basis = undefined;
      log.error({}, `hooks and schedules will be tried again: ${messageOf(error)}`);
    }
    clearTimeout(timer);
    if (phase === "started") timer = setTimeout(wake, wait);
  }

  const wants = (name: string): boolean => phase === "new" || hooks.some(({ event }) => matchesEvent(event, name));

  return {
    async emit(name, payload = {}, origin = {}) {
      const commit = eventCommit(name, payload, origin);
      if (wants(name)) await engine.post(commit);
    },
    wants,
    keywordStarts: (utterance) => keywordStarts(listeners, utterance, services.config.timezone),
    webhook: (workflow, call) => receiveWebhook(services, workflow, call),
    nextFire: (workflow) => nextFire(catalog.find(workflow)?.plan, services.config.timezone),
    diagnostics: () => hooksFile().diagnostics,
    log: (limit) => journal.read(limit),
    async start() {
      await refresh();
      phase = "started";
      if (file?.diagnostics.length) log.warn({}, formatDiagnostics(file.diagnostics));
      engine.filterEvents(wants);
      stops.push(engine.onChange(({ events }) => events && wake()));
      stops.push(
        await catalog.watch(() => {
          basis = undefined;
          wake();
        }),
      );
      wake();
    },
    async close() {
      phase = "closed";
      clearTimeout(timer);
      await Promise.all([working, ...stops.map((stop) => stop())]);
    },
  };
}
