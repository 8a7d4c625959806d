import type { Services } from "../app/services-port.js";
import { lookupOf } from "../core/lookup.js";
import type { Success } from "../core/task.js";
import type { Argument, Json } from "../definition/plan.js";
import { gapInPath, type Lookup, renderArguments, templateOf } from "../definition/render.js";
import type { Capabilities, Capability } from "../steps/capability-port.js";
import { BUILT_INS } from "./table.js";
import type { ToolServers } from "./tool-server-port.js";

/** The built-in capabilities, and an embedding program's own, which take the place of any with the same name. */
export function createCapabilities(
  services: () => Services,
  toolServers: ToolServers,
  registered: Record<string, Capability> = {},
): Capabilities {
  const own = new Map(Object.entries(registered));
  const builtIns = new Map(Object.entries(BUILT_INS));
  return {
    missing({ call, with: written }) {
      if (own.has(call)) return undefined;
      return builtIns.has(call) ? builtIns.get(call)?.missing?.(written, toolServers) : unregistered(call);
    },

    async call(task, context) {
      const { run, plan, key, round, step } = task;
      const lookup = lookupOf(task);
      const args = renderArguments(step.with, lookup);
      const capability = own.get(step.call);
      if (capability) {
        const returned = await capability(args, {
          run,
          step: key,
          idempotencyKey: `${run.id}/${key}/${round}`,
          signal: context.signal,
        });
        return successOf(returned as Json | undefined);
      }
      const builtIn = builtIns.get(step.call);
      if (!builtIn) throw new Error(unregistered(step.call));
      for (const name of builtIn.paths ?? []) refuseGaps(name, step.with[name], lookup);
      const call = { args, written: step.with, step, lookup, item: task.values.item, run, plan, context };
      return { ok: true, ...(await builtIn.run({ ...call, services: services(), toolServers })) };
    },
  };
}

function refuseGaps(name: string, path: Argument | undefined, lookup: Lookup): void {
  if (path && "list" in path) for (const one of path.list) refuseGaps(name, one, lookup);
  const gap = gapInPath(templateOf(path), lookup);
  if (gap) throw new Error(`"${name}" ${gap}`);
}

function successOf(returned: Json | undefined): Success {
  if (returned === undefined || typeof returned === "string") return { ok: true, result: returned ?? "" };
  // Through JSON, so that later steps see now what they would see after a restart.
  const result = JSON.stringify(returned);
  const value: Json = JSON.parse(result);
  return { ok: true, result, exact: true, outputs: typeof value === "object" ? value : undefined };
}

function unregistered(name: string): string {
  return `No capability called "${name}" is registered. A program that embeds Cuegate adds it with createCuegate({ capabilities: { ${name} } }).`;
}
