import type { Database, Statement } from "../store/database.js";
import { contentHash } from "../system/content-hash.js";
import type { Term } from "./terms.js";

/** The terms of one part of a document or card. */
export interface IndexedPart {
  part: number;
  /** Narrow a search inside the index, which is far cheaper than a join for each match. */
  tags: string[];
  title: string[];
  body: string[];
}

export interface Match {
  terms: Term[];
  need: "all" | "any";
  tags: string[];
}

/** The part of the knowledge store that differs between the databases. */
interface TextIndex {
  /** Repeating it changes nothing. */
  put(part: IndexedPart): Statement;
  /** Selects `part` and `score` for every match, the lowest score being best. */
  select(match: Match): Statement;
}

export const collectionTag = (collection: string): string => `c${contentHash(collection).slice(0, 24)}`;
/** On each part of an item that has several. */
export const SPLIT_TAG = "split";

/** More would take room, and hardly change a rank. */
const MAX_POSITIONS = 16;

export const TEXT_INDEXES: Record<Database["dialect"], TextIndex> = {
  sqlite: {
    put: ({ part, tags, title, body }) => ({
      sql: "INSERT OR REPLACE INTO knowledge_terms (rowid, tags, title, body) VALUES (CAST(? AS INTEGER), ?, ?, ?)",
      values: [part, tags.join(" "), title.join(" "), body.join(" ")],
    }),
    select({ terms, need, tags }) {
      const words = terms.map(({ text, isPrefix }) => `"${text}"${isPrefix ? "*" : ""}`);
      const wanted = `{title body} : (${words.join(need === "all" ? " AND " : " OR ")})`;
      return {
        sql: "SELECT rowid AS part, bm25(knowledge_terms, 0, 4, 1) AS score FROM knowledge_terms WHERE knowledge_terms MATCH ?",
        values: [[...tags.map((tag) => `tags : ${tag}`), wanted].join(" AND ")],
      };
    },
  },

  // Vectors and queries are written out and cast, because PostgreSQL's own parser would cut the terms by its locale.
  postgres: {
    put: (part) => ({
      sql: "INSERT INTO knowledge_terms VALUES (?, CAST(? AS TSVECTOR)) ON CONFLICT DO NOTHING",
      values: [part.part, vectorOf(part)],
    }),
    select({ terms, need, tags }) {
      const words = terms.map(({ text, isPrefix }) => `'${text}'${isPrefix ? ":*" : ""}`);
      const tagged = tags.map((tag) => ` & '#${tag}'`).join("");
      if (need === "all") {
        return {
          sql: `SELECT part, -ts_rank(terms, CAST(? AS TSQUERY), 1) AS score FROM knowledge_terms
            WHERE terms @@ CAST(? AS TSQUERY)`,
          values: [words.join(" | "), words.join(" & ") + tagged],
        };
      }
      // ts_rank does not know how rare a word is, so each word's rank is weighed here by how few parts have it.
      return {
        sql: `SELECT part, -sum(rank * ln(1 + (SELECT max(part) FROM knowledge_terms) / CAST(holders AS FLOAT))) AS score
          FROM (
            SELECT part, ts_rank(terms, CAST(word AS TSQUERY), 1) AS rank, count(*) OVER (PARTITION BY word) AS holders
            FROM unnest(string_to_array(?, ' ')) AS word JOIN knowledge_terms ON terms @@ CAST(word || ? AS TSQUERY)
          ) AS by_word GROUP BY part`,
        values: [words.join(" "), tagged],
      };
    },
  },
};

/** As in `'#tag' 'refund':1A,7`, where A weighs a term of the title. */
function vectorOf({ tags, title, body }: IndexedPart): string {
  const positions = new Map<string, string[]>();
  for (const [index, term] of [...title, ...body].entries()) {
    const found = positions.get(term) ?? [];
    if (found.length < MAX_POSITIONS) found.push(`${index + 1}${index < title.length ? "A" : ""}`);
    positions.set(term, found);
  }
  return [...tags.map((tag) => `'#${tag}'`), ...Array.from(positions, ([term, at]) => `'${term}':${at}`)].join(" ");
}
