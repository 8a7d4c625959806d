import { RecordSpace } from "../engine/record-space.js";
import type { InterfaceServices } from "../operations/operations-port.js";

/** The workflow that each bound conversation's messages go to. */
export const BINDINGS = new RecordSpace<string>("chat-bindings");

export function boundWorkflow({ operations }: InterfaceServices, conversation: string): Promise<string | undefined> {
  return operations.records.get(BINDINGS, conversation);
}
