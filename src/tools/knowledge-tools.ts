import * as z from "zod/mini";
import { offsetArgument, optionalText, requiredText, withDefault } from "./arguments.js";
import { pageOf } from "./page.js";
import { defineTool, ToolError } from "./tool.js";

export const searchTool = defineTool({
  name: "cuegate_search",
  title: "Search the knowledge store",
  description:
    "Searches the documents and context cards that Cuegate workflows have filed. Read a whole hit with cuegate_read.",
  isReadOnly: true,
  input: {
    query: requiredText("Plain words").check(z.maxLength(1000)),
    collection: optionalText("Search only this collection"),
    limit: withDefault(z.int().check(z.gte(1), z.lte(50)), 10, "The most hits to give"),
  },
  async act({ operations: { knowledge } }, { query, collection, limit }) {
    const hits = await knowledge.search(query, { collection: collection || undefined, limit });
    return hits.length > 0 ? { hits } : { hits, collections: await knowledge.collections() };
  },
});

export const readTool = defineTool({
  name: "cuegate_read",
  title: "Read from the knowledge store",
  description: "Reads a document or context card that cuegate_search found.",
  isReadOnly: true,
  input: { id: requiredText("The id of a hit"), offset: offsetArgument },
  async act({ operations }, { id, offset }) {
    const found = await operations.knowledge.read(id);
    if (!found) throw new ToolError(`Nothing has the id "${id}". Take one from a hit of cuegate_search.`);
    return { ...found, ...pageOf(found.text, offset) };
  },
});
