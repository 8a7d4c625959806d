export interface Hit {
  kind: "document" | "card";
  id: string;
  collection: string;
  /** A document's path, or a card's title. */
  title: string;
  /** Plain text around the match. */
  snippet: string;
}

export interface Card {
  collection: string;
  keys: string[];
  title: string;
  body: string;
  references: string[];
}

/** Collections of documents and context cards. Repeating a write changes nothing and gives the same id. */
export interface Knowledge {
  /** Upserts by path, and gives the ids in order. */
  ingest(collection: string, documents: { path: string; text: string }[]): Promise<string[]>;
  /** Upserts by key. */
  upsertCard(card: Card): Promise<string>;
  has(collection: string, path: string): Promise<boolean>;
  /** Best first. The query is plain words, never search syntax. */
  search(query: string, options?: { collection?: string; limit?: number }): Promise<Hit[]>;
  read(id: string): Promise<(Omit<Hit, "snippet"> & { text: string }) | undefined>;
  collections(): Promise<{ name: string; documents: number; cards: number }[]>;
}
