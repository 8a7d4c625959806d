import { randomInt, timingSafeEqual } from "node:crypto";
import type { Services } from "../../services.js";
import { contentHash } from "../../system/content-hash.js";
import type { Visit } from "./visit.js";

/** No two of these look alike, since the code is copied from a terminal to a phone. */
const ALPHABET = "ABCDEFGHJKMNPQRSTVWXYZ23456789";
const LENGTH = 12;

const digestOf = (code: string): Buffer => Buffer.from(contentHash(code.toUpperCase().replace(/[\s-]/g, "")));

/** The one-time code that makes the first admin. It lives in memory, so each start has its own. */
export class Pairing {
  private code?: string;

  constructor(private readonly services: Services) {}

  async offer(): Promise<string | undefined> {
    if ((await this.services.engine.admins()).length > 0) return undefined;
    this.code ??= Array.from({ length: LENGTH }, () => ALPHABET[randomInt(ALPHABET.length)])
      .join("")
      .replace(/.{4}(?=.)/g, "$&-");
    return this.code;
  }

  matches(typed: string): boolean {
    return this.code !== undefined && timingSafeEqual(digestOf(typed), digestOf(this.code));
  }

  /** False when the code is wrong or spent. */
  async redeem(visit: Visit, typed: string): Promise<boolean> {
    const hasAdmin = (await this.services.engine.admins()).length > 0;
    if (hasAdmin || visit.sender.operator || !this.matches(typed)) return false;
    const { code } = this;
    // Spent before the commit, so that two people who send it at once cannot both win.
    this.code = undefined;
    visit.records.push({ space: "admins", key: visit.sender.id, value: { pairedAt: Date.now() } });
    await visit.answer(visit.words.paired).catch((error) => {
      this.code = code;
      throw error;
    });
    this.services.log.info({ person: visit.sender.id }, `${visit.sender.id} is now the admin`);
    return true;
  }
}
