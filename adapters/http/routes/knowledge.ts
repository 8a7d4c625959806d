import { z } from "@hono/zod-openapi";
import { withoutMarkup } from "../../../src/chat/markdown/without-markup.js";
import type { Api } from "../api.js";
import { problem } from "../problem.js";
import { collectionSchema, hitSchema, knowledgeEntrySchema, limitSchema, offsetSchema } from "../schemas.js";

export function knowledgeRoutes(api: Api): void {
  const { knowledge } = api.site.operator;
  const method = "get";

  api.route({ method, path: "/api/knowledge", summary: "The collections", reply: z.array(collectionSchema) }, () =>
    knowledge.collections(),
  );

  api.route(
    {
      method,
      path: "/api/knowledge/search",
      summary: "Documents and cards, best match first",
      query: z.object({ query: z.string(), collection: z.string().optional(), limit: limitSchema(20) }),
      reply: z.array(hitSchema),
    },
    ({ query: { query, ...options } }) => knowledge.search(query, { ...options, restate: withoutMarkup }),
  );

  api.route(
    {
      method,
      path: "/api/knowledge/entries",
      summary: "A collection's documents and cards, the last filed first",
      query: z.object({ collection: z.string(), offset: offsetSchema, limit: limitSchema(50) }),
      reply: z.array(hitSchema),
    },
    ({ query: { collection, ...page } }) => knowledge.browse(collection, { ...page, restate: withoutMarkup }),
  );

  api.route(
    { method, path: "/api/knowledge/entries/{id}", summary: "A document or a card", reply: knowledgeEntrySchema },
    async ({ params: { id } }) =>
      (await knowledge.read(id)) ?? problem("not-found", `There is no document or card with the id "${id}".`),
  );
}
