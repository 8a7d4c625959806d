import { type APIApplication, ApplicationFlags, REST, type RESTOptions, Routes } from "discord.js";
import { sharedDispatcher } from "../../src/network/fetch.js";
import { type ProxyVariables, proxyErrorIn } from "../../src/network/proxies.js";
import { causeOf, isBadToken } from "./api.js";
import { BAD_TOKEN, REPLACE_TOKEN } from "./words.js";

export interface Access {
  token: string;
  apiRoot: string;
  env: ProxyVariables;
}

export async function restOptions({ apiRoot, env }: Access): Promise<Partial<RESTOptions>> {
  return { api: apiRoot.replace(/\/+$/, ""), agent: await sharedDispatcher(env) };
}

export async function fetchApplication(access: Access, signal?: AbortSignal): Promise<APIApplication> {
  const rest = new REST({
    ...(await restOptions(access)),
    retries: 0,
    rejectOnRateLimit: () => true,
    hashSweepInterval: 0,
    handlerSweepInterval: 0,
  });
  rest.setToken(access.token.replace(/^Bot\s+/i, ""));
  const application = (await rest.get(Routes.currentApplication(), { signal })) as APIApplication | null;
  if (!application?.id) throw new Error("the answer was not from Discord's API");
  return application;
}

/** Asking for the intent when it is not switched on closes the gateway. */
export function mayReadMessages({ flags }: APIApplication): boolean {
  return (flags & (ApplicationFlags.GatewayMessageContent | ApplicationFlags.GatewayMessageContentLimited)) !== 0;
}

export function explainFailure(error: unknown, { apiRoot }: Pick<Access, "apiRoot">): { message: string; fix: string } {
  if (isBadToken(error)) return { message: BAD_TOKEN, fix: REPLACE_TOKEN };
  const proxyError = proxyErrorIn(error);
  if (proxyError) return { message: `Discord cannot be reached: ${proxyError.reason}.`, fix: proxyError.fix };
  return {
    message: `Discord cannot be reached at ${apiRoot}: ${causeOf(error)}.`,
    fix: "Check the network and discord.apiRoot.",
  };
}
