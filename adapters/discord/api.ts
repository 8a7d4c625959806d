import { setTimeout as sleep } from "node:timers/promises";
import { type Client, DiscordAPIError, REST, type RequestData, RequestMethod, type RouteLike } from "discord.js";
import pLimit from "p-limit";

/** Discord allows a bot 50 a second. The rest is left for the client's own calls. */
const REQUESTS_PER_SECOND = 45;

/** Calls Discord once. It never waits out a route's rate limit, but rejects with a `RateLimitError`. */
export type Api = (method: keyof typeof RequestMethod, route: RouteLike, data?: RequestData) => Promise<unknown>;

/** Uses the client's token, address and proxy, and leaves the client's own retry and waiting rules as they are. */
export function openApi(client: Client): { api: Api; close(): void } {
  const rest = new REST({ ...client.rest.options, retries: 0, rejectOnRateLimit: () => true });
  if (client.rest.agent) rest.setAgent(client.rest.agent);
  const slots = pLimit(REQUESTS_PER_SECOND);

  async function call(...[method, route, data]: Parameters<Api>): Promise<unknown> {
    if (client.token === null) throw new Error("the Discord client is not logged in");
    return rest.setToken(client.token).request({ ...data, method: RequestMethod[method], fullRoute: route });
  }

  return {
    api: (...request) =>
      new Promise((resolve, reject) => {
        // A slot is free a second after its answer, so the limit holds wherever Discord's own second begins.
        void slots(async () => {
          await call(...request).then(resolve, reject);
          await sleep(1000, undefined, { ref: slots.pendingCount > 0 });
        });
      }),
    close() {
      rest.clearHashSweeper();
      rest.clearHandlerSweeper();
    },
  };
}

export function hasCode(error: unknown, code: number): boolean {
  return error instanceof DiscordAPIError && error.code === code;
}

export function isBadToken(error: unknown): boolean {
  return error instanceof DiscordAPIError && error.status === 401;
}
