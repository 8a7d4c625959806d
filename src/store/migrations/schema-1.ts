import { knowledgeSchema } from "../knowledge-schema.js";
import { COLUMN_TYPES, type Migration } from "./migration-port.js";

export const migrate: Migration = (tx) => {
  const { serial, bytes, key, clustered } = COLUMN_TYPES[tx.dialect];
  return tx.exec(`CREATE TABLE plans (hash TEXT PRIMARY KEY, plan TEXT NOT NULL);
    CREATE TABLE counters (workflow TEXT PRIMARY KEY, last BIGINT NOT NULL) ${clustered};

    CREATE TABLE runs (
      seq ${serial}, id TEXT NOT NULL UNIQUE, workflow TEXT NOT NULL, workspace TEXT NOT NULL, conversation TEXT,
      plan_hash TEXT NOT NULL, version BIGINT NOT NULL, status TEXT NOT NULL, owner TEXT, lock TEXT, wake_at BIGINT,
      progress TEXT NOT NULL);
    CREATE INDEX runs_by_workflow ON runs (workflow, seq);
    CREATE INDEX runs_by_status ON runs (status, seq);
    CREATE INDEX runs_by_conversation ON runs (conversation, seq) WHERE conversation IS NOT NULL;
    CREATE INDEX runs_by_deadline ON runs (wake_at) WHERE wake_at IS NOT NULL;
    CREATE INDEX runs_queued ON runs (workspace, seq) WHERE status = 'queued';
    CREATE INDEX runs_ended ON runs (workflow, seq) WHERE status NOT IN ('queued', 'running', 'waiting');
    CREATE UNIQUE INDEX runs_by_lock ON runs (lock) WHERE lock IS NOT NULL;
    CREATE TABLE starts (run TEXT PRIMARY KEY, start TEXT NOT NULL) ${clustered};

    CREATE TABLE steps (
      run TEXT NOT NULL, nested INTEGER NOT NULL, key TEXT NOT NULL, state TEXT NOT NULL,
      PRIMARY KEY (run, nested, key)) ${clustered};
    CREATE TABLE map_items (run TEXT NOT NULL, key TEXT NOT NULL, items TEXT NOT NULL, PRIMARY KEY (run, key));
    CREATE TABLE attempts (
      seq ${serial}, run TEXT NOT NULL, key TEXT NOT NULL, round INTEGER NOT NULL, attempt INTEGER NOT NULL,
      data TEXT NOT NULL, UNIQUE (run, key, round, attempt));
    CREATE TABLE gates (seq ${serial}, token TEXT NOT NULL UNIQUE, run TEXT NOT NULL, open INTEGER NOT NULL, data TEXT NOT NULL);
    CREATE INDEX gates_by_run ON gates (run);
    CREATE INDEX gates_open ON gates (seq) WHERE open = 1;
    CREATE TABLE blobs (run TEXT NOT NULL, hash TEXT NOT NULL, bytes ${bytes} NOT NULL, PRIMARY KEY (run, hash));

    CREATE TABLE inbox (key TEXT PRIMARY KEY, run TEXT, at BIGINT NOT NULL) ${clustered};
    CREATE TABLE outbox (
      id ${serial}, conversation TEXT NOT NULL, run TEXT, topic TEXT, revision BIGINT NOT NULL, status TEXT NOT NULL,
      attempts INTEGER NOT NULL, created_at BIGINT NOT NULL, error TEXT, receipt TEXT, notice TEXT NOT NULL);
    CREATE INDEX outbox_unsent ON outbox (status, conversation, id) WHERE status <> 'sent';
    CREATE INDEX outbox_by_run ON outbox (run) WHERE run IS NOT NULL;
    CREATE INDEX outbox_by_topic ON outbox (topic) WHERE topic IS NOT NULL;
    CREATE TABLE events (id ${serial}, at BIGINT NOT NULL, event TEXT NOT NULL);
    CREATE TABLE records (
      space TEXT NOT NULL, key ${key} NOT NULL, expires_at BIGINT, value TEXT NOT NULL,
      PRIMARY KEY (space, key)) ${clustered};
    CREATE INDEX records_by_expiry ON records (expires_at) WHERE expires_at IS NOT NULL;

    ${knowledgeSchema[tx.dialect]}`);
};
