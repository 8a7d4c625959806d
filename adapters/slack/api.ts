import type { Logger, LogLevel, WebAPICallResult, WebClientOptions } from "@slack/web-api";
import { WebClient } from "@slack/web-api";
import { networkAgent } from "../../src/network/agent.js";
import { networkFetch } from "../../src/network/fetch.js";
import type { ProxyVariables } from "../../src/network/proxies.js";
import { retryAfterMs, type SetUpProblem, setUpProblemIn } from "./failures.js";
import type { SlackSettings } from "./settings.js";

const TIMEOUT_MS = 30_000;
const nothing = (): void => {};

/** Every failure also reaches us as an error, and the client's own lines may quote a message. */
export const SILENT: Logger = {
  debug: nothing,
  info: nothing,
  warn: nothing,
  error: nothing,
  setLevel: nothing,
  setName: nothing,
  getLevel: () => "error" as LogLevel,
};

export type Access = SlackSettings & { env: ProxyVariables };

/** The client neither waits nor retries: delivery does both, and knows what may have arrived. */
export function clientOptions({ apiRoot, env }: Access): WebClientOptions & Required<Pick<WebClientOptions, "agent">> {
  return {
    slackApiUrl: apiRoot,
    agent: networkAgent(new URL(apiRoot), () => env),
    timeout: TIMEOUT_MS,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    logger: SILENT,
  };
}

/** The Web API, with the bot token as the config has it now. */
export class Api {
  private current?: { access: Access; client: WebClient; close(): void };
  /** By method, and for posts by channel too, since that is how Slack counts. */
  private readonly blockedUntil = new Map<string, number>();

  constructor(
    readonly access: () => Access,
    private readonly onProblem: (problem: SetUpProblem) => void = nothing,
  ) {}

  async call<Result = object>(method: string, args: Record<string, unknown> = {}): Promise<Result & WebAPICallResult> {
    const limit = method === "chat.postMessage" ? `${method} ${args.channel}` : method;
    const waitMs = this.blockedForMs(limit);
    if (waitMs > 0) throw Object.assign(new Error("Slack asked the bot to wait"), { retryAfter: waitMs / 1000 });
    try {
      return (await this.client().apiCall(method, args)) as Result & WebAPICallResult;
    } catch (error) {
      const retryMs = retryAfterMs(error);
      if (retryMs !== undefined) this.blockedUntil.set(limit, performance.now() + retryMs);
      const problem = setUpProblemIn(error, "bot");
      if (problem) this.onProblem(problem);
      throw error;
    }
  }

  blockedForMs(limit: string): number {
    const waitMs = Math.ceil((this.blockedUntil.get(limit) ?? 0) - performance.now());
    if (waitMs <= 0) this.blockedUntil.delete(limit);
    return Math.max(0, waitMs);
  }

  /** Whether an address that came in an event may be sent the token or a private answer. */
  isSlacks(address: string): boolean {
    const url = URL.parse(address);
    if (url?.origin === new URL(this.access().apiRoot).origin) return true;
    return url?.protocol === "https:" && /(^|\.)slack(-gov)?\.com$/.test(url.hostname);
  }

  /** Answers a command or a press at the address that came with it. False when that did not work. */
  async respond(address: string, message: object): Promise<boolean> {
    if (!this.isSlacks(address)) return false;
    const response = await networkFetch(this.access().env)(address, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(message),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch(() => undefined);
    await response?.body?.cancel();
    return response?.ok === true;
  }

  close(): void {
    this.current?.close();
  }

  private client(): WebClient {
    const access = this.access();
    const known = this.current?.access;
    if (
      !this.current ||
      known?.token !== access.token ||
      known?.apiRoot !== access.apiRoot ||
      known.env !== access.env
    ) {
      // The old agent's requests run to their end, and its idle connections time out.
      const options = clientOptions(access);
      this.current = { access, client: new WebClient(access.token, options), close: () => options.agent.destroy() };
    }
    return this.current.client;
  }
}
