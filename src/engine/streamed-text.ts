import { redact, spellingsIn } from "../system/redact.js";
import { LONGEST_LINE, startOfBrokenSecret } from "../system/wrapped-base64.js";

/** Ordinary words often end as a secret begins, as `ask` and `sk-` do. So few characters give nothing away. */
const MAX_SHOWN_EARLY = 2;

/** Blanks a text that comes in pieces. Its end is held back while it could be the beginning of a secret. */
export class StreamedText {
  private held = "";
  /** How much of `held` has been shown already. It is still held, so that the rest of a secret is recognised. */
  private shown = 0;
  /** The end of what was released, which tells whether `held` goes on with a line of base64. */
  private before = "";

  constructor(private readonly secrets: () => string[]) {}

  get isHolding(): boolean {
    return this.held !== "";
  }

  /** Each of these gives the text that can be shown now. */
  add(piece: string): string {
    this.held += piece;
    const secrets = this.secrets();
    const broken = startOfBrokenSecret(this.before + this.held, (joined) => startOfPossibleSecret(joined, secrets));
    return this.release(Math.min(startOfPossibleSecret(this.held, secrets), Math.max(0, broken - this.before.length)));
  }

  /** When nothing more comes for now, a word must not stand without its last letters. */
  pause(): string {
    if (this.held.length > MAX_SHOWN_EARLY) return "";
    const letters = this.held.slice(this.shown);
    this.shown = this.held.length;
    return letters;
  }

  end(): string {
    return this.release(this.held.length);
  }

  private release(upTo: number): string {
    const secrets = spellingsIn(this.before + this.held, this.secrets());
    const length = outsideSecrets(this.held, upTo, secrets);
    const released = this.held.slice(0, length);
    const text = redact(released, secrets);
    this.before = (this.before + released).slice(-2 * LONGEST_LINE);
    let repeated = 0;
    while (repeated < this.shown && text[repeated] === this.held[repeated]) repeated++;
    this.held = this.held.slice(length);
    this.shown = Math.max(0, this.shown - length);
    return text.slice(repeated);
  }
}

/** Where a secret may begin that the text does not hold all of yet; otherwise its length. */
function startOfPossibleSecret(text: string, secrets: string[]): number {
  let start = text.length;
  for (const secret of secrets) {
    for (let at = Math.max(0, text.length - secret.length + 1); at < start; at++) {
      if (text[at] === secret[0] && secret.startsWith(text.slice(at))) start = at;
    }
  }
  return start;
}

/** Moves a cut back, so that it does not go through a secret that is whole. */
function outsideSecrets(text: string, start: number, secrets: readonly string[]): number {
  const cutThrough = secrets.map((secret) => {
    const at = start > 0 ? text.lastIndexOf(secret, start - 1) : -1;
    return at >= 0 && at + secret.length > start ? at : start;
  });
  return Math.min(start, ...cutThrough);
}
