/** In characters. It holds the largest result that a script can give, twice. */
const MAX_LENGTH = 2 ** 25;
const FORGET_AFTER_MS = 5000;

/**
 * The long texts that were last written or read, by the hash of their blob. A run's row is read for every card that is
 * drawn and every check of access, and each of those would otherwise make its own copy of a large input or result.
 */
export class RecentTexts {
  private readonly texts = new Map<string, string>();
  private length = 0;
  private timer?: NodeJS.Timeout;

  get(hash: string): string | undefined {
    const text = this.texts.get(hash);
    if (text !== undefined) this.timer?.refresh();
    return text;
  }

  add(hash: string, text: string): void {
    if (this.texts.has(hash) || text.length > MAX_LENGTH) return;
    if (this.length + text.length > MAX_LENGTH) this.forget();
    this.texts.set(hash, text);
    this.length += text.length;
    // So that an idle process holds none.
    this.timer ??= setTimeout(() => this.forget(), FORGET_AFTER_MS).unref();
    this.timer.refresh();
  }

  private forget(): void {
    this.texts.clear();
    this.length = 0;
  }
}
