import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "../../src/config/config.js";
import { TOKEN_FILE } from "../../src/config/home.js";
import { RecordSpace } from "../../src/engine/record-space.js";
import type { InterfaceServices } from "../../src/operations/operations-port.js";
import { contentHash } from "../../src/system/content-hash.js";

type HttpConfig = Exclude<Config["http"], false>;

export const SESSION_MS = 30 * 24 * 60 * 60_000;
const CODE_MS = 24 * 60 * 60_000;
/** When each lapses. */
const SESSIONS = new RecordSpace<number>("console-sessions");

const newSecret = (): string => randomBytes(24).toString("base64url");

/** Who may use the API: the holder of the token, and browsers that signed in. */
export class SignIn {
  /** Unused sign-in codes by their hashes, with when each lapses. */
  private readonly codes = new Map<string, number>();
  private generated: string | undefined;

  constructor(
    private readonly app: InterfaceServices,
    private readonly atStart: HttpConfig,
  ) {
    // The file has to be there before the first request, since that is where a client reads the token.
    this.token();
  }

  /** The address stays as it was at the start. The token and `allowedHosts` follow edits. */
  settings(): HttpConfig {
    return { ...(this.app.config.http || this.atStart), host: this.atStart.host };
  }

  token(): string {
    const configured = this.settings().token;
    if (configured) return configured;
    this.generated ??= keptToken(join(this.app.config.home, TOKEN_FILE));
    return this.generated;
  }

  isToken(given: string): boolean {
    return timingSafeEqual(Buffer.from(contentHash(given)), Buffer.from(contentHash(this.token())));
  }

  newCode(): string {
    const code = newSecret();
    this.codes.set(contentHash(code), Date.now() + CODE_MS);
    return code;
  }

  /** Trades a sign-in code, or the token, for a session. Sessions are stored, so they outlast a restart. */
  async openSession(code: string): Promise<string | undefined> {
    const hash = contentHash(code);
    const isValid = (this.codes.get(hash) ?? 0) > Date.now() || this.isToken(code);
    this.codes.delete(hash);
    if (!isValid) return undefined;
    const session = newSecret();
    const expiresAt = Date.now() + SESSION_MS;
    await this.app.operations.commit({ records: [SESSIONS.put(this.seal(session), expiresAt, expiresAt)] });
    return session;
  }

  async isSession(session: string): Promise<boolean> {
    return Number(await this.app.operations.records.get(SESSIONS, this.seal(session))) > Date.now();
  }

  async signOut(session: string): Promise<void> {
    await this.app.operations.commit({ records: [SESSIONS.remove(this.seal(session))] });
  }

  /** A name for a secret that gives nothing away. It depends on the token, so a new token ends every session. */
  seal(secret: string): string {
    return createHmac("sha256", this.token()).update(secret).digest("hex");
  }
}

function keptToken(file: string): string {
  const kept = existsSync(file) ? readFileSync(file, "utf8").trim() : "";
  if (kept !== "") return kept;
  const token = newSecret();
  writeFileSync(file, `${token}\n`, { mode: 0o600 });
  return token;
}
