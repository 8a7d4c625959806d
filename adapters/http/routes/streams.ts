import { setTimeout as sleep } from "node:timers/promises";
import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import { hasEnded } from "../../../src/core/state.js";
import { unknownRun } from "../../../src/engine/refusal.js";
import type { Api, Env } from "../api.js";
import { failure } from "../problem.js";
import type { Site } from "../site.js";
import { isOperator } from "./session.js";

/** Changes that come faster than this are sent together. */
const PACE_MS = 40;
/** Keeps proxies from closing a quiet stream, and lets a client notice a dead one. */
const PING_MS = 15_000;

type Send = (event: string, data: unknown) => Promise<void>;

interface Feed {
  /** Starts listening, and gives the way to stop. `wake` asks for a call of `flush`. */
  listen(wake: () => void): Promise<() => unknown>;
  /** Sends what is new. It is called once at the start, and says whether the stream goes on. */
  flush(send: Send): Promise<boolean>;
}

export function streamRoutes(api: Api): void {
  const { site } = api;
  const sse = { method: "get", reply: "text/event-stream" } as const;

  api.route(
    { ...sse, path: "/api/runs/{id}/events", summary: "A run's outline after each change, until it ends" },
    async ({ params: { id }, context }) =>
      (await site.operator.run(id)) ? stream(site, context, runFeed(site, id)) : unknownRun(id),
  );

  api.route({ ...sse, path: "/api/stream", summary: "Which runs and files have changed" }, ({ context }) =>
    stream(site, context, changeFeed(site)),
  );
}

function runFeed({ app, operator }: Site, id: string): Feed {
  let sent: string | undefined;
  return {
    listen: async (wake) => app.operations.onChange(({ run }) => (run === undefined || run.id === id) && wake()),
    async flush(send) {
      const run = await operator.view(id, "outline");
      const text = JSON.stringify(run);
      if (run && text !== sent) await send("run", run);
      sent = text;
      if (run && !hasEnded(run.status)) return true;
      await send("end", { id, status: run?.status });
      return false;
    },
  };
}

function changeFeed({ app: { operations, catalog } }: Site): Feed {
  const runs = new Set<string>();
  let anything = true;
  return {
    async listen(wake) {
      const note = (run?: string): void => {
        if (run === undefined) anything = true;
        else runs.add(run);
        wake();
      };
      const unwatch = await catalog.watch(() => note());
      const unlisten = operations.onChange(({ run }) => note(run?.id));
      return () => {
        unlisten();
        return unwatch();
      };
    },
    async flush(send) {
      const change = { runs: [...runs], anything };
      runs.clear();
      anything = false;
      await send("change", change);
      return true;
    },
  };
}

/** Nothing is queued for a slow reader: when it is ready again, it is sent how things stand. */
function stream(site: Site, context: Context<Env>, feed: Feed): Response {
  if (context.req.method === "HEAD") return context.body(null, 200, { "Content-Type": "text/event-stream" });
  // nginx would otherwise hold events back.
  context.header("X-Accel-Buffering", "no");
  return streamSSE(context, async (sse) => {
    const send: Send = (event, data) => sse.writeSSE({ event, data: JSON.stringify(data) });
    let isStale = true;
    let release = (): void => {};
    const wake = (): void => {
      isStale = true;
      release();
    };
    const isOpen = (): boolean => !context.env.outgoing.destroyed && !site.closing.aborted;
    context.env.outgoing.on("close", wake);
    site.closing.addEventListener("abort", wake);
    const pinger = setInterval(() => send("ping", {}), PING_MS);
    let stop: (() => unknown) | undefined;
    try {
      stop = await feed.listen(wake);
      while (isOpen()) {
        isStale = false;
        // The token may have changed, or the session ended, since the stream was opened.
        if (!(await isOperator(site.signIn, context)) || !(await feed.flush(send))) break;
        await sleep(PACE_MS);
        if (!isStale) await new Promise<void>((resolve) => (release = resolve));
      }
    } catch (error) {
      if (isOpen()) await send("error", site.app.operations.withoutSecrets(failure(site, error)));
    } finally {
      clearInterval(pinger);
      site.closing.removeEventListener("abort", wake);
      await stop?.();
    }
  });
}
