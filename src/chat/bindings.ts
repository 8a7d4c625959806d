import type { Store } from "../engine/store-port.js";

/** The workflow that each bound conversation's messages go to. */
export const BINDINGS = "chat-bindings";

export async function boundWorkflow(store: Store, conversation: string): Promise<string | undefined> {
  return (await store.record(BINDINGS, conversation)) as string | undefined;
}
