import type { DocumentName } from "../knowledge/knowledge-port.js";
import { documentName } from "../steps/document-name.js";
import { warningMessages } from "../steps/warnings.js";
import { readText } from "../workspace/files.js";
import { filesOf, requiredText } from "./arguments.js";
import type { BuiltIn } from "./built-in.js";

/** Documents are stored once this many, or this much text, have been read. That bounds memory and lets other work in. */
const BATCH = { documents: 100, length: 1_000_000 };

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
    const batch: (DocumentName & { text: string })[] = [];
    for (const file of files) {
      context.signal.throwIfAborted();
      const text = await readText(run, file.path, reading);
      batch.push({ ...documentName(run, file.path), text });
      const length = batch.reduce((sum, document) => sum + document.text.length, 0);
      if (batch.length >= BATCH.documents || length >= BATCH.length || file === files.at(-1))
        ids.push(...(await services.knowledge.ingest(collection, batch.splice(0))));
    }
    const what = files.length === 1 ? files[0]?.path : `${files.length} documents`;
    const outputs = { doc_id: ids[0] ?? "", doc_ids: ids, count: ids.length };
    const result = `Filed ${what} in the collection "${collection}".`;
    return { result, outputs, notes, messages: warningMessages(call, notes) };
  },
};
