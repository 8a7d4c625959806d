import { splitText } from "../../system/split-text.js";
import type { Transaction } from "./migration-port.js";

const PART_LENGTH = 64_000;

const SERIAL = { sqlite: "INTEGER PRIMARY KEY", postgres: "BIGSERIAL PRIMARY KEY" };

/** Neither database stems or drops a word any more: both are given the terms of `src/knowledge/terms.ts`. */
const TERMS = {
  sqlite: `CREATE VIRTUAL TABLE knowledge_terms USING fts5(
    tags, title, body, content = '', contentless_delete = 1, tokenize = 'ascii');`,
  postgres: `CREATE TABLE knowledge_terms (part BIGINT PRIMARY KEY, terms TSVECTOR NOT NULL);
    CREATE INDEX knowledge_terms_by_term ON knowledge_terms USING gin (terms);`,
};

/** Gives items their dates, and moves their text into parts. Each part is queued, and the first search indexes it. */
export async function upgradeKnowledge(tx: Transaction): Promise<void> {
  await tx.exec(`DROP TABLE knowledge_terms;
    ${TERMS[tx.dialect]}
    ALTER TABLE knowledge ADD COLUMN filed_at BIGINT;
    ALTER TABLE knowledge ADD COLUMN replaced_at BIGINT;
    CREATE TABLE knowledge_parts (seq ${SERIAL[tx.dialect]}, item BIGINT NOT NULL, text TEXT NOT NULL);
    CREATE INDEX knowledge_parts_by_item ON knowledge_parts (item, seq);
    CREATE TABLE knowledge_unindexed (part BIGINT PRIMARY KEY);
    INSERT INTO knowledge_parts (item, text)
      SELECT seq, body FROM knowledge WHERE octet_length(body) <= ${PART_LENGTH} ORDER BY seq;`);
  const long = await tx.all<{ seq: number }>(`SELECT seq FROM knowledge WHERE octet_length(body) > ${PART_LENGTH}`);
  for (const { seq } of long) {
    const [row] = await tx.all<{ body: string }>("SELECT body FROM knowledge WHERE seq = ?", seq);
    for (const part of splitText(row?.body ?? "", PART_LENGTH))
      await tx.run("INSERT INTO knowledge_parts (item, text) VALUES (?, ?)", seq, part);
  }
  await tx.exec(`INSERT INTO knowledge_unindexed SELECT seq FROM knowledge_parts;
    ALTER TABLE knowledge DROP COLUMN body;`);
}
