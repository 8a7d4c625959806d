import { type APIApplication, ApplicationFlags, REST, Routes } from "discord.js";
import { messageOf } from "../../src/system/log.js";
import { isBadToken } from "./api.js";
import { BAD_TOKEN, REPLACE_TOKEN } from "./words.js";

export interface Access {
  token: string;
  apiRoot: string;
}

export function restOptions({ apiRoot }: Access): { api: string } {
  return { api: apiRoot.replace(/\/+$/, "") };
}

export async function fetchApplication(access: Access, signal?: AbortSignal): Promise<APIApplication> {
  const rest = new REST({
    ...restOptions(access),
    retries: 0,
    rejectOnRateLimit: () => true,
    hashSweepInterval: 0,
    handlerSweepInterval: 0,
  });
  rest.setToken(access.token.replace(/^Bot\s+/i, ""));
  return (await rest.get(Routes.currentApplication(), { signal })) as APIApplication;
}

/** Asking for the intent when it is not switched on closes the gateway. */
export function mayReadMessages({ flags }: APIApplication): boolean {
  return (flags & (ApplicationFlags.GatewayMessageContent | ApplicationFlags.GatewayMessageContentLimited)) !== 0;
}

export function explainFailure(error: unknown, { apiRoot }: Access): { message: string; fix: string } {
  if (isBadToken(error)) return { message: BAD_TOKEN, fix: REPLACE_TOKEN };
  // A host with several addresses fails with an error that has a code and no message.
  const cause = messageOf(error) || (error as NodeJS.ErrnoException).code;
  return {
    message: `Discord cannot be reached at ${apiRoot}: ${cause}.`,
    fix: "Check the network and discord.apiRoot.",
  };
}
