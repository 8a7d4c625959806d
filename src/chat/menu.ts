import type { Plan } from "../definition/plan.js";
import { SWITCHES } from "../engine/record-space.js";
import { THE_OPERATOR } from "../operations/caller.js";
import type { InterfaceServices } from "../operations/operations-port.js";
import { descriptionOf } from "../operations/workflows.js";
import { messageOf } from "../system/log.js";
import { nameForCommand } from "./command-names.js";
import type { MenuEntry } from "./platform-port.js";

/** Saving a folder of workflows should make one new menu, since platforms ration those. */
const SETTLE_MS = 200;

/** What a menu says of a workflow. */
export function aboutWorkflow(plan: Plan): string {
  return [plan.title, descriptionOf(plan)].filter(Boolean).join(": ");
}

/** The workflow whose own command this is. In a host's bot, a name that nobody chose for a workflow stays the host's. */
export async function workflowForCommand(
  { catalog, operations }: InterfaceServices,
  command: string,
  isShared = false,
): Promise<string | undefined> {
  const entries = catalog
    .list(isShared ? "own" : "all")
    .filter(({ shipped, plan }) => !(shipped && plan?.mode === "session"));
  const names = entries.map(({ name }) => name);
  const workflow = nameForCommand(command, names);
  if (workflow === undefined || !isShared) return workflow;
  const own = await operations.as(THE_OPERATOR).workflows("own");
  return own.some(({ name, enabled }) => name === workflow && enabled) ? workflow : undefined;
}

/** Tells the listener of the enabled workflows now and whenever they differ, until the returned function is called. */
export function watchMenu(
  { catalog, operations, log }: InterfaceServices,
  listener: (entries: MenuEntry[]) => void,
  isShared: boolean,
): () => void {
  let told: string | undefined;
  let switches: string | undefined;
  let timer: NodeJS.Timeout | undefined;
  let isOn = true;

  const report = (error: unknown): void => {
    if (isOn) log.warn({}, `The command menu may be out of date: ${messageOf(error)}`);
  };

  /** Any commit may have flipped a switch. Reading those is far cheaper than looking at every file. */
  async function look(): Promise<void> {
    timer = undefined;
    const current = JSON.stringify(await operations.records.list(SWITCHES));
    if (current === switches) return;
    switches = current;
    const entries = (await operations.as(THE_OPERATOR).workflows(isShared ? "own" : "all")).flatMap(
      ({ name, plan, enabled }) =>
        plan && enabled && !plan.hidden
          ? [{ workflow: name, description: aboutWorkflow(plan), inputs: plan.inputs }]
          : [],
    );
    const listing = JSON.stringify(entries);
    if (!isOn || listing === told) return;
    told = listing;
    // A platform shows its menu to strangers too.
    listener(operations.withoutSecrets(entries));
  }

  function lookSoon(): void {
    if (isOn) timer ??= setTimeout(() => look().catch(report), SETTLE_MS).unref();
  }

  function filesChanged(): void {
    switches = undefined;
    lookSoon();
  }

  const stopListening = operations.onChange(({ run }) => run === undefined && lookSoon());
  const watching = catalog.watch(filesChanged);
  // A file may have changed while the watch was being set up.
  watching.then(filesChanged, report);
  look().catch(report);
  return () => {
    isOn = false;
    clearTimeout(timer);
    stopListening();
    watching.then((stop) => stop()).catch(report);
  };
}
