import type { Database } from "../store/database.js";
import { termsOf } from "./terms.js";
import { collectionTag, SPLIT_TAG, TEXT_INDEXES } from "./text-index.js";

const MAX_TITLE_LENGTH = 10_000;
const PARTS_READ_AT_ONCE = 100;
/** The text that one commit indexes. It bounds memory, and how long other work has to wait. */
const BATCH_LENGTH = 250_000;

interface Queued {
  part: number;
  collection: string;
  title: string;
  keys: string;
  text: string;
  /** How many parts its item has. */
  parts: number;
}

const QUEUED = `SELECT part, collection, title, keys, text,
    (SELECT count(*) FROM knowledge_parts AS sibling WHERE sibling.item = knowledge.seq) AS parts
  FROM (SELECT part FROM knowledge_unindexed ORDER BY part LIMIT ${PARTS_READ_AT_ONCE}) AS queued
  JOIN knowledge_parts ON knowledge_parts.seq = part JOIN knowledge ON knowledge.seq = item ORDER BY part`;

/**
 * Indexes every part that is queued. Text and its place in the queue are committed together, so whatever a crash, a
 * migration or a copy leaves unindexed is done by the next call. Two processes may do the same part, harmlessly.
 */
export async function indexQueued(database: Database): Promise<void> {
  for (;;) {
    const queued = await database.all<Queued>(QUEUED);
    if (queued.length === 0) return;
    while (queued.length > 0) await indexParts(database, takeBatch(queued));
  }
}

function takeBatch(queued: Queued[]): Queued[] {
  let length = 0;
  const last = queued.findIndex(({ text }) => {
    length += text.length;
    return length >= BATCH_LENGTH;
  });
  return queued.splice(0, last < 0 ? queued.length : last + 1);
}

async function indexParts(database: Database, batch: Queued[]): Promise<void> {
  const puts = batch.map(({ part, collection, title, keys, text, parts }) =>
    TEXT_INDEXES[database.dialect].put({
      part,
      tags: parts > 1 ? [collectionTag(collection), SPLIT_TAG] : [collectionTag(collection)],
      title: termsOf([title, ...JSON.parse(keys)].join(" ").slice(0, MAX_TITLE_LENGTH)),
      body: termsOf(text),
    }),
  );
  const dequeues = batch.map(({ part }) => ({ sql: "DELETE FROM knowledge_unindexed WHERE part = ?", values: [part] }));
  await database.write([...dequeues, ...puts]);
}
