import { RESTJSONErrorCodes as Code, type RateLimitError } from "discord.js";
import { NEVER_CONNECTED } from "../../src/chat/delivery/network.js";
import { DeliveryError } from "../../src/chat/platform-port.js";
import { causeOf, isBadToken, isRateLimit, isRefusal } from "./api.js";
import { BAD_TOKEN } from "./words.js";

const STALE = new Set<number | string>([
  Code.UnknownMessage,
  Code.CannotEditMessageAuthoredByAnotherUser,
  Code.MaximumNumberOfEditsToMessagesOlderThanOneHourReached,
  Code.InvalidActionOnArchivedThread,
]);

const NO_SUCH_ADDRESS = "no channel or person has this id";
const CAUSES = new Map<number | string, string>([
  [Code.UnknownChannel, NO_SUCH_ADDRESS],
  [Code.UnknownUser, NO_SUCH_ADDRESS],
  [Code.InvalidRecipients, NO_SUCH_ADDRESS],
  [Code.MissingAccess, "the bot cannot see this channel; give it View Channel there"],
  [Code.MissingPermissions, "the bot needs Send Messages, Send Messages in Threads and Attach Files here"],
  [Code.CannotSendMessagesToThisUser, "this person takes no direct messages from the bot, or shares no server with it"],
  [Code.ThreadLocked, "the thread is locked"],
  [Code.RequestEntityTooLarge, "the file is too large"],
]);

export function waitOf(error: RateLimitError): number {
  return Math.max(error.retryAfter, error.timeToReset);
}

/** Whether Discord may have acted on a request that failed. */
export function isInDoubt(error: unknown): boolean {
  const isAnswer = isRefusal(error) || isRateLimit(error) || error instanceof DeliveryError;
  return !isAnswer && !NEVER_CONNECTED.has(String((error as NodeJS.ErrnoException).code));
}

export function asDeliveryError(error: unknown, mayHaveArrived = false): DeliveryError {
  if (error instanceof DeliveryError) return error;
  if (isRateLimit(error)) {
    return new DeliveryError("Discord asked the bot to wait", { kind: "rate-limited", retryAfterMs: waitOf(error) });
  }
  // A new token cures this, so the message is kept for later.
  if (isBadToken(error)) return new DeliveryError(BAD_TOKEN, { kind: "unreachable", mayHaveArrived });
  if (!isRefusal(error)) {
    return new DeliveryError(`Discord cannot be reached: ${causeOf(error)}`, { kind: "unreachable", mayHaveArrived });
  }
  const message = `Discord refused the message: ${CAUSES.get(error.code) ?? error.message} (${error.code})`;
  return new DeliveryError(message, { kind: STALE.has(error.code) ? "stale" : "refused" });
}
