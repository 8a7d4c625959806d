import type { DeliveryState, OutboxEntry, Store } from "../engine/store-port.js";
import { sql } from "./commit-statements.js";
import type { Database } from "./database.js";
import type { RowCodec } from "./row-codec.js";
import { ALL_ROWS, LIST, where } from "./where.js";

interface OutboxRow {
  id: number;
  conversation: string;
  run: string | null;
  topic: string | null;
  revision: number;
  status: DeliveryState["status"];
  attempts: number;
  created_at: number;
  error: string | null;
  receipt: string | null;
  notice: string;
}

export function outboxQueries(
  database: Database,
  codec: RowCodec,
): Pick<Store, "pendingConversations" | "outbox" | "settle"> {
  return {
    async pendingConversations() {
      const text = "SELECT DISTINCT conversation FROM outbox WHERE status <> 'sent' AND status = 'pending'";
      return (await database.all<{ conversation: string }>(text)).map(({ conversation }) => conversation);
    },
    async outbox({ conversation, run, topic, topics, status, isReply, limit }) {
      const [conditions, values] = where({
        "conversation = ?": conversation,
        "run = ?": run,
        "topic = ?": topic,
        [`topic IN ${LIST[database.dialect]}`]: topics && JSON.stringify(topics),
        "notice LIKE ?": isReply && '{"kind":"reply"%',
        "status = ?": status,
        // A partial index is used only when the query spells out its condition.
        "status <> 'sent'": status === undefined || status === "sent" ? undefined : [],
      });
      const text = `SELECT * FROM outbox ${conditions} ORDER BY id LIMIT ?`;
      const rows = await database.all<OutboxRow>(text, ...values, limit ?? ALL_ROWS);
      return Promise.all(rows.map((row) => toEntry(row, codec)));
    },
    async settle({ id, revision }, { status, attempts, error, receipt }) {
      const text = `UPDATE outbox SET status = CASE WHEN revision = ? THEN ? ELSE 'pending' END,
        attempts = ?, error = ?, receipt = COALESCE(?, receipt) WHERE id = ?`;
      const kept = receipt === undefined ? null : JSON.stringify(receipt);
      await database.write([sql(text, revision, status, attempts, error?.replaceAll("\0", "") ?? null, kept, id)]);
    },
  };
}

async function toEntry(row: OutboxRow, codec: RowCodec): Promise<OutboxEntry> {
  const { run, topic, error, receipt, notice, created_at: createdAt, ...plain } = row;
  return {
    ...plain,
    run: run ?? undefined,
    topic: topic ?? undefined,
    error: error ?? undefined,
    receipt: receipt === null ? undefined : JSON.parse(receipt),
    notice: await codec.parse(notice, run === null ? undefined : codec.blobsOf(run)),
    createdAt,
  };
}
