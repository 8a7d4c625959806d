import { z } from "zod";
import { offsetArgument, pageOf } from "./page.js";
import { defineTool, ToolError } from "./tool.js";

export const searchTool = defineTool({
  name: "cuegate_search",
  title: "Search the knowledge store",
  description:
    "Searches the documents and context cards that Cuegate workflows have filed. Read a whole hit with cuegate_read.",
  isReadOnly: true,
  input: {
    query: z.string().trim().min(1).max(1000).describe("Plain words"),
    collection: z.string().optional().describe("Search only this collection"),
    limit: z.int().min(1).max(50).default(10),
  },
  async act({ services: { knowledge } }, { query, collection, limit }) {
    const hits = await knowledge.search(query, { collection: collection || undefined, limit });
    return hits.length > 0 ? { hits } : { hits, collections: await knowledge.collections() };
  },
});

export const readTool = defineTool({
  name: "cuegate_read",
  title: "Read from the knowledge store",
  description: "Reads a document or context card that cuegate_search found.",
  isReadOnly: true,
  input: { id: z.string().min(1).describe("The id of a hit"), offset: offsetArgument },
  async act({ services }, { id, offset }) {
    const found = await services.knowledge.read(id);
    if (!found) throw new ToolError(`Nothing has the id "${id}". Take one from a hit of cuegate_search.`);
    return { ...found, ...pageOf(services, found.text, offset) };
  },
});
