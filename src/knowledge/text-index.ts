import type { Database, Statement } from "../store/database.js";
import { contentHash } from "../system/content-hash.js";
import { indexTerms, type Phrase } from "./terms.js";

/** Ranking costs time for each match, so of a very common word only the newest are ranked. */
const MAX_RANKED = 2000;
/** A PostgreSQL search vector holds 1 MB. */
const MAX_PART_LENGTH = 150_000;
const SEQ = "(SELECT seq FROM knowledge WHERE id = ?)";

export interface Indexed {
  id: string;
  collection: string;
  title: string;
  keys: string[];
  body: string;
}

export interface Search {
  phrases: Phrase[];
  need: "all" | "any";
  collection?: string;
  limit: number;
}

/** The part of the knowledge store that differs between the databases. */
interface TextIndex {
  /** Replaces what is indexed for an item whose row is already written. */
  put(item: Indexed): Statement[];
  /** Selects `seq` and `score`, the lowest being best. */
  matches(search: Search): Statement;
}

const shelfOf = (collection: string): string => `c${contentHash(collection).slice(0, 24)}0`;

export const TEXT_INDEXES: Record<Database["dialect"], TextIndex> = {
  sqlite: {
    put: ({ id, collection, title, keys, body }) => [
      {
        sql: `INSERT OR REPLACE INTO knowledge_terms (rowid, shelf, title, body) VALUES (${SEQ}, ?, ?, ?)`,
        values: [id, shelfOf(collection), indexTerms(`${title} ${keys}`), indexTerms(body)],
      },
    ],
    matches({ phrases, need, collection }) {
      const words = phrases.map(({ terms, isPrefix }) => `"${terms.join(" ")}"${isPrefix ? "*" : ""}`);
      const shelf = collection === undefined ? "" : `shelf : ${shelfOf(collection)} AND `;
      return {
        sql: `SELECT rowid AS seq, bm25(knowledge_terms, 0, 4, 1) AS score FROM knowledge_terms
          WHERE knowledge_terms MATCH ? ORDER BY rowid DESC LIMIT ${MAX_RANKED}`,
        values: [`${shelf}{title body} : (${words.join(need === "all" ? " AND " : " OR ")})`],
      };
    },
  },
  postgres: {
    put: ({ id, collection, title, keys, body }) => [
      { sql: `DELETE FROM knowledge_terms WHERE item = ${SEQ}`, values: [id] },
      ...partsOf(indexTerms(body)).map((part) => ({
        sql: `INSERT INTO knowledge_terms VALUES (${SEQ},
          CAST(? AS TSVECTOR) || setweight(to_tsvector('english', ?), 'A') || to_tsvector('english', ?))`,
        values: [id, shelfOf(collection), indexTerms(`${title} ${keys}`.slice(0, 10_000)), part],
      })),
    ],
    matches({ phrases, need, collection }) {
      const words = phrases.map(({ terms, isPrefix }) => `(${terms.join(" & ")}${isPrefix ? ":*" : ""})`);
      return {
        sql: `SELECT item AS seq, -max(ts_rank(terms, query, 1)) AS score FROM (
            SELECT item, terms, query FROM knowledge_terms, to_tsquery('english', ?) AS query
            WHERE terms @@ query ${collection === undefined ? "" : "AND terms @@ CAST(? AS TSQUERY)"}
            ORDER BY item DESC LIMIT ${MAX_RANKED}) AS parts GROUP BY item`,
        values: [
          words.join(need === "all" ? " & " : " | "),
          ...(collection === undefined ? [] : [shelfOf(collection)]),
        ],
      };
    },
  },
};

function partsOf(terms: string): string[] {
  return terms.match(new RegExp(`.{1,${MAX_PART_LENGTH}}\\S{0,100}`, "gu")) ?? [""];
}
