import { asText } from "../definition/render.js";
import type { BuiltIn } from "./built-in.js";

export const searchCollection: BuiltIn = {
  required: ["query"],
  optional: ["collection", "limit"],
  outputs: { hits: { type: "array" }, count: { type: "integer" } },
  isIdempotent: true,

  async run({ args, services }) {
    const options = { collection: asText(args.collection) || undefined, limit: Number(args.limit) || undefined };
    const hits = await services.knowledge.search(asText(args.query), options);
    const result = hits.map(({ title, snippet }) => `${title}: ${snippet}`).join("\n");
    return { result, outputs: { hits: hits.map((hit) => ({ ...hit })), count: hits.length } };
  },
};
