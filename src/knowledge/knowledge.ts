import pLimit from "p-limit";
import type { Database, Statement } from "../store/database.js";
import { contentHash } from "../system/content-hash.js";
import { withoutSecrets } from "../system/redact.js";
import { startOf } from "../system/shorten.js";
import { splitText } from "../system/split-text.js";
import { type Card, type DocumentName, type Hit, type Knowledge, MAX_HITS, type Restate } from "./knowledge-port.js";

const DEFAULT_HITS = 10;
const OPENING_LENGTH = 200;
/** Enough around a place for a snippet, even if most is markup. Reading each hit whole would hold up the process. */
const RESTATED = { before: 500, after: 3000 };
/** Text is stored, indexed and searched in parts, so that none of those costs more for a longer document. */
const PART_LENGTH = 64_000;

type Heading = Omit<Hit, "snippet">;
type Item = Heading & { text: string; keys: string[]; references: string[] };
type Row = Heading & { text: string; filed_at: number | null; replaced_at: number | null };

const PARTS = `SELECT kind, id, collection, title, filed_at, replaced_at, text
  FROM knowledge JOIN knowledge_parts ON item = knowledge.seq`;
const REPLACE = "UPDATE knowledge SET id = id || '_' || seq, replaced_at = ?";
const SEQ = "(SELECT seq FROM knowledge WHERE id = ?)";

export interface KnowledgeOptions {
  now?: () => number;
  /** For the dates of replaced text. By default the machine's. */
  timezone?: () => string | undefined;
  secrets?: () => readonly string[];
}

