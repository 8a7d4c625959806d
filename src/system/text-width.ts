const WIDE =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u303f\uff01-\uff60]/gu;

/** The columns that text takes in a fixed-width font, where East Asian letters and emoji take two. */
export function widthOf(text: string): number {
  return [...text.replace(/\p{M}/gu, "")].length + (text.match(WIDE)?.length ?? 0);
}
