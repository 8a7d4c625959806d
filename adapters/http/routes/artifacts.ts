import { posix } from "node:path";
import { z } from "@hono/zod-openapi";
import { getMimeType } from "hono/utils/mime";
import { unknownRun } from "../../../src/engine/refusal.js";
import type { Api } from "../api.js";
import { problem } from "../problem.js";
import { keptFileSchema } from "../schemas.js";

/** An agent wrote it. Even in a tab of its own it has no origin, runs no script and loads nothing. */
const ARTIFACT_POLICY =
  "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; frame-ancestors 'self'";

/** Artifacts are snapshots in the store. No name in a request is ever looked up on disk. */
export function artifactRoutes(api: Api): void {
  const { operator } = api.site;

  api.route(
    {
      method: "get",
      path: "/api/runs/{id}/artifacts",
      summary: "The files kept with a run, oldest first",
      reply: z.array(keptFileSchema),
    },
    async ({ params: { id } }) => (await operator.artifacts(id)) ?? unknownRun(id),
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
      const hash = query.hash ?? (await operator.artifacts(id))?.findLast((file) => file.name === name)?.hash;
      const file = hash === undefined ? undefined : await operator.file(id, hash);
      const withheld = file ? undefined : (await operator.artifacts(id))?.find((one) => one.hash === hash)?.withheld;
      if (withheld) return problem("withheld", `"${name}" is withheld: ${withheld}`);
      if (!file) return problem("not-found", `${id} has no artifact called "${name}".`);
      if ("withheld" in file) return problem("withheld", `"${name}" is withheld: ${file.withheld}.`);
      const type = mediaType(name, file.isText);
      const filename = encodeURIComponent(posix.basename(name)).replace(/['()*]/g, "_");
      return context.body(Buffer.from(file.bytes), 200, {
        "Content-Type": type ?? "application/octet-stream",
        "Content-Disposition": `${type ? "inline" : "attachment"}; filename*=UTF-8''${filename}`,
        "Content-Security-Policy": ARTIFACT_POLICY,
      });
    },
  );
}

/** Never a script's or a style sheet's type, which the console's own policy would let it load. */
function mediaType(name: string, isText: boolean): string | undefined {
  const known = getMimeType(name.toLowerCase());
  if (known?.startsWith("image/") || known?.startsWith("text/html")) return known;
  return isText ? "text/plain; charset=utf-8" : undefined;
}
