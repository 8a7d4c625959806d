import { asText } from "../definition/render.js";
import { MAX_HITS } from "../knowledge/knowledge-port.js";
import { warningMessages } from "../steps/warnings.js";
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
    const isCut = hits.length === MAX_HITS && (options.limit ?? 0) > MAX_HITS;
    const notes = isCut
      ? [
          `A search gives at most ${MAX_HITS} hits, so this one may lack some of the ${options.limit} that it asked for.`,
        ]
      : [];
    const outputs = { hits: hits.map((hit) => ({ ...hit })), count: hits.length };
    return { result, outputs, notes, messages: warningMessages(call, notes) };
  },
};
