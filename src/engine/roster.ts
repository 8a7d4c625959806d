import type { WorkflowEntry, WorkflowSummary } from "../definition/catalog-port.js";
import type { Json } from "../definition/plan.js";
import type { EngineOptions } from "./engine-options.js";
import type { Engine, Publish } from "./engine-port.js";
import { PAIRED_ADMINS, SWITCHES } from "./record-space.js";

export interface Roster extends Pick<Engine, "workflows" | "summaries" | "setEnabled" | "admins"> {
  isEnabled(entry: WorkflowEntry): Promise<boolean>;
}

/** Which workflows are switched on, and who the admins are: the files, and what was said since. */
export function createRoster({ store, catalog, config }: EngineOptions, publish: Publish): Roster {
  async function withSwitches<Entry extends WorkflowSummary>(
    entries: Entry[],
  ): Promise<(Entry & { enabled: boolean })[]> {
    const switches = new Map((await store.records(SWITCHES.name)).map(({ key, value }) => [key, value]));
    return entries.map((entry) => ({ ...entry, enabled: isOn(entry, switches.get(entry.name)) }));
  }

  return {
    isEnabled: async (entry) => isOn(entry, await store.record(SWITCHES.name, entry.name)),
    workflows: (scope) => withSwitches(catalog.list(scope)),
    summaries: () => withSwitches(catalog.summaries()),
    async setEnabled(workflow, enabled) {
      const entry = catalog.find(workflow);
      if (!entry) return false;
      const value = enabled === entry.plan?.enabled ? undefined : enabled;
      await publish({ records: [{ space: SWITCHES.name, key: entry.name, value }] });
      return true;
    },
    admins: async () => [
      ...new Set([...config().admins, ...(await store.records(PAIRED_ADMINS.name)).map(({ key }) => key)]),
    ],
  };
}

function isOn({ plan }: WorkflowSummary, switched: Json | undefined): boolean {
  return typeof switched === "boolean" ? switched : (plan?.enabled ?? true);
}
