import type { Check, JsonObject } from "./plan.js";

/** A person or a conversation: a platform, then its own id. */
export const ADDRESS = /^[a-z][a-z0-9-]*:\S+$/;

export interface Signature {
  required: string[];
  optional?: string[];
  /** The arguments that are paths or globs. */
  paths?: string[];
  /** JSON Schemas of its output fields. */
  outputs?: Record<string, JsonObject>;
}

const text = { type: "string" };
const list = { type: "array" };
const count = { type: "integer" };

const capabilities = {
  ingest_to_collection: {
    required: ["collection", "path"],
    paths: ["path"],
    outputs: { doc_id: text, doc_ids: list, count },
  },
  upsert_context_card: {
    required: ["collection", "keys"],
    optional: ["title", "body", "reference_doc_ids"],
    outputs: { card_id: text },
  },
  search_collection: { required: ["query"], optional: ["collection", "limit"], outputs: { hits: list, count } },
  send_message: { required: [], optional: ["text", "files", "to"], paths: ["files"], outputs: {} },
  evaluate_condition: {
    required: ["expression"],
    optional: ["data", "result"],
    outputs: { holds: { type: "boolean" } },
  },
} satisfies Record<string, Signature>;

export type BuiltInCapability = keyof typeof capabilities;
export const BUILT_IN_CAPABILITIES: Record<BuiltInCapability, Signature> = capabilities;

export function signatureOf(call: string): Signature | undefined {
  return Object.hasOwn(capabilities, call) ? capabilities[call as BuiltInCapability] : undefined;
}

export const CHECKS: Record<Check["name"], Signature> = {
  file_nonempty: { required: ["path"], paths: ["path"] },
  choice_in: { required: ["path", "key", "allowed"], paths: ["path"] },
  collection_has: { required: ["collection", "path"] },
};
