import { NEVER_CONNECTED } from "../../src/chat/delivery/network.js";
import { DeliveryError } from "../../src/chat/platform-port.js";
import { reasonOfFailure } from "../../src/network/fetch.js";
import { proxyErrorIn } from "../../src/network/proxies.js";

export type TokenKind = "bot" | "app";

/** What the errors of Slack's client may hold. */
interface ClientError {
  data?: { error?: string; needed?: string };
  retryAfter?: number;
  statusCode?: number;
  original?: Error;
}

/** Something that only whoever manages the Slack app can mend. */
export interface SetUpProblem {
  subject: string;
  message: string;
  fix: string;
}

const BAD_TOKEN = /^(invalid_auth|not_authed|account_inactive|token_(revoked|expired)|not_allowed_token_type)$/;
const PASSING = /^(internal_error|fatal_error|service_unavailable|request_timeout|team_added_to_org|<|$)/;
const STALE = /^(message_not_found|cant_update_message|edit_window_closed)$/;
const NEW_TOKEN: Record<TokenKind, string> = {
  bot: "Set SLACK_BOT_TOKEN to the Bot User OAuth Token (xoxb-) under OAuth & Permissions at api.slack.com/apps.",
  app: "Set SLACK_APP_TOKEN to an app-level token (xapp-) with connections:write, from Basic Information at api.slack.com/apps.",
};
export const INVITE = "Invite it with /invite in that channel.";
const CAUSES: Record<string, string> = {
  not_in_channel: `the bot is not in this channel. ${INVITE}`,
  channel_not_found: `no channel has this id, or it is private and the bot is not in it. ${INVITE}`,
  is_archived: "the channel is archived. Unarchive it, or use another.",
  user_not_found: "nobody in the workspace has this id.",
  messages_tab_disabled: "the app's Messages tab is off. Switch it on under App Home at api.slack.com/apps.",
  restricted_action: "the workspace does not let the bot post here. Ask a workspace admin.",
};

/** Slack's own name for a refusal, such as `not_in_channel`. */
export const codeOf = (error: unknown): string | undefined => (error as ClientError | undefined)?.data?.error;
export const isOutsideChannel = (error: unknown): boolean =>
  /^(not_in_channel|channel_not_found)$/.test(codeOf(error) ?? "");

export function retryAfterMs(error: unknown): number | undefined {
  const seconds = (error as ClientError | undefined)?.retryAfter;
  return seconds === undefined ? undefined : seconds * 1000;
}

export function missingScope(scope: string, purpose?: string): SetUpProblem {
  return {
    subject: `slack scope ${scope}`,
    message: `The Slack app lacks the scope ${scope}${purpose ? `, so the bot cannot ${purpose}` : ""}.`,
    fix: "Add it to Bot Token Scopes under OAuth & Permissions at api.slack.com/apps, and reinstall the app.",
  };
}

export function badToken(token: TokenKind, why: string): SetUpProblem {
  const name = token === "bot" ? "bot token" : "app-level token";
  return { subject: `slack ${token} token`, message: `Slack refused the ${name} (${why}).`, fix: NEW_TOKEN[token] };
}

export function setUpProblemIn(error: unknown, token: TokenKind): SetUpProblem | undefined {
  const { error: code = "", needed = "that this needs" } = (error as ClientError | undefined)?.data ?? {};
  if (code === "missing_scope" && token === "bot") return missingScope(needed);
  return code === "missing_scope" || BAD_TOKEN.test(code) ? badToken(token, code) : undefined;
}

export function explainFailure(error: unknown, token: TokenKind): { message: string; fix: string } {
  const cause = causeOf(error);
  const proxy = proxyErrorIn(cause);
  return (
    setUpProblemIn(error, token) ?? {
      message: `Slack cannot be reached: ${proxy?.reason ?? reasonOfFailure(cause)}.`,
      fix: proxy?.fix ?? "Check the network, and slack.apiRoot if it is set.",
    }
  );
}

/** `mayHaveActed` is false for a call that shows nothing in the chat, or that is safe to repeat. */
export function asDeliveryError(error: unknown, mayHaveActed: boolean): DeliveryError {
  if (error instanceof DeliveryError) return error;
  const waitMs = retryAfterMs(error);
  if (waitMs !== undefined)
    return new DeliveryError("Slack asked the bot to wait", { kind: "rate-limited", retryAfterMs: waitMs });
  const code = codeOf(error);
  const { message, fix } = explainFailure(error, "bot");
  const explained = `${message} ${fix}`;
  if (code === "missing_scope") return new DeliveryError(explained, { kind: "refused" });
  // A new token cures this, so the message is kept for later.
  if (code && BAD_TOKEN.test(code)) return new DeliveryError(explained, { kind: "unreachable", mayHaveArrived: false });
  if (code === undefined || PASSING.test(code)) {
    const wasSent = !NEVER_CONNECTED.has(String((causeOf(error) as NodeJS.ErrnoException).code));
    return new DeliveryError(explained, { kind: "unreachable", mayHaveArrived: mayHaveActed && wasSent });
  }
  const refusal = `Slack refused the message (${code})${CAUSES[code] ? `: ${CAUSES[code]}` : ""}`;
  return new DeliveryError(refusal, { kind: STALE.test(code) ? "stale" : "refused" });
}

const causeOf = (error: unknown): unknown => (error as ClientError | undefined)?.original ?? error;
