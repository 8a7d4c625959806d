import { warningMessages } from "../steps/warnings.js";
import { redact } from "../system/redact.js";
import { readText } from "../workspace/files.js";
import { filesOf, requiredText } from "./arguments.js";
import type { BuiltIn } from "./built-in.js";

/** Documents are read and stored this many at a time, which bounds memory and lets other work in. */
const BATCH_SIZE = 100;

export const ingestToCollection: BuiltIn = {
  required: ["collection", "path"],
  paths: ["path"],
  outputs: { doc_id: { type: "string" }, doc_ids: { type: "array" }, count: { type: "integer" } },
  isIdempotent: true,

  async run(call) {
    const { run, context, services } = call;
    const collection = requiredText(call, "collection");
    const files = await filesOf(call, "path");
    if (files.length === 0) throw new Error("there is no file to ingest: its path is empty");
    const ids: string[] = [];
    const notes: string[] = [];
    const reading = { signal: context.signal, warn: (text: string) => void notes.push(text) };
    for (let from = 0; from < files.length; from += BATCH_SIZE) {
      context.signal.throwIfAborted();
      const documents = [];
      for (const { path } of files.slice(from, from + BATCH_SIZE))
        documents.push({ path, text: redact(await readText(run, path, reading), services.config.secrets) });
      ids.push(...(await services.knowledge.ingest(collection, documents)));
    }
    const what = files.length === 1 ? files[0]?.path : `${files.length} documents`;
    const outputs = { doc_id: ids[0] ?? "", doc_ids: ids, count: ids.length };
    const result = `Filed ${what} in the collection "${collection}".`;
    return { result, outputs, notes, messages: warningMessages(call, notes) };
  },
};
