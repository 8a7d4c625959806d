import { COLUMN_TYPES, type Transaction } from "./migration-port.js";

/** The events that runs may wait for, and the index by which an event finds its waits. */
export function addEventTables(tx: Transaction): Promise<void> {
  const { serial, key, clustered } = COLUMN_TYPES[tx.dialect];
  return tx.exec(`
    CREATE TABLE listeners (run TEXT NOT NULL, pattern TEXT NOT NULL, since BIGINT NOT NULL, PRIMARY KEY (run, pattern)) ${clustered};
    CREATE INDEX listeners_by_pattern ON listeners (pattern);
    CREATE TABLE kept_events (id ${serial}, at BIGINT NOT NULL, fresh INTEGER NOT NULL, event TEXT NOT NULL);
    CREATE INDEX kept_events_by_time ON kept_events (at);
    CREATE INDEX kept_events_fresh ON kept_events (id) WHERE fresh = 1;
    CREATE TABLE event_waits (
      token TEXT PRIMARY KEY, pattern TEXT NOT NULL, field ${key} NOT NULL, value TEXT NOT NULL, since BIGINT NOT NULL
    ) ${clustered};
    CREATE INDEX event_waits_by_value ON event_waits (pattern, field, value);`);
}
