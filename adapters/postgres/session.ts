import { randomUUID } from "node:crypto";
import type { Client } from "pg";
import { contentHash } from "../../src/system/content-hash.js";

/** The server ends a session that has been silent for this long, which frees a frozen process's locks. */
export const LEASE_SECONDS = 10;
const RENEW_MS = 2000;
const RECONNECT_MS = 250;
/** After a restart of the server, those who held locks get this long to take them again. */
const YIELD_MS = 5000;
/** Commits come in bursts, and one look serves them all. */
const COALESCE_MS = 10;

export const CHANNEL = "cuegate";

/** The two halves of an advisory lock's key. */
export function lockKey(name: string): [number, number] {
  const hash = contentHash(`cuegate ${name}`);
  return [Number.parseInt(hash.slice(0, 7), 16), Number.parseInt(hash.slice(7, 14), 16)];
}

/** The one lasting connection of a process. Its advisory locks are its leases, and it hears of others' commits. */
export class Session {
  readonly id = randomUUID();
  readonly listeners = new Set<() => void>();
  /** Called when a lock was taken by someone else while this process was cut off. */
  onLost: (name: string) => void = () => {};
  private readonly locks = new Map<string, "exclusive" | "shared">();
  private client?: Promise<Client>;
  private timer?: NodeJS.Timeout;
  private telling?: NodeJS.Timeout;
  private cutOffAt = Number.NEGATIVE_INFINITY;
  private isCutOff = false;
  private isClosed = false;

  constructor(private readonly newClient: () => Client) {}

  async hold(name: string, mode: "exclusive" | "shared" = "exclusive"): Promise<boolean> {
    if (this.locks.has(name)) return mode === "shared";
    const client = await this.open();
    const isYielding = mode === "exclusive" && !name.includes(this.id) && performance.now() - this.cutOffAt < YIELD_MS;
    if (isYielding || !(await take(client, name, mode))) return false;
    this.locks.set(name, mode);
    return true;
  }

  async release(name: string): Promise<void> {
    const mode = this.locks.get(name);
    if (!this.locks.delete(name) || !this.client) return;
    await (await this.client).query(
      `SELECT pg_advisory_unlock${mode === "shared" ? "_shared" : ""}($1, $2)`,
      lockKey(name),
    );
  }

  /** Whether it is cut off from the server, or came back too lately for all others to have done so. */
  get wasJustCutOff(): boolean {
    return this.isCutOff || performance.now() - this.cutOffAt < LEASE_SECONDS * 1000;
  }

  open(): Promise<Client> {
    this.client ??= this.connect();
    return this.client;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.timer);
    clearTimeout(this.telling);
    await this.client?.then((client) => client.end()).catch(() => {});
  }

  private async connect(): Promise<Client> {
    const client = this.newClient();
    let isDropped = false;
    const drop = (): void => {
      if (isDropped || this.isClosed) return;
      isDropped = true;
      this.isCutOff = true;
      this.client = undefined;
      client.end().catch(() => {});
      this.after(RECONNECT_MS, () => this.open());
    };
    client.on("error", drop).on("end", drop);
    client.on("notification", ({ payload }) => payload !== this.id && this.tell());
    const renew = (): void =>
      this.after(RENEW_MS, () => client.query("SELECT 1").then(() => isDropped || renew(), drop));
    try {
      await client.connect();
      await client.query(`SET idle_session_timeout = '${LEASE_SECONDS}s'; LISTEN ${CHANNEL}`);
      for (const [name, mode] of this.locks) {
        if (await take(client, name, mode)) continue;
        // Our own lease may still be with the old session, until the server notices that it is gone.
        if (name.includes(this.id)) throw new Error("the last session still holds the lease");
        this.locks.delete(name);
        this.onLost(name);
      }
    } catch (error) {
      drop();
      throw error;
    }
    if (this.isCutOff) this.cutOffAt = performance.now();
    this.isCutOff = false;
    renew();
    // Whatever was committed before this listened went unheard.
    this.tell();
    return client;
  }

  private after(ms: number, act: () => Promise<unknown>): void {
    clearTimeout(this.timer);
    if (!this.isClosed) this.timer = setTimeout(() => act().catch(() => {}), ms);
  }

  private tell(): void {
    this.telling ??= setTimeout(() => {
      this.telling = undefined;
      for (const listener of this.listeners) listener();
    }, COALESCE_MS);
  }
}

async function take(client: Client, name: string, mode: "exclusive" | "shared"): Promise<boolean> {
  const text = `SELECT pg_try_advisory_lock${mode === "shared" ? "_shared" : ""}($1, $2) AS taken`;
  return (await client.query<{ taken: boolean }>(text, lockKey(name))).rows[0]?.taken === true;
}
