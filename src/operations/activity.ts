import type { LoggedActivity } from "../engine/store-port.js";
import { withoutSecrets } from "../system/redact.js";
import { authorize } from "./authorize.js";
import type { Backend } from "./backend.js";
import type { Identity } from "./caller.js";

export type { LoggedActivity };

export interface WatchOptions {
  /** The `seq` of the last entry that the caller has. */
  after?: number;
  signal: AbortSignal;
}

/** A run's log as it is written. It ends at the signal, with all that is stored by then, or when access does. */
export async function* watchRun(
  backend: Backend,
  identify: () => Promise<Identity>,
  run: string,
  options: WatchOptions,
): AsyncGenerator<LoggedActivity> {
  let checked: { seq: number; secrets: readonly string[] } | undefined;
  for await (const entry of backend.engine.watch(run, options)) {
    if (entry.seq !== checked?.seq) {
      if (await authorize(backend, await identify(), "read", { run })) return;
      checked = { seq: entry.seq, secrets: backend.secrets() };
    }
    yield withoutSecrets(entry, checked.secrets);
  }
}
