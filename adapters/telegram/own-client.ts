import { Api } from "grammy";
import { type Fetch, networkFetch } from "../../src/network/fetch.js";
import type { ProxyVariables } from "../../src/network/proxies.js";

/** A client of our own. It reads the proxy variables at each call, so that a corrected `.env` takes effect. */
export function createApi(token: string, apiRoot: string, env: () => ProxyVariables, timeoutSeconds?: number): Api {
  const fetch: Fetch = (url, init) => networkFetch(env())(url, init);
  return new Api(token, { apiRoot: apiRoot.replace(/\/+$/, ""), timeoutSeconds, fetch });
}
