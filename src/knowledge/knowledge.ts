import type { Database, Statement } from "../store/database.js";
import { contentHash } from "../system/content-hash.js";
import type { Hit, Knowledge } from "./knowledge-port.js";
import { phrasesOf, snippetOf } from "./terms.js";
import { type Search, TEXT_INDEXES } from "./text-index.js";

const DEFAULT_HITS = 10;
const MAX_HITS = 100;

type Item = Omit<Hit, "snippet"> & { text: string };

const COLUMNS = "kind, id, collection, title, body AS text";
const idOf = (prefix: string, ...identity: string[]): string =>
  `${prefix}_${contentHash(JSON.stringify(identity)).slice(0, 20)}`;

export function createKnowledge(database: Database): Knowledge {
  const index = TEXT_INDEXES[database.dialect];

  async function changesFor(item: Item, keys: string[] = [], references: string[] = []): Promise<Statement[]> {
    const { id, collection, kind, title, text } = item;
    const hash = contentHash(JSON.stringify([title, text, keys, references]));
    if ((await database.all("SELECT 1 FROM knowledge WHERE id = ? AND hash = ?", id, hash)).length > 0) return [];
    const sql = `INSERT INTO knowledge (id, collection, kind, title, hash, keys, refs, body) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
      ON CONFLICT (id) DO UPDATE SET
        title = excluded.title, hash = excluded.hash, keys = excluded.keys, refs = excluded.refs, body = excluded.body`;
    return [
      { sql, values: [id, collection, kind, title, hash, JSON.stringify(keys), JSON.stringify(references), text] },
      ...index.put({ id, collection, title, keys, body: text }),
    ];
  }

  function find(search: Search): Promise<Item[]> {
    const { sql, values } = index.matches(search);
    const best = `SELECT seq, score FROM (${sql}) AS matches ORDER BY score, seq DESC LIMIT ?`;
    return database.all(
      `SELECT ${COLUMNS} FROM (${best}) AS best JOIN knowledge USING (seq) ORDER BY score, seq DESC`,
      ...values,
      search.limit,
    );
  }

  return {
    async ingest(collection, documents) {
      const items = documents.map(
        ({ path, text }): Item => ({
          kind: "document",
          id: idOf("doc", collection, path),
          collection,
          title: path,
          text,
        }),
      );
      const changes = (await Promise.all(items.map((item) => changesFor(item)))).flat();
      if (changes.length > 0) await database.write(changes);
      return items.map(({ id }) => id);
    },

    async upsertCard({ collection, keys: given, title, body, references }) {
      const keys = [...new Set(given)];
      const cardOf = async (key: string): Promise<string | undefined> =>
        (
          await database.all<{ card: string }>(
            "SELECT card FROM card_keys WHERE collection = ? AND key = ?",
            collection,
            key,
          )
        )[0]?.card;
      for (;;) {
        const cards = await Promise.all(keys.map(cardOf));
        const id = cards.find(Boolean) ?? idOf("card", collection, ...keys);
        // If another writer takes one of these keys first, this card is theirs, and we look again.
        const claims = keys
          .filter((_, at) => !cards[at])
          .map((key) => ({
            sql: "INSERT INTO card_keys VALUES (?, ?, ?)",
            values: [collection, key, id],
            guard: "taken",
          }));
        const changes = [
          ...claims,
          ...(await changesFor({ kind: "card", id, collection, title, text: body }, keys, references)),
        ];
        if (changes.length === 0 || !(await database.write(changes))) return id;
      }
    },

    async has(collection, path) {
      return (await database.all("SELECT 1 FROM knowledge WHERE id = ?", idOf("doc", collection, path))).length > 0;
    },

    async search(query, { collection, limit: wanted = DEFAULT_HITS } = {}) {
      const phrases = phrasesOf(query);
      if (phrases.length === 0) return [];
      const limit = Math.max(1, Math.min(Math.floor(wanted), MAX_HITS));
      let items = await find({ phrases, need: "all", collection, limit });
      // A question has words that its answer lacks.
      const loose = phrases.flatMap(({ terms, isPrefix }) => terms.map((term) => ({ terms: [term], isPrefix })));
      if (items.length === 0 && loose.length > 2)
        items = await find({ phrases: loose, need: "any", collection, limit });
      return items.map(({ text, ...hit }) => ({ ...hit, snippet: snippetOf(text, phrases) }));
    },

    async read(id) {
      return (await database.all<Item>(`SELECT ${COLUMNS} FROM knowledge WHERE id = ?`, id))[0];
    },

    collections() {
      const count = (kind: Hit["kind"]): string => `COUNT(*) FILTER (WHERE kind = '${kind}')`;
      return database.all(`SELECT collection AS name, ${count("document")} AS documents, ${count("card")} AS cards
        FROM knowledge GROUP BY collection ORDER BY collection`);
    },
  };
}
