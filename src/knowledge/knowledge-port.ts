/** A search gives no more, whatever its limit. */
export const MAX_HITS = 100;

export interface Hit {
  kind: "document" | "card";
  id: string;
  collection: string;
  /** A document's path, or a card's title. Text that has been replaced says so here, with its dates. */
  title: string;
  /** The text around the match, on one line. */
  snippet: string;
}

/** Restates the passage that a snippet is then cut from. It begins at a blank line, and `before` is what leads up to it. */
export type Restate = (item: Pick<Hit, "kind" | "title"> & { before: string; text: string }) => string;

export interface DocumentName {
  path: string;
  /** Tells apart documents that have one path, such as two people's uploads. */
  origin?: string;
}

export interface Card {
  collection: string;
  keys: string[];
  title: string;
  body: string;
  references: string[];
}

/**
 * Collections of documents and context cards. Repeating a write changes nothing and gives the same id. A write with
 * new text takes over the id, and the earlier text is kept under another. Secrets are blanked in what is filed and in
 * what is read.
 */
export interface Knowledge {
  /** Upserts by name, and gives the ids in order. */
  ingest(collection: string, documents: (DocumentName & { text: string })[]): Promise<string[]>;
  /** Upserts by key. */
  upsertCard(card: Card): Promise<string>;
  has(collection: string, document: DocumentName): Promise<boolean>;
  /** Best first, and replaced text last. The query is plain words, never search syntax. */
  search(query: string, options?: { collection?: string; limit?: number; restate?: Restate }): Promise<Hit[]>;
  read(id: string): Promise<(Omit<Hit, "snippet"> & { text: string }) | undefined>;
  /** A page of a collection, the last filed first, without replaced text. */
  browse(collection: string, page: { offset: number; limit: number; restate?: Restate }): Promise<Hit[]>;
  /** Replaced text is not counted. */
  collections(): Promise<{ name: string; documents: number; cards: number }[]>;
}
