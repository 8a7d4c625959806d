import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "@hono/zod-openapi";
import type { Context } from "hono";
import { type SSEStreamingApi, streamSSE } from "hono/streaming";
import pLimit from "p-limit";
import { hasEnded, type Run } from "../../../src/core/state.js";
import { unknownRun } from "../../../src/engine/refusal.js";
import type { LoggedActivity } from "../../../src/operations/activity.js";
import { runJson } from "../../../src/operations/run-json.js";
import { jsonPieces } from "../../../src/system/json-pieces.js";
import type { Api, Env } from "../api.js";
import { failure } from "../problem.js";
import { activitySchema, limitSchema } from "../schemas.js";
import type { Site } from "../site.js";
import { isOperator } from "./session.js";

/** Changes that come faster than this are sent together. */
const PACE_MS = 40;
/** Keeps proxies from closing a quiet stream, and lets a client notice a dead one. */
const PING_MS = 15_000;
const COMMITS_PER_PAGE = 100;
const WRITE_LENGTH = 16_384;

interface Stream {
  send(event: string, data: unknown, id?: number): Promise<void>;
  /** Aborted when the client has left, the server is closing, or the feed has returned. */
  signal: AbortSignal;
  /** Asks for another turn of `paced`. A run that has stopped is news that does not wait for the pace. */
  wake(run?: Pick<Run, "status">): void;
  /** Calls `turn` at once and after each `wake`, until it gives false. Nothing is queued for a slow reader. */
  paced(turn: () => Promise<boolean>): Promise<void>;
}

const after = z.coerce.number().int().min(0).openapi({ description: "The seq of the last entry that you have" });

export function streamRoutes(api: Api): void {
  const { site } = api;
  const sse = { method: "get", reply: "text/event-stream" } as const;

  api.route(
    {
      method: "get",
      path: "/api/runs/{id}/activity",
      summary: "A page of a run's log. Entries that share a seq are never parted, and count once towards the limit",
      query: z.object({
        after: after.optional(),
        last: limitSchema(1)
          .unwrap()
          .optional()
          .openapi({ description: "Without after: begin this many seqs before the end" }),
        limit: limitSchema(COMMITS_PER_PAGE),
      }),
      reply: z.array(activitySchema),
    },
    async ({ params: { id }, query: { after, last, limit } }) => {
      const from = after ?? (last === undefined ? 0 : ((await site.operator.lastActivity(id)) ?? 0) - last);
      return (await site.operator.activity(id, from, limit)) ?? unknownRun(id);
    },
  );

  api.route(
    {
      ...sse,
      path: "/api/runs/{id}/events",
      summary: "A run's outline after each change of a status, and with `after` its log, until it ends",
      query: z.object({ after: after.optional() }),
    },
    async ({ params: { id }, query, context }) => {
      if (!(await site.operator.run(id))) return unknownRun(id);
      // A browser that reconnects asks for the same address, and says here how far it had got.
      const reached = after.safeParse(context.req.header("Last-Event-ID")).data;
      const from = query.after === undefined ? undefined : (reached ?? query.after);
      return respond(site, context, (stream) => followRun(site, stream, id, from));
    },
  );

  api.route({ ...sse, path: "/api/stream", summary: "Which runs and files have changed" }, ({ context }) =>
    respond(site, context, (stream) => followChanges(site, stream)),
  );
}

