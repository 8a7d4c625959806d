import { type Move, movesIn } from "../engine/moved-conversations.js";
import type { RecordSpace } from "../engine/record-space.js";
import type { RecordQuery, Store } from "../engine/store-port.js";

/** Reads record spaces with their types. Writes come from the space itself, and go into a commit. */
export class Records {
  constructor(private readonly store: Store) {}

  async get<Value>(space: RecordSpace<Value>, key: string): Promise<Value | undefined> {
    return (await this.store.record(space.name, key)) as Value | undefined;
  }

  /** In key order. */
  async list<Value>(space: RecordSpace<Value>, query?: RecordQuery): Promise<{ key: string; value: Value }[]> {
    return (await this.store.records(space.name, query)) as { key: string; value: Value }[];
  }

  /** The conversations that have got a new address. */
  moves(): Promise<Move[]> {
    return movesIn(this.store);
  }

  clear(space: { name: string }, query?: { before: string }): Promise<void> {
    return this.store.clearRecords(space.name, query);
  }
}