export function createKnowledge(database: Database, options: KnowledgeOptions = {}): Knowledge {
  const { now = Date.now, timezone, secrets = () => [] } = options;
  // One at a time, or each caller would index the same parts.
  const inTurn = pLimit(1);
  const catchUpIndex = (): Promise<void> => inTurn(async () => (await import("./indexer.js")).indexQueued(database));

  /**
   * Everyone who may use the bot can search a collection, so all that is filed passes through this. So does all that is
   * read, before it is cut, since a value may have become a secret after it was filed.
   */
  function blank<Value>(value: Value): Value {
    return withoutSecrets(value, secrets());
  }

  /** The paragraphs around a place. They are blanked again, as markup may have stood in the middle of a secret. */
  function restated({ kind, title, text }: Pick<Row, "kind" | "title" | "text">, at: number, restate: Restate): string {
    const start = Math.max(0, text.lastIndexOf("\n\n", at - RESTATED.before));
    return blank(restate({ kind, title, before: text.slice(0, start), text: text.slice(start, at + RESTATED.after) }));
  }

  /** Their guard fails if another writer files the same id first. */
  async function changesFor({ id, collection, kind, title, text, keys, references }: Item): Promise<Statement[]> {
    const hash = contentHash(JSON.stringify([title, text, keys.toSorted(), references]));
    if ((await database.all("SELECT 1 FROM knowledge WHERE id = ? AND hash = ?", id, hash)).length > 0) return [];
    return [
      {
        sql: `${REPLACE} WHERE id = ? AND hash <> ?`,
        values: [now(), id, hash],
      },
      {
        sql: "INSERT INTO knowledge (id, collection, kind, title, hash, keys, refs, filed_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        values: [id, collection, kind, title, hash, JSON.stringify(keys), JSON.stringify(references), now()],
        guard: "taken",
      },
      ...splitText(text, PART_LENGTH).map((part) => ({
        sql: `INSERT INTO knowledge_parts (item, text) VALUES (${SEQ}, ?)`,
        values: [id, part],
      })),
      { sql: `INSERT INTO knowledge_unindexed SELECT seq FROM knowledge_parts WHERE item = ${SEQ}`, values: [id] },
    ];
  }

  /** False when a guard failed, and the caller has to look again. */
  async function commit(changes: Statement[]): Promise<boolean> {
    if (changes.length > 0 && (await database.write(changes))) return false;
    await catchUpIndex();
    return true;
  }

  async function upsertCard(card: Card): Promise<string> {
    const { collection, title, body: text, references } = card;
    const keys = [...new Set(card.keys)];
    const sql = "SELECT card FROM card_keys WHERE collection = ? AND key = ?";
    const owners = await Promise.all(
      keys.map(async (key) => (await database.all<{ card: string }>(sql, collection, key))[0]?.card),
    );
    const id = owners.find(Boolean) ?? idOf("card", collection, ...keys);
    // If another writer takes one of these keys first, this card is theirs, and we look again.
    const claims = keys
      .filter((_, at) => !owners[at])
      .map((key) => ({ sql: "INSERT INTO card_keys VALUES (?, ?, ?)", values: [collection, key, id], guard: "taken" }));
    // The keys may be those of several cards, and it replaces them all.
    const mergers = [...new Set(owners)].flatMap((other): Statement[] =>
      other === undefined || other === id
        ? []
        : [
            {
              sql: "UPDATE card_keys SET card = ? WHERE collection = ? AND card = ?",
              values: [id, collection, other],
              guard: "taken",
            },
            { sql: `${REPLACE} WHERE id = ?`, values: [now(), other] },
          ],
    );
    const changes = await changesFor({ kind: "card", id, collection, title, text, keys, references });
    return (await commit([...claims, ...mergers, ...changes])) ? id : upsertCard(card);
  }

  /** The dates go in the title, so that no reader, a model included, can take old text for current. */
  function headingOf({ kind, id, collection, title, filed_at, replaced_at }: Row): Heading {
    if (replaced_at === null) return { kind, id, collection, title };
    // Sweden writes dates as 2026-03-31.
    const date = (at: number): string => new Date(at).toLocaleDateString("sv", { timeZone: timezone?.() });
    const filed = filed_at === null ? "" : `filed ${date(filed_at)}, `;
    return { kind, id, collection, title: `${title} (${filed}replaced ${date(replaced_at)})` };
  }

  return {
    upsertCard: (card) => upsertCard({ ...blank(card), collection: card.collection }),

    async ingest(collection, documents) {
      const items = documents.map((document): Item => {
        const { path: title, text } = blank(document);
        return {
          kind: "document",
          id: documentId(collection, document),
          collection,
          title,
          text,
          keys: [],
          references: [],
        };
      });
      const lastOfEach = [...new Map(items.map((item) => [item.id, item])).values()];
      for (;;) {
        const changes = await Promise.all(lastOfEach.map(changesFor));
        if (await commit(changes.flat())) return items.map(({ id }) => id);
      }
    },

    async has(collection, document) {
      return (await database.all("SELECT 1 FROM knowledge WHERE id = ?", documentId(collection, document))).length > 0;
    },

    async search(words, { collection, limit = DEFAULT_HITS, restate } = {}) {
      const [{ readQuery, placeOf, snippetAt }, { rank }] = await Promise.all([
        import("./terms.js"),
        import("./ranking.js"),
      ]);
      const query = readQuery(words);
      if (query.terms.length === 0) return [];
      await catchUpIndex();
      const ranked = await rank(database, query, Math.max(1, Math.min(Math.floor(limit), MAX_HITS)), collection);
      const rows = await Promise.all(
        ranked.map(({ part }) => database.all<Row>(`${PARTS} WHERE knowledge_parts.seq = ?`, part)),
      );
      return blank(rows.flat()).map((row) => {
        const at = placeOf(row.text, query.terms);
        const passage = restate ? restated(row, at, restate) : "";
        const inPassage = placeOf(passage, query.terms);
        // A match that was itself markup, such as a link's address, is shown as it was filed.
        const isRestated = restate && (inPassage >= 0 || at < 0);
        return { ...headingOf(row), snippet: isRestated ? snippetAt(passage, inPassage) : snippetAt(row.text, at) };
      });
    },

    async read(id) {
      const rows = await database.all<Row>(`${PARTS} WHERE id = ? ORDER BY knowledge_parts.seq`, id);
      return rows[0] && blank({ ...headingOf(rows[0]), text: rows.map(({ text }) => text).join("") });
    },

    async browse(collection, { offset, limit, restate }) {
      const opening = "SELECT text FROM knowledge_parts WHERE item = page.seq ORDER BY seq LIMIT 1";
      const page = `SELECT seq, kind, id, collection, title FROM knowledge WHERE collection = ? AND replaced_at IS NULL
        ORDER BY seq DESC LIMIT ? OFFSET ?`;
      const sql = `SELECT kind, id, collection, title, COALESCE((${opening}), '') AS snippet FROM (${page}) AS page ORDER BY seq DESC`;
      const rows = blank(await database.all<Hit>(sql, collection, limit, offset));
      return rows.map(({ snippet: text, ...hit }) => ({
        ...hit,
        snippet: startOf(restate ? restated({ ...hit, text }, 0, restate) : text, OPENING_LENGTH),
      }));
    },

    collections() {
      const count = (kind: Hit["kind"]): string => `COUNT(*) FILTER (WHERE kind = '${kind}')`;
      return database.all(`SELECT collection AS name, ${count("document")} AS documents, ${count("card")} AS cards
        FROM knowledge WHERE replaced_at IS NULL GROUP BY collection ORDER BY collection`);
    },
  };
}

const idOf = (prefix: string, ...identity: string[]): string =>
  `${prefix}_${contentHash(JSON.stringify(identity)).slice(0, 20)}`;

const documentId = (collection: string, { path, origin }: DocumentName): string =>
  origin === undefined ? idOf("doc", collection, path) : idOf("doc", collection, path, origin);
