import type { Database } from "../store/database.js";
import type { Query } from "./terms.js";
import { collectionTag, type Match, SPLIT_TAG, TEXT_INDEXES } from "./text-index.js";

/** An item that matches, by its best part. */
export interface Ranked {
  item: number;
  part: number;
  score: number;
  replaced_at: number | null;
}

/** The best items for a query: those with all its terms or, failing any, those with some. Replaced ones come last. */
export async function rank(database: Database, query: Query, limit: number, collection?: string): Promise<Ranked[]> {
  const { terms, isLong } = query;
  const tags = collection === undefined ? [] : [collectionTag(collection)];
  const found = await best(database, { terms, need: "all", tags }, limit);
  if (terms.length > 1 && found.filter(isCurrent).length < limit)
    found.push(...(await acrossParts(database, { terms, need: "all", tags })));
  // A question has words that its answer lacks.
  if (found.length === 0 && isLong && terms.length > 1)
    found.push(...(await best(database, { terms, need: "any", tags }, limit)));
  const items = firstOfEachItem(found);
  return [...items.filter(isCurrent), ...items.filter((one) => !isCurrent(one))].slice(0, limit);
}

/**
 * Every match is scored, and only the best are looked up. Those may turn out to be parts of one long document, or
 * replaced text, and then it looks further down.
 */
async function best(database: Database, match: Match, wanted: number): Promise<Ranked[]> {
  const { sql, values } = TEXT_INDEXES[database.dialect].select(match);
  for (let depth = 200; ; depth *= 20) {
    const parts = await database.all<Ranked>(
      `SELECT item, part, score, replaced_at FROM (${sql} ORDER BY score, part DESC LIMIT ?) AS best
        JOIN knowledge_parts ON knowledge_parts.seq = part JOIN knowledge ON knowledge.seq = item
        ORDER BY score, part DESC`,
      ...values,
      depth,
    );
    const items = firstOfEachItem(parts);
    if (parts.length < depth || items.filter(isCurrent).length >= wanted) return items;
  }
}

/** The long items that have every term, in whichever of their parts. */
async function acrossParts(database: Database, { terms, tags }: Match): Promise<Ranked[]> {
  let common: Ranked[] | undefined;
  for (const term of terms) {
    const match: Match = { terms: [term], need: "all", tags: [...tags, SPLIT_TAG] };
    const holders = await best(database, match, Number.POSITIVE_INFINITY);
    const items = new Set(holders.map(({ item }) => item));
    common = common?.filter(({ item }) => items.has(item)) ?? holders;
    if (common.length === 0) break;
  }
  return common ?? [];
}

const isCurrent = ({ replaced_at }: Ranked): boolean => replaced_at === null;

function firstOfEachItem(ranked: Ranked[]): Ranked[] {
  const firsts = new Map<number, Ranked>();
  for (const one of ranked) if (!firsts.has(one.item)) firsts.set(one.item, one);
  return [...firsts.values()];
}
