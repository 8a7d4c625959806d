import { randomInt } from "node:crypto";
import type { Services } from "../../app/services-port.js";
import { contentHash } from "../../system/content-hash.js";
import type { Context } from "./context.js";

/** No two of these look alike, since the code is copied from a terminal to a phone. */
const ALPHABET = "ABCDEFGHJKMNPQRSTVWXYZ23456789";
const LENGTH = 12;
/** When each offered code runs out, by its digest. Set-up prints a code before any bot runs. */
const OFFERS = "pairing";
const OFFER_KEPT_MS = 24 * 60 * 60_000;

const digestOf = (code: string): string => contentHash(code.toUpperCase().replace(/[\s-]/g, ""));

/** The one-time codes that make the first admin. Each works for a day, or as long as the process that offered it. */
export class Pairing {
  private own?: string;
  private isRedeeming = false;

  constructor(private readonly services: Services) {}

  async offer(): Promise<string | undefined> {
    if (await this.hasAdmin()) return undefined;
    this.own ??= Array.from({ length: LENGTH }, () => ALPHABET[randomInt(ALPHABET.length)])
      .join("")
      .replace(/.{4}(?=.)/g, "$&-");
    const expiresAt = Date.now() + OFFER_KEPT_MS;
    await this.services.engine.post({
      records: [{ space: OFFERS, key: digestOf(this.own), value: expiresAt, expiresAt }],
    });
    return this.own;
  }

  async matches(typed: string): Promise<boolean> {
    const digest = digestOf(typed);
    const isOwn = this.own !== undefined && digest === digestOf(this.own);
    return isOwn || Number(await this.services.store.record(OFFERS, digest)) > Date.now();
  }

  /** False when the code is wrong or spent. Redeeming one spends them all. */
  async redeem(context: Context, typed: string): Promise<boolean> {
    const { store, log } = this.services;
    const person = context.sender.id;
    if (context.sender.operator || !(await this.matches(typed)) || this.isRedeeming) return false;
    // Two people who send it at once must not both win.
    this.isRedeeming = true;
    try {
      if (await this.hasAdmin()) return false;
      for (const { key } of await store.records(OFFERS)) context.records.push({ space: OFFERS, key, value: undefined });
      context.records.push({ space: "admins", key: person, value: { pairedAt: Date.now() } });
      await context.answer(context.words.paired);
      this.own = undefined;
      log.info({ person }, `${person} is now the admin`);
      return true;
    } finally {
      this.isRedeeming = false;
    }
  }

  private async hasAdmin(): Promise<boolean> {
    return (await this.services.engine.admins()).length > 0;
  }
}
