import type { ClientConfig, Pool, PoolClient, QueryConfig } from "pg";
import { SetupError } from "../../src/config/home.js";
import { StoreError } from "../../src/engine/store-port.js";
import type { Database, SqlValue, Statement } from "../../src/store/database.js";
import { messageOf } from "../../src/system/log.js";
import { optional } from "./packages.js";
import { numbered, prepareSchema } from "./schema.js";
import { CHANNEL, LEASE_SECONDS, lockKey, Session } from "./session.js";

const UNIQUE_VIOLATION = "23505";
const DEADLOCK = "40P01";
const INT8 = 20;

/**
 * Sent on each new connection, and not as its start-up `options`, which PgBouncer refuses and a URL's own replace.
 * A process that freezes inside a transaction must not keep the run's row from whoever takes over.
 */
const SET_UP = `SET search_path = cuegate; SET synchronous_commit = on;
  SET default_transaction_isolation = 'read committed'; SET idle_in_transaction_session_timeout = '${LEASE_SECONDS}s'`;

export async function openPostgres(url: string, report?: (progress: string) => void): Promise<PostgresDatabase> {
  const { default: pg } = await optional(import("pg"));
  if (!URL.canParse(url))
    throw new SetupError("The database URL cannot be read. Write any @, / or # in its password as %40, %2F or %23.");
  const { host, pathname } = new URL(url);
  const where = `PostgreSQL at ${host}${pathname}`;
  const types = new pg.TypeOverrides();
  types.setTypeParser(INT8, Number);
  const settings: ClientConfig = {
    connectionString: url,
    application_name: "cuegate",
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
    types,
  };
  const pool = new pg.Pool({ ...settings, max: 8, onConnect: (client) => client.query(SET_UP) });
  // A connection that breaks is dropped, and the query that needed it reports the cause.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  try {
    await prepareSchema(pool, where, report);
  } catch (error) {
    await pool.end();
    if (error instanceof StoreError || error instanceof SetupError) throw error;
    throw new StoreError(`${where} cannot be opened: ${causeOf(error)}. Check \`database\` in cuegate.yaml.`);
  }
  const session = new Session(() => new pg.Client({ ...settings, query_timeout: (LEASE_SECONDS * 1000) / 2 }));
  return new PostgresDatabase(pool, session, where);
}

export class PostgresDatabase implements Database {
  readonly dialect = "postgres";
  private readonly prepared = new Map<string, { name: string; text: string }>();
  private closing?: Promise<unknown>;

  constructor(
    readonly pool: Pool,
    readonly session: Session,
    private readonly where: string,
  ) {}

  async all<Row>(sql: string, ...values: SqlValue[]): Promise<Row[]> {
    const { rows } = await this.pool.query(this.query(sql, values)).catch((error) => this.fail("read", error));
    return rows;
  }

  async write(statements: Statement[]): Promise<string | undefined> {
    for (;;) {
      try {
        return await this.withClient((client) => this.transact(client, statements));
      } catch (error) {
        if (codeOf(error) !== DEADLOCK) this.fail("written", error);
      }
    }
  }

  /** Lends a connection. One that met an error is closed, which undoes its transaction. */
  async withClient<T>(use: (client: PoolClient) => Promise<T>): Promise<T> {
    const client = await this.pool.connect();
    try {
      const result = await use(client);
      client.release();
      return result;
    } catch (error) {
      client.release(true);
      throw error;
    }
  }

  private async transact(client: PoolClient, statements: Statement[]): Promise<string | undefined> {
    await client.query("BEGIN");
    for (const { sql, values, guard } of statements) {
      const { rowCount } = await client.query(this.query(sql, values)).catch((error) => {
        if (guard === undefined || codeOf(error) !== UNIQUE_VIOLATION) throw error;
        return { rowCount: 0 };
      });
      if (guard === undefined || rowCount) continue;
      await client.query("ROLLBACK");
      return guard;
    }
    await client.query(`NOTIFY ${CHANNEL}, '${this.session.id}'; COMMIT`);
    return undefined;
  }

  query(sql: string, values: SqlValue[]): QueryConfig {
    let prepared = this.prepared.get(sql);
    if (!prepared) {
      prepared = { name: `cuegate ${this.prepared.size}`, text: numbered(sql) };
      this.prepared.set(sql, prepared);
    }
    // PostgreSQL's text cannot hold NUL. JSON has it escaped already.
    return {
      ...prepared,
      values: values.map((value) => (typeof value === "string" ? value.replaceAll("\0", "\ufffd") : value)),
    };
  }

  private fail(what: string, error: unknown): never {
    throw new StoreError(`${this.where} cannot be ${what}: ${causeOf(error)}`, { cause: error });
  }

  async enlist(): Promise<string> {
    const worker = `worker-${this.session.id}`;
    await this.session.hold(worker);
    return worker;
  }

  /** A restart of the server drops every lock, so all count as alive until they have had time to come back. */
  async isAlive(worker: string): Promise<boolean> {
    // The server's own age includes its recovery, which after a crash can take longer than a lease.
    if ((await this.isHeld(worker)) || this.session.wasJustCutOff) return true;
    const young = `SELECT 1 WHERE pg_postmaster_start_time() > now() - interval '${LEASE_SECONDS} seconds'`;
    return (await this.all(young)).length > 0;
  }

  hold(name: string): Promise<boolean> {
    return this.session.hold(name).catch((error) => this.fail("reached", error));
  }

  async isHeld(name: string): Promise<boolean> {
    const text = `SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND granted AND classid = ? AND objid = ?
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;
    return (await this.all(text, ...lockKey(name))).length > 0;
  }

  watch(listener: () => void): () => void {
    this.session.listeners.add(listener);
    // It keeps trying by itself.
    this.session.open().catch(() => {});
    return () => this.session.listeners.delete(listener);
  }

  async backup(file: string): Promise<void> {
    await (await import("./copy.js")).copyToSqlite(this, file);
  }

  async close(): Promise<void> {
    this.closing ??= Promise.all([this.session.close(), this.pool.end()]);
    await this.closing;
  }
}

const codeOf = (error: unknown): unknown => (error instanceof Error && "code" in error ? error.code : undefined);

/** A host with several addresses fails with an error that has a code and no message. */
const causeOf = (error: unknown): string => messageOf(error) || String(codeOf(error));
