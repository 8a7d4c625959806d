import { randomInt } from "node:crypto";
import { PAIRED_ADMINS, RecordSpace } from "../../engine/record-space.js";
import type { InterfaceServices } from "../../operations/operations-port.js";
import { contentHash } from "../../system/content-hash.js";
import type { Context } from "./context.js";

/** No two of these look alike, since the code is copied from a terminal to a phone. */
const ALPHABET = "ABCDEFGHJKMNPQRSTVWXYZ23456789";
const LENGTH = 12;
/** When each offered code runs out, by its digest. Set-up prints a code before any bot runs. */
const OFFERS = new RecordSpace<number>("pairing");
const OFFER_KEPT_MS = 24 * 60 * 60_000;

const digestOf = (code: string): string => contentHash(code.toUpperCase().replace(/[\s-]/g, ""));

/** The one-time codes that make the first admin. Each works for a day, or as long as the process that offered it. */
export class Pairing {
  private own?: string;
  private isRedeeming = false;

  constructor(private readonly services: InterfaceServices) {}

  async offer(): Promise<string | undefined> {
    if (await this.hasAdmin()) return undefined;
    this.own ??= Array.from({ length: LENGTH }, () => ALPHABET[randomInt(ALPHABET.length)])
      .join("")
      .replace(/.{4}(?=.)/g, "$&-");
    const expiresAt = Date.now() + OFFER_KEPT_MS;
    await this.services.operations.commit({ records: [OFFERS.put(digestOf(this.own), expiresAt, expiresAt)] });
    return this.own;
  }

  async matches(typed: string): Promise<boolean> {
    const digest = digestOf(typed);
    const isOwn = this.own !== undefined && digest === digestOf(this.own);
    return isOwn || Number(await this.services.operations.records.get(OFFERS, digest)) > Date.now();
  }

  /** False when the code is wrong or spent. Redeeming one spends them all. */
  async redeem(context: Context, typed: string): Promise<boolean> {
    const { operations, log } = this.services;
    const person = context.sender.id;
    if (context.sender.operator || !(await this.matches(typed)) || this.isRedeeming) return false;
    // Two people who send it at once must not both win.
    this.isRedeeming = true;
    try {
      if (await this.hasAdmin()) return false;
      for (const { key } of await operations.records.list(OFFERS)) context.records.push(OFFERS.remove(key));
      context.records.push(PAIRED_ADMINS.put(person, { pairedAt: Date.now() }));
      await context.answer(context.words.paired);
      this.own = undefined;
      log.info({ person }, `${person} is now the admin`);
      return true;
    } finally {
      this.isRedeeming = false;
    }
  }

  private async hasAdmin(): Promise<boolean> {
    return (await this.services.operations.admins()).length > 0;
  }
}
