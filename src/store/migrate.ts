import { StoreError } from "../engine/store-port.js";
import type { Migration, MigrationContext, Transaction } from "./migrations/migration-port.js";

/** One for each schema version, in order, and loaded only when it is needed. A released one is never edited. */
const MIGRATIONS: (() => Promise<{ migrate: Migration }>)[] = [
  () => import("./migrations/schema-1.js"),
  () => import("./migrations/schema-2.js"),
];

export const SCHEMA_VERSION = MIGRATIONS.length;

export async function migrateFrom(
  version: number,
  tx: Transaction,
  context: MigrationContext,
  to = SCHEMA_VERSION,
): Promise<void> {
  for (const load of MIGRATIONS.slice(version, to)) await (await load()).migrate(tx, context);
}

export function refuseNewer(where: string, version: number): void {
  if (version <= SCHEMA_VERSION) return;
  throw new StoreError(
    `${where} was written by a newer Cuegate (schema ${version}; this one knows ${SCHEMA_VERSION}). Nothing was changed: upgrade Cuegate.`,
  );
}

/** An older process would go on writing rows in the old shape. */
export function stillInUse(where: string): StoreError {
  return new StoreError(
    `${where} has to be upgraded, and an older Cuegate is still running on it. Nothing was changed: stop that one first.`,
  );
}

export const upgrading = (where: string, copy: string): string =>
  `Upgrading ${where}, which may take some minutes if it is large. The old one is kept as ${copy}.`;
