import { COLUMN_TYPES, type Migration, type Transaction } from "./migration-port.js";
import { upgradeKnowledge } from "./schema-2-knowledge.js";
import { upgradeReceipt } from "./schema-2-receipts.js";
import { upgradeRuns } from "./schema-2-runs.js";

export const migrate: Migration = async (tx, context) => {
  const { clustered } = COLUMN_TYPES[tx.dialect];
  await tx.exec(`
    ALTER TABLE gates RENAME TO waits;
    ALTER TABLE waits ADD COLUMN kind TEXT NOT NULL DEFAULT 'gate';
    CREATE TABLE activity (
      run TEXT NOT NULL, seq BIGINT NOT NULL, entries TEXT NOT NULL, PRIMARY KEY (run, seq)) ${clustered};
    DELETE FROM records WHERE space = 'permissions';`);
  await upgradeRuns(tx, context);
  await upgradeReceipts(tx);
  await upgradeKnowledge(tx);
};

async function upgradeReceipts(tx: Transaction): Promise<void> {
  const rows = await tx.all<{ id: number; receipt: string }>(
    "SELECT id, receipt FROM outbox WHERE receipt IS NOT NULL",
  );
  for (const { id, receipt } of rows) {
    await tx.run("UPDATE outbox SET receipt = ? WHERE id = ?", JSON.stringify(upgradeReceipt(JSON.parse(receipt))), id);
  }
}
