import { Api, type HttpError } from "grammy";
import { networkAgent } from "../../src/network/agent.js";
import { ProxyError, type ProxyVariables } from "../../src/network/proxies.js";

/** A client of our own. It reads the proxy variables at each connection, so that a corrected `.env` takes effect. */
export function createApi(token: string, apiRoot: string, env: () => ProxyVariables, timeoutSeconds?: number): Api {
  let proxyError: ProxyError | undefined;
  // On grammY's own HTTP client, so that an idle bot need not load a second one.
  const agent = networkAgent(new URL(apiRoot), env, (error) => {
    if (error instanceof ProxyError) proxyError = error;
  });
  const api = new Api(token, { apiRoot: apiRoot.replace(/\/+$/, ""), timeoutSeconds, baseFetchConfig: { agent } });
  api.config.use((call, ...request) =>
    call(...request).catch((error: HttpError) => {
      // That client keeps only the code of what went wrong.
      if (proxyError && (error.error as { code?: string } | undefined)?.code === proxyError.code)
        error.cause = proxyError;
      throw error;
    }),
  );
  return api;
}
