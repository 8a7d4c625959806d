import { fold } from "../../definition/suggest.js";

export interface Arguments {
  /** By their declared names, or as typed when there is no such name. */
  values: Map<string, string>;
  /** What was not `name=value`, as it was typed. */
  text: string;
  problems: { kind: "unclosed" | "repeated"; name: string }[];
}

/** The marks that close each quote, likeliest first. Phones curl quotes, and not always the right way round. */
const CLOSERS = new Map([
  ['"', '"”“'],
  ["“", '”“"'],
  ["”", '”“"'],
  ["„", '“”"'],
  ["'", "'’‘"],
  ["‘", "’‘'"],
  ["’", "’‘'"],
  ["«", "»"],
  ["「", "」"],
]);
const NAME = /([\p{L}\p{M}\p{N}_][\p{L}\p{M}\p{N}_.-]{0,99})[=＝]/uy;
const WORD = /\S*/y;
const SPACE = /\s*/y;

/**
 * Reads `name=value` pairs and bare text. Once bare text has begun only a declared name opens a pair, so that prose
 * may hold an equals sign while a mistyped name is still reported.
 */
export function parseArguments(source: string, declared: readonly string[]): Arguments {
  const cursor = new Cursor(source);
  const values = new Map<string, string>();
  const problems: Arguments["problems"] = [];
  const stretches: { from: number; to: number }[] = [];
  let stretch: { from: number; to: number } | undefined;
  while (cursor.skipSpace()) {
    const from = cursor.at;
    const name = cursor.name((typed) => known(typed, declared) ?? (stretches.length === 0 ? typed : undefined));
    if (name === undefined) {
      cursor.word();
      if (stretch) stretch.to = cursor.at;
      else stretches.push({ from, to: cursor.at });
      stretch = stretches.at(-1);
      continue;
    }
    stretch = undefined;
    const value = cursor.value();
    if (value === undefined) return { values, text: "", problems: [...problems, { kind: "unclosed", name }] };
    if (values.has(name)) problems.push({ kind: "repeated", name });
    values.set(name, value);
  }
  return { values, text: stretches.map(({ from, to }) => unquote(source.slice(from, to))).join(" "), problems };
}

/** The first word, which may be in quotes, and all that follows it. */
export function takeWord(source: string): [word: string, rest: string] {
  const cursor = new Cursor(source);
  cursor.skipSpace();
  return [cursor.word(), source.slice(cursor.at).trim()];
}

/** The pairs at the very start that have one of these names, and then free text in which nothing is special. */
export function takeOptions(source: string, names: readonly string[]): [options: Map<string, string>, rest: string] {
  const cursor = new Cursor(source);
  const options = new Map<string, string>();
  while (cursor.skipSpace()) {
    const name = cursor.name((typed) => known(typed, names));
    if (name === undefined) break;
    options.set(name, cursor.word());
  }
  return [options, unquote(source.slice(cursor.at).trim())];
}

/** Text without the quotes that go around all of it. */
export function unquote(text: string): string {
  const [word, rest] = takeWord(text);
  return rest === "" ? word : text;
}

/** A phone capitalises what it takes for the start of a sentence. */
function known(typed: string, declared: readonly string[]): string | undefined {
  return declared.includes(typed) ? typed : declared.find((name) => fold(name) === fold(typed));
}

class Cursor {
  at = 0;
  /** Marks that do not close anything from here on. Looking for one again would take quadratic time. */
  private readonly spent = new Set<string>();

  constructor(private readonly source: string) {}

  /** False at the end. */
  skipSpace(): boolean {
    this.take(SPACE);
    return this.at < this.source.length;
  }

  /** Passes `name=` if it is here and `accept` gives a name for it. */
  name(accept: (typed: string) => string | undefined): string | undefined {
    NAME.lastIndex = this.at;
    const [whole = "", typed] = NAME.exec(this.source) ?? [];
    const name = typed === undefined ? undefined : accept(typed);
    if (name !== undefined) this.at += whole.length;
    return name;
  }

  /** A quote that is never closed is an ordinary character here, as in `'tis`. */
  word(): string {
    return this.quoted() ?? this.take(WORD);
  }

  /** Undefined when it opens a quote or a bracket that is never closed. */
  value(): string | undefined {
    const first = this.source.charAt(this.at);
    if (CLOSERS.has(first)) return this.quoted();
    return first === "[" || first === "{" ? this.bracketed() : this.take(WORD);
  }

  /** Only a mark at the end of a word closes a quote, so an apostrophe inside needs no escape. */
  private quoted(): string | undefined {
    const { source, at } = this;
    for (const mark of CLOSERS.get(source.charAt(at)) ?? "") {
      if (this.spent.has(mark)) continue;
      for (let end = source.indexOf(mark, at + 1); end >= 0; end = source.indexOf(mark, end + 1)) {
        if (source[end - 1] === "\\" || /\S/.test(source.charAt(end + 1))) continue;
        this.at = end + 1;
        return source.slice(at + 1, end).replaceAll(`\\${mark}`, mark);
      }
      this.spent.add(mark);
    }
    return undefined;
  }

  private bracketed(): string | undefined {
    const { source, at } = this;
    let depth = 0;
    let isInString = false;
    for (let end = at; end < source.length; end++) {
      const character = source.charAt(end);
      if (character === '"') isInString = !isInString;
      else if (isInString) end += Number(character === "\\");
      else if ("[{".includes(character)) depth++;
      else if ("]}".includes(character) && --depth === 0) {
        this.at = end + 1;
        return source.slice(at, end + 1) + this.take(WORD);
      }
    }
    return undefined;
  }

  private take(pattern: RegExp): string {
    pattern.lastIndex = this.at;
    const text = pattern.exec(this.source)?.[0] ?? "";
    this.at += text.length;
    return text;
  }
}
