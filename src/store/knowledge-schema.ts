const tables = (serial: string): string => `
  CREATE TABLE knowledge (
    seq ${serial}, id TEXT NOT NULL UNIQUE, collection TEXT NOT NULL, kind TEXT NOT NULL, title TEXT NOT NULL,
    hash TEXT NOT NULL, keys TEXT NOT NULL, refs TEXT NOT NULL, body TEXT NOT NULL);
  CREATE INDEX knowledge_by_collection ON knowledge (collection, kind);
  CREATE TABLE card_keys (collection TEXT NOT NULL, key TEXT NOT NULL, card TEXT NOT NULL, PRIMARY KEY (collection, key));`;

/** Part of the store's first schema version. */
export const knowledgeSchema = {
  sqlite: `${tables("INTEGER PRIMARY KEY")}
    CREATE VIRTUAL TABLE knowledge_terms USING fts5(
      shelf, title, body, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2');`,
  postgres: `${tables("BIGSERIAL PRIMARY KEY")}
    CREATE TABLE knowledge_terms (item BIGINT NOT NULL, terms TSVECTOR NOT NULL);
    CREATE INDEX knowledge_terms_by_item ON knowledge_terms (item);
    CREATE INDEX knowledge_terms_by_term ON knowledge_terms USING gin (terms);`,
};
