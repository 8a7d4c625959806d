import { readFile, stat } from "node:fs/promises";
import { LRUCache } from "lru-cache";
import type { Briefing } from "../../../src/agent/agent-port.js";
import { isDocument, isHtml, readDocument } from "../../../src/documents/read.js";
import { LIMITS, Unreadable } from "../../../src/documents/unreadable.js";
import { imageType } from "../../../src/steps/agent/images.js";
import { literalPattern } from "../../../src/system/literal-pattern.js";
import { redact } from "../../../src/system/redact.js";
import { clip } from "../own-tools.js";

const MAX_MATCHES = 100;
const MATCH_LENGTH = 240;
const LISTED_UNREADABLE = 5;

/** The lowest limit on a request among the providers, once the bytes are in base64. */
const MAX_SCAN_BYTES = 14 * 1024 * 1024;

/** A PDF with no text, in base64. */
export interface Scan {
  name: string;
  data: string;
}

export interface ReadingBriefing extends Briefing {
  /** Set for a model that reads PDFs. What is put here is shown to it after the results of its calls. */
  scans?: Scan[];
}

/** Reads files for one conversation, and tells the person of each that the model had to go without. */
export class FileReader {
  /** A long document is read a page of text at a time, and is parsed only for the first. */
  private readonly documents = new LRUCache<string, string>({
    maxSize: LIMITS.bytes,
    sizeCalculation: (text) => text.length + 1,
  });

  constructor(
    private readonly briefing: ReadingBriefing,
    private readonly secrets: readonly string[],
  ) {}

  async read(file: string, name: string, markup: boolean): Promise<string> {
    try {
      return await this.textOf(file, name, markup);
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      const { scans } = this.briefing;
      if (error.kind === "scan" && scans && (await stat(file)).size <= MAX_SCAN_BYTES) {
        scans.push({ name, data: await readFile(file, "base64") });
        return `${name} is a scan. Its pages follow.`;
      }
      // Models often try this tool on a picture that they have been shown.
      if (imageType(name)) this.briefing.note(`The agent tried to read the picture ${name} as text.`);
      else this.briefing.warn(`Not read: ${error.message}`);
      throw error;
    }
  }

  async search(files: { file: string; name: string }[], wanted: string): Promise<string> {
    const pattern = new RegExp(literalPattern(wanted), "giu");
    const matches: string[] = [];
    const unreadable: string[] = [];
    for (const { file, name } of files) {
      if (matches.length > MAX_MATCHES) break;
      try {
        // The markup comes first, since its lines are those that an edit needs.
        let lines = matchingLines(await this.textOf(file, name, true), pattern);
        if (lines.length === 0 && isHtml(name)) lines = matchingLines(await this.textOf(file, name, false), pattern);
        matches.push(...lines.map((line) => `${name}:${line}`));
      } catch (error) {
        this.briefing.signal.throwIfAborted();
        if (error instanceof Unreadable && error.kind !== "binary" && error.kind !== "empty") {
          unreadable.push(error.message);
        }
      }
    }
    const skipped = unreadable.slice(0, LISTED_UNREADABLE).map((message) => `Not searched: ${message}`);
    if (unreadable.length > skipped.length) skipped.push(`Not searched: ${unreadable.length - skipped.length} more.`);
    for (const line of skipped) this.briefing.warn(line);
    const found = clip(matches.slice(0, MAX_MATCHES).join("\n")) || "[no matches]";
    const more =
      matches.length > MAX_MATCHES
        ? [`There are more than ${MAX_MATCHES} matches: search for a longer text, or in one folder`]
        : [];
    return [found, ...[...more, ...skipped].map((line) => `[${line}]`)].join("\n");
  }

  /** It is blanked whole, since pages and matches are cut out of it. */
  private async textOf(file: string, name: string, markup: boolean): Promise<string> {
    const { signal, warn } = this.briefing;
    const stats = isDocument(name) ? await stat(file, { bigint: true }).catch(() => undefined) : undefined;
    const key = stats && `${file} ${stats.ctimeNs} ${stats.size}`;
    const text =
      (key && this.documents.get(key)) ||
      redact(await readDocument(file, { name, markup, signal, warn }), this.secrets);
    if (key) this.documents.set(key, text);
    return text;
  }
}

/** Each as `NUMBER: TEXT`. A large file is never split into lines, which would stall everything else. */
function matchingLines(text: string, pattern: RegExp): string[] {
  const lines: string[] = [];
  let number = 1;
  let start = 0;
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match && lines.length <= MAX_MATCHES; match = pattern.exec(text)) {
    let end = text.indexOf("\n", start);
    for (; end >= 0 && end < match.index; end = text.indexOf("\n", start)) {
      start = end + 1;
      number++;
    }
    if (end < 0) end = text.length;
    // A document's paragraph is one line, so the match may be far into it.
    const from = Math.max(start, Math.min(match.index - MATCH_LENGTH / 2, end - MATCH_LENGTH));
    lines.push(`${number}: ${text.slice(from, Math.min(end, from + MATCH_LENGTH))}`);
    pattern.lastIndex = end + 1;
  }
  return lines;
}
