import { setTimeout as sleep } from "node:timers/promises";
import {
  type Client,
  type DiscordAPIError,
  type RateLimitError,
  type REST,
  RESTEvents,
  type RequestData,
  RequestMethod,
  type RouteLike,
} from "discord.js";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { messageOf } from "../../src/system/log.js";

/** Discord allows a bot 50 a second. The rest is left for the client's own calls. */
const REQUESTS_PER_SECOND = 45;
/** Past this many in a second, what remains is kept for gates and results. */
const BUSY_REQUESTS = 30;
const BUSY_WAIT_MS = 500;
/** Long enough for 10 MiB on a slow uplink. */
const TIMEOUT_MS = 120_000;

export interface Api {
  /** Calls Discord once. It never waits out a route's rate limit, but rejects with a `RateLimitError`. */
  call(method: keyof typeof RequestMethod, route: RouteLike, data?: RequestData): Promise<unknown>;
  /** How long a write that can wait has to, so that it does not take the last request that a channel has left. */
  spareInMs(channel: string): number;
  close(): void;
}

/** Uses the client's token, address and proxy, and leaves the client's own retry and waiting rules as they are. */
export function openApi(client: Client): Api {
  // The options and the agent are made for the REST class of the client's own copy of discord.js.
  const ClientRest = client.rest.constructor as typeof REST;
  const rest = new ClientRest({
    ...client.rest.options,
    retries: 0,
    timeout: TIMEOUT_MS,
    rejectOnRateLimit: () => true,
  });
  if (client.rest.agent) rest.setAgent(client.rest.agent);
  const slots = pLimit(REQUESTS_PER_SECOND);
  /** When each nearly empty channel is refilled. Only the headers tell, since Discord changes these limits. */
  const refills = new LRUCache<string, number>({ max: 2000 });

  rest.on(RESTEvents.Response, ({ path }, { headers }) => {
    const channel = /^\/channels\/(\d+)\/messages/.exec(path)?.[1];
    if (channel === undefined || Number(headers.get("x-ratelimit-remaining") ?? Number.POSITIVE_INFINITY) > 1) return;
    const refill = Date.now() + Number(headers.get("x-ratelimit-reset-after")) * 1000;
    refills.set(channel, Math.max(refill, refills.get(channel) ?? 0));
  });

  async function request(...[method, route, data]: Parameters<Api["call"]>): Promise<unknown> {
    if (client.token === null) throw new Error("the Discord client is not logged in");
    return rest.setToken(client.token).request({ ...data, method: RequestMethod[method], fullRoute: route });
  }

  return {
    call: (...parameters) =>
      new Promise((resolve, reject) => {
        // A slot is free a second after its answer, so the limit holds wherever Discord's own second begins.
        void slots(async () => {
          await request(...parameters).then(resolve, reject);
          await sleep(1000, undefined, { ref: slots.pendingCount > 0 });
        });
      }),
    spareInMs: (channel) =>
      Math.max((refills.get(channel) ?? 0) - Date.now(), slots.activeCount >= BUSY_REQUESTS ? BUSY_WAIT_MS : 0),
    close() {
      rest.clearHashSweeper();
      rest.clearHandlerSweeper();
    },
  };
}

/** A host may have its own copy of discord.js, so `instanceof` would not do. */
export function isRefusal(error: unknown): error is DiscordAPIError {
  return error instanceof Error && error.name.startsWith("DiscordAPIError");
}

export function isRateLimit(error: unknown): error is RateLimitError {
  return error instanceof Error && error.name.startsWith("RateLimitError");
}

export function hasCode(error: unknown, code: number): boolean {
  return isRefusal(error) && error.code === code;
}

export function isBadToken(error: unknown): boolean {
  return isRefusal(error) && error.status === 401;
}

/** A host with several addresses fails with an error that has a code and no message. */
export function causeOf(error: unknown): string {
  return messageOf(error) || String((error as NodeJS.ErrnoException).code);
}
