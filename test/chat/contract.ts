import { describe } from "vitest";
import { accessContract } from "./contract/access.js";
import { asksContract } from "./contract/asks.js";
import { commandsContract } from "./contract/commands.js";
import { crashesContract } from "./contract/crashes.js";
import { deliveryContract } from "./contract/delivery.js";
import { gatesContract } from "./contract/gates.js";
import { liveContract } from "./contract/live.js";
import { messagesContract } from "./contract/messages.js";
import { phoneContract } from "./contract/phone.js";
import { sessionsContract } from "./contract/sessions.js";
import type { Adapter } from "./stage.js";

/** What every chat adapter does. To hold a new one to it, call this from a test file of its own. */
export function chatContract(name: string, adapter: Adapter): void {
  describe.concurrent(`the chat contract on ${name}`, () => {
    // These wait the longest, so they start first.
    crashesContract(adapter);
    gatesContract(adapter);
    asksContract(adapter);
    commandsContract(adapter);
    sessionsContract(adapter);
    if (adapter.local) return;
    liveContract(adapter);
    messagesContract(adapter);
    phoneContract(adapter);
    accessContract(adapter);
    deliveryContract(adapter);
  });
}
