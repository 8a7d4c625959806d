import { CALL_OPENER } from "./text-calls.js";

/** How each family of models opens reasoning that it writes into its answer, and what closes it. */
const REASONING: { opener: string; closer: RegExp; isFirstOnly?: boolean }[] = [
  { opener: "<(?:\\w{1,12}:)?(?:think|thinking|thought)>", closer: /<\/(?:\w{1,12}:)?(?:think|thinking|thought)>/ },
  // An XML document may well have an element of this name.
  { opener: "<reasoning>", closer: /<\/reasoning>/, isFirstOnly: true },
  { opener: "\\[THINK\\]", closer: /\[\/THINK\]/ },
  { opener: "◁think▷", closer: /◁\/think▷/ },
  { opener: "<\\|channel>thought", closer: /<channel\|>/ },
  { opener: "<\\|channel\\|>analysis", closer: /<\|channel\|>final<\|message\|>/ },
];
const MARKER = new RegExp(
  [
    "(?<fence>```+|~~~+)",
    `(?<opener>${REASONING.map(({ opener }) => opener).join("|")})`,
    "(?<closer></think>)",
    `(?<call>${CALL_OPENER})`,
    "(?<token><\\|(?:im_end|eot_id|endoftext|return)\\|>|<end_of_turn>|<\\|channel\\|>final<\\|message\\|>)",
  ].join("|"),
  "g",
);
const MARKER_START = /[<[◁`~]/;
const LONGEST_MARKER = 48;

/**
 * Reads a model's message piece by piece, and leaves out the reasoning in it. A marker counts only outside code and
 * where a model would put it, so that an answer about `<think>` tags stays whole.
 */
export class AnswerReader {
  /** The message closed reasoning that it had not opened, as it does when the chat template wrote the opening tag. */
  beganInReasoning = false;
  private answer = "";
  private unread = "";
  private unshown = "";
  /** The end of the answer, kept apart because indexing a string that keeps growing copies it each time. */
  private ending = "";
  private closer?: RegExp;
  private fence?: string;
  private hasSeenOpener = false;
  private hasCall = false;
  private hasShown = false;

  /**
   * With `mayBeginInReasoning`, nothing is shown until the reasoning closes or the message ends. Without it, `withdraw`
   * is called if what has been shown turns out to be reasoning.
   */
  constructor(
    private readonly show: (text: string) => void = () => {},
    private mayBeginInReasoning = false,
    private readonly withdraw: () => void = () => {},
  ) {}

  /** Takes back what has been shown, as the message will not be the answer. */
  abandon(): void {
    if (this.hasShown) this.withdraw();
    this.hasShown = false;
  }

  add(piece: string): void {
    this.unread += piece;
    // The next piece may complete a marker that starts near the end of this one.
    const tail = this.unread.slice(-LONGEST_MARKER);
    const start = tail.search(MARKER_START);
    this.read(start < 0 ? 0 : tail.length - start);
  }

  /** Gives the whole message without its reasoning. Reasoning that was never closed takes the rest with it. */
  end(): string {
    this.mayBeginInReasoning = false;
    this.read(0);
    return this.answer.trim();
  }

  private read(heldBack: number): void {
    while (this.unread.length > heldBack) {
      const limit = this.unread.length - heldBack;
      MARKER.lastIndex = 0;
      const match = (this.closer ?? MARKER).exec(this.unread);
      const marker = match && match.index < limit ? match : undefined;
      if (!this.closer) this.keep(this.unread.slice(0, marker?.index ?? limit));
      this.unread = this.unread.slice(marker ? marker.index + marker[0].length : limit);
      if (marker && this.closer) this.closer = undefined;
      else if (marker) this.follow(marker);
    }
    if (this.unshown === "" || this.mayBeginInReasoning) return;
    this.show(this.unshown);
    this.hasShown = true;
    this.unshown = "";
  }

  private follow({ 0: marker, groups = {} }: RegExpExecArray): void {
    const isFirst = this.ending === "";
    const startsLine = isFirst || this.ending.endsWith("\n");
    const isMentioned = /[ `"'“「(]$/.test(this.ending);
    if (groups.fence) {
      if (isFirst || /\n *$/.test(this.ending)) this.toggleFence(marker);
    } else if (this.fence) {
      // Code is kept as it is.
    } else if (groups.opener) {
      this.hasSeenOpener = true;
      const kind = REASONING.find(({ opener }) => new RegExp(opener).test(marker));
      if (kind?.isFirstOnly ? isFirst : startsLine) {
        this.closer = kind?.closer;
        this.mayBeginInReasoning = false;
        return;
      }
    } else if (groups.closer && !this.hasSeenOpener && !isMentioned) {
      this.discard();
      return;
    } else if (groups.token && !isMentioned) {
      return;
    } else if (groups.call && !this.ending.endsWith("`")) {
      this.hasCall = true;
    }
    this.keep(marker);
  }

  private toggleFence(marker: string): void {
    if (this.fence === undefined) this.fence = marker;
    else if (marker.startsWith(this.fence)) this.fence = undefined;
  }

  private keep(text: string): void {
    const kept = this.ending === "" ? text.trimStart() : text;
    this.answer += kept;
    this.ending = (this.ending + kept.slice(-LONGEST_MARKER)).slice(-LONGEST_MARKER);
    if (!this.hasCall) this.unshown += kept;
  }

  private discard(): void {
    this.abandon();
    this.beganInReasoning = this.ending !== "";
    this.answer = "";
    this.ending = "";
    this.unshown = "";
    this.hasCall = false;
    this.hasSeenOpener = true;
    this.mayBeginInReasoning = false;
  }
}

export function withoutReasoning(message: string): string {
  const reader = new AnswerReader();
  reader.add(message);
  return reader.end();
}
