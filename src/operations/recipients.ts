import type { OutboxMessage } from "../core/notice.js";
import { authorize } from "./authorize.js";
import type { Backend } from "./backend.js";
import { currentAddresses } from "./current-rules.js";
import { absentCaller, hasUsedBot, identify } from "./people.js";

/**
 * Whether a message may still go where it was addressed when it was queued. Only a person can lose access: `allow`
 * lists no groups. Someone whom a file names in `notify`, and who never had access, is the author's choice.
 */
export async function mayReceive(backend: Backend, message: OutboxMessage): Promise<boolean> {
  const { conversation, notice } = message;
  // An answer was checked with the question a moment ago, and may be the one that turns a stranger away.
  if (notice.kind === "reply") return true;
  const run = message.run === undefined ? undefined : (await backend.store.header(message.run))?.run;
  const gate = notice.kind === "gate" || notice.kind === "reminder" ? notice.gate : undefined;
  const wasAdmin = run?.reviewers.includes(conversation) ?? false;
  const isPerson =
    wasAdmin ||
    run?.trigger.user?.id === conversation ||
    gate?.approvers?.includes(conversation) ||
    gate?.escalation?.to.includes(conversation) ||
    // No file vouches for an address that a value gave, so it has to be that of someone who is allowed.
    ((await currentAddresses(backend.records, gate?.named?.to)).includes(conversation) &&
      conversation !== run?.trigger.conversation) ||
    (await hasUsedBot(backend, conversation));
  if (!isPerson) return true;

  const who = await identify(backend, await absentCaller(backend, conversation));
  if (!who.isAllowed) return false;
  // The initiator is shown a gate that waits for others, unless the gate is addressed elsewhere.
  if (gate) return (await authorize(backend, who, "see", { gate })) === undefined;
  // `send_message` goes to whomever its author named, who need not see the run.
  if (!run || !wasAdmin || (notice.kind === "message" && !run.audience.includes(conversation))) return true;
  return (await authorize(backend, who, "see", { run: run.id })) === undefined;
}