/** The log says when the outline is worth reading again. With `from`, its entries are sent too. */
async function followRun({ app, operator }: Site, stream: Stream, id: string, from: number | undefined): Promise<void> {
  let cursor = from ?? (await operator.lastActivity(id)) ?? 0;
  let isOutlineStale = true;
  const stopListening = app.operations.onChange(
    ({ activity, run }) => (activity === id || activity === true) && stream.wake(run),
  );

  async function catchUp(): Promise<void> {
    while (!stream.signal.aborted) {
      const entries = (await operator.activity(id, cursor, COMMITS_PER_PAGE)) ?? [];
      if (entries.length === 0) return;
      cursor = entries.at(-1)?.seq ?? cursor;
      isOutlineStale ||= entries.some(isStatus);
      if (from !== undefined) await stream.send("activity", entries, cursor);
    }
  }

  await stream
    .paced(async () => {
      await catchUp();
      if (!isOutlineStale) return true;
      isOutlineStale = false;
      const run = await operator.view(id, "outline");
      const isOver = !run || hasEnded(run.status);
      // It may have ended since the log was read.
      if (isOver) await catchUp();
      if (run) await stream.send("run", runJson(run));
      if (isOver) await stream.send("end", { id, status: run?.status });
      return !isOver;
    })
    .finally(stopListening);
}

const isStatus = ({ type }: LoggedActivity): boolean => type === "run" || type === "step";

async function followChanges({ app: { operations, catalog } }: Site, stream: Stream): Promise<void> {
  let change = { runs: new Set<string>(), anything: true };
  const note = (run?: string): void => {
    if (run === undefined) change.anything = true;
    else change.runs.add(run);
    stream.wake();
  };
  const stopWatching = await catalog.watch(() => note());
  const stopListening = operations.onChange(({ run, activity }) =>
    note(run?.id ?? (typeof activity === "string" ? activity : undefined)),
  );
  try {
    await stream.paced(async () => {
      const { runs, anything } = change;
      change = { runs: new Set(), anything: false };
      await stream.send("change", { runs: [...runs], anything });
      return true;
    });
  } finally {
    stopListening();
    await stopWatching();
  }
}

function respond(site: Site, context: Context<Env>, feed: (stream: Stream) => Promise<void>): Response {
  if (context.req.method === "HEAD") return context.body(null, 200, { "Content-Type": "text/event-stream" });
  // nginx would otherwise hold events back.
  context.header("X-Accel-Buffering", "no");
  return streamSSE(context, async (sse) => {
    const over = new AbortController();
    const end = (): void => over.abort();
    const wakes = new EventTarget();
    let pause = new AbortController();
    // A ping must not land inside an event that is still being written.
    const inTurn = pLimit(1);
    const stream: Stream = {
      signal: over.signal,
      send: (event, data, id) => inTurn(() => writeEvent(sse, event, data, id)),
      wake(run) {
        wakes.dispatchEvent(new Event("wake"));
        if (run && run.status !== "running") pause.abort();
      },
      async paced(turn) {
        while (!over.signal.aborted) {
          const woken = once(wakes, "wake", { signal: over.signal }).catch(() => {});
          pause = new AbortController();
          // The token may have changed, or the session ended, since the stream was opened.
          if (!(await isOperator(site.signIn, context)) || !(await turn())) return;
          await sleep(PACE_MS, undefined, { signal: pause.signal }).catch(() => {});
          await woken;
        }
      },
    };
    context.env.outgoing.on("close", end);
    site.closing.addEventListener("abort", end);
    if (site.closing.aborted || context.env.outgoing.destroyed) end();
    const pinger = setInterval(() => stream.send("ping", {}), PING_MS);
    try {
      await feed(stream);
    } catch (error) {
      if (!over.signal.aborted) await stream.send("error", site.app.operations.withoutSecrets(failure(site, error)));
    } finally {
      clearInterval(pinger);
      site.closing.removeEventListener("abort", end);
      end();
    }
  });
}

/** Hono's `writeSSE` copies an event five times over, and a run's result may have megabytes. */
async function writeEvent(sse: SSEStreamingApi, event: string, data: unknown, id?: number): Promise<void> {
  let unsent = `event: ${event}\ndata: `;
  for (const piece of jsonPieces(data)) {
    if (unsent.length >= WRITE_LENGTH) {
      await sse.write(unsent);
      unsent = "";
    }
    unsent += piece;
  }
  await sse.write(`${unsent}\n${id === undefined ? "" : `id: ${id}\n`}\n`);
}
