import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { z } from "@hono/zod-openapi";
import { getMimeType } from "hono/utils/mime";
import type { Snapshot } from "../../../src/core/state.js";
import { unknownRun } from "../../../src/engine/refusal.js";
import type { Store } from "../../../src/engine/store-port.js";
import type { Api } from "../api.js";
import { concealedBytes } from "../conceal.js";
import { problem } from "../problem.js";
import { snapshotSchema } from "../schemas.js";

/** An agent wrote it. Even in a tab of its own it has no origin, runs no script and loads nothing. */
const ARTIFACT_POLICY =
  "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; frame-ancestors 'self'";

/** Artifacts are snapshots in the store. No name in a request is ever looked up on disk. */
export function artifactRoutes(api: Api): void {
  const { app, access } = api.site;

  api.route(
    {
      method: "get",
      path: "/api/runs/{id}/artifacts",
      summary: "The files kept with a run, oldest first",
      reply: z.array(snapshotSchema),
    },
    async ({ params: { id } }) => (await snapshotsOf(app.store, id)) ?? unknownRun(id),
  );

  api.route(
    {
      method: "get",
      path: "/api/runs/{id}/artifacts/{name+}",
      summary: "One file's bytes",
      query: z.object({ hash: z.string().optional().openapi({ description: "A version. By default, the newest" }) }),
      reply: "application/octet-stream",
    },
    async ({ params: { id, name }, query, context }) => {
      const hash = query.hash ?? (await snapshotsOf(app.store, id))?.findLast((file) => file.name === name)?.hash;
      const bytes = hash === undefined ? undefined : await app.store.blob(id, hash);
      if (!bytes) return problem("not-found", `${id} has no artifact called "${name}".`);
      const type = mediaType(name, bytes);
      const filename = encodeURIComponent(posix.basename(name)).replace(/['()*]/g, "_");
      return context.body(concealedBytes(bytes, access.secrets()), 200, {
        "Content-Type": type ?? "application/octet-stream",
        "Content-Disposition": `${type ? "inline" : "attachment"}; filename*=UTF-8''${filename}`,
        "Content-Security-Policy": ARTIFACT_POLICY,
      });
    },
  );
}

/** Never a script's or a style sheet's type, which the console's own policy would let it load. */
function mediaType(name: string, bytes: Uint8Array): string | undefined {
  const known = getMimeType(name.toLowerCase());
  if (known?.startsWith("image/") || known?.startsWith("text/html")) return known;
  return isUtf8(bytes) && !bytes.includes(0) ? "text/plain; charset=utf-8" : undefined;
}

async function snapshotsOf(store: Store, id: string): Promise<Snapshot[] | undefined> {
  const stored = await store.load(id);
  if (!stored) return undefined;
  const { run, steps } = stored;
  const dated = [
    { at: 0, files: run.attachments },
    ...(await store.gates({ run: id })).map(({ openedAt, files }) => ({ at: openedAt, files })),
    ...[...steps.values()].map((step) => ({
      at: step.finishedAt ?? 0,
      files: [step.observation?.file, step.fullResult],
    })),
    ...(await store.outbox({ run: id })).map(({ createdAt, notice }) => ({
      at: createdAt,
      files: notice.kind === "message" ? notice.files : [],
    })),
  ];
  const all = dated.sort((one, other) => one.at - other.at).flatMap(({ files }) => files.flatMap((file) => file ?? []));
  // Of two equal files the later stays, so that the last of a name is the newest.
  return [...new Map(all.reverse().map((file) => [`${file.hash} ${file.name}`, file])).values()].reverse();
}
