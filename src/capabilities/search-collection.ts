import { asText } from "../definition/render.js";
import type { BuiltIn } from "./built-in.js";
import { limitOf, problemsWithLimit } from "./limit.js";

export const searchCollection: BuiltIn = {
  required: ["query"],
  optional: ["collection", "limit"],
  problemsWith: problemsWithLimit,
  outputs: { hits: { type: "array" }, count: { type: "integer" } },
  isIdempotent: true,

  async run(call) {
    const { args, services } = call;
    const options = { collection: asText(args.collection) || undefined, limit: limitOf(call) };
    const hits = await services.knowledge.search(asText(args.query), options);
    const result = hits.map(({ title, snippet }) => `${title}: ${snippet}`).join("\n");
    return { result, outputs: { hits: hits.map((hit) => ({ ...hit })), count: hits.length } };
  },
};
