import { asText } from "../definition/render.js";
import { requiredText, textsOf } from "./arguments.js";
import type { BuiltIn } from "./built-in.js";

export const upsertContextCard: BuiltIn = {
  required: ["collection", "keys"],
  optional: ["title", "body", "reference_doc_ids"],
  outputs: { card_id: { type: "string" } },
  isIdempotent: true,

  async run(call) {
    const { args, services } = call;
    const collection = requiredText(call, "collection");
    const keys = textsOf(args.keys);
    if (keys.length === 0) throw new Error('a card needs at least one key, and "keys" is empty');
    const title = asText(args.title) || String(keys[0]);
    const references = textsOf(args.reference_doc_ids);
    const id = await services.knowledge.upsertCard({ collection, keys, title, body: asText(args.body), references });
    return { result: `Saved the card "${title}" in the collection "${collection}".`, outputs: { card_id: id } };
  },
};
