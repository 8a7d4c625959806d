import { findFile, HOOK_FILES, stampOf } from "../config/home.js";
import { formatDiagnostics } from "../definition/diagnostics.js";
import type { Plan } from "../definition/plan.js";
import { awaitedBy } from "../engine/awaited-events.js";
import { matchesEvent } from "../engine/conditions.js";
import { SWITCHES } from "../engine/record-space.js";
import { THE_OPERATOR } from "../operations/caller.js";
import type { InterfaceServices } from "../operations/operations-port.js";
import { schedulesStamp } from "../operations/schedule-records.js";
import { messageOf } from "../system/log.js";
import { BrokenFiles } from "./broken-files.js";
import { cronLinesOf, nextFire } from "./cron-lines.js";
import { Dispatcher } from "./dispatch.js";
import { eventCommit, isRoutine } from "./event.js";
import { hooksOf, inactiveHook } from "./hook.js";
import { HookLog } from "./hook-log.js";
import { type HooksFile, loadHooks } from "./hooks-file.js";
import { keywordStarts } from "./keywords.js";
import { personalSchedules } from "./personal-schedules.js";
import { Scheduler } from "./schedules.js";
import type { Triggers } from "./triggers-port.js";
import { Webhooks } from "./webhook.js";

/** How often the clock, the hooks file and the enable switches are looked at. */
const TICK_MS = 1000;

export function createTriggers(services: InterfaceServices, onPlans: (plans: (Plan | undefined)[]) => void): Triggers {
  const { catalog, operations, log } = services;
  const hookLog = new HookLog(operations);
  const schedules = new Scheduler(services);
  const dispatcher = new Dispatcher(services, hookLog);
  const webhooks = new Webhooks(services, hookLog, dispatcher);
  const brokenFiles = new BrokenFiles(services, hookLog);
  let file: (HooksFile & { stamp: string }) | undefined;
  let listeners: Plan[] = [];
  /** The events that workflows have `wait` steps for. */
  let awaited: string[] = [];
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
    loaded.diagnostics = operations.withoutSecrets(loaded.diagnostics);
    if (phase === "started" && loaded.diagnostics.length > 0) log.warn({}, formatDiagnostics(loaded.diagnostics));
    // A file saved halfway through an edit must not drop the events that come meanwhile.
    file = { ...loaded, hooks: loaded.hooks ?? file?.hooks, stamp };
    return file;
  }

  async function refresh(): Promise<void> {
    const switches = await operations.records.list(SWITCHES);
    // A new admin has yet to hear of a broken file.
    const admins = await operations.admins();
    const stamps = [hooksFile().stamp, await schedulesStamp(operations.records)];
    const current = JSON.stringify([stamps, services.config.timezone, switches, admins]);
    if (current === basis) return;
    basis = current;
    const entries = await operations.as(THE_OPERATOR).workflows("own");
    const plans = entries.flatMap(({ plan, enabled }) => (plan && enabled ? [plan] : []));
    onPlans(entries.map(({ plan }) => plan));
    const stopped = await brokenFiles.checkWorkflows(entries);
    await brokenFiles.checkHooks(hooksFile().diagnostics);
    const disabled = entries.flatMap(({ plan, enabled }) => (plan && !enabled ? hooksOf(plan) : []));
    awaited = entries.flatMap(({ plan }) => (plan ? awaitedBy(plan) : []));
    dispatcher.hooks = [
      ...(hooksFile().hooks ?? []),
      ...plans.flatMap(hooksOf),
      ...disabled.map(({ name, event }) => inactiveHook(name, event, `${name} is disabled`)),
      ...stopped.flatMap(({ name, events }) =>
        events.map((event) => inactiveHook(name, event, `the file of ${name} has errors`)),
      ),
    ].sort((one, other) => one.priority - other.priority);
    listeners = plans.filter(({ triggers }) => triggers.some(({ kind }) => kind === "message"));
    const broken = [...entries.filter(({ plan }) => !plan), ...stopped];
    const all = [...cronLinesOf(plans, services, hookLog), ...(await personalSchedules(services, hookLog))];
    await schedules.arm(all, new Set(broken.map(({ name }) => name)));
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
        await webhooks.flush();
        await hookLog.trim();
      }
      wait = schedules.dueAt > Date.now() ? Math.min(schedules.dueAt - Date.now(), TICK_MS) : 100;
    } catch (error) {
      basis = undefined;
      log.error({}, `hooks and schedules will be tried again: ${messageOf(error)}`);
    }
    clearTimeout(timer);
    if (phase === "started") timer = setTimeout(wake, wait);
  }

  const wants = (name: string): boolean =>
    awaited.some((pattern) => matchesEvent(pattern, name)) ||
    phase === "new" ||
    dispatcher.hooks.some(({ event }) => matchesEvent(event, name));

  return {
    async emit(name, payload = {}, origin = {}) {
      const commit = eventCommit(name, payload, origin);
      if (wants(name) || !isRoutine(name)) await operations.commit(commit);
    },
    wants,
    keywordStarts: (message) => keywordStarts(listeners, message, services.config.timezone),
    webhook: (workflow, call) => webhooks.receive(workflow, call),
    webhookRefused: (name, cause) => webhooks.refuse(name, cause),
    nextFire: (workflow) => nextFire(catalog.find(workflow)?.plan, services.config.timezone),
    diagnostics: () => hooksFile().diagnostics,
    async start() {
      await refresh();
      phase = "started";
      if (file?.diagnostics.length) log.warn({}, formatDiagnostics(file.diagnostics));
      operations.filterEvents((name) => wants(name) || !isRoutine(name));
      stops.push(operations.onChange(({ events }) => events && wake()));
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
      await webhooks
        .flush({ all: true })
        .catch((error) => log.warn({}, `refused webhooks went uncounted: ${messageOf(error)}`));
    },
  };
}
