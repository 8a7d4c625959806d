import { isUtf8 } from "node:buffer";
import { setImmediate } from "node:timers/promises";
import { parseFeed } from "feedsmith";
import { charsetOf, decodeText } from "../network/response-body.js";
import { contentHash } from "../system/content-hash.js";
import { blankedStart } from "../system/redact.js";

/** Many feeds put a whole article where its summary belongs, and a digest has dozens in one prompt. */
const SUMMARY_LENGTH = 1000;
const ITEMS_AT_ONCE = 25;
const DATE_LENGTH = 100;

export type Feed = { id: string; title: string; link: string; date: string; summary: string; feed: string }[];

/** Text as a feed has it. */
type Prose = { value?: string; type?: string } | undefined;
type Entry = { id?: string; title: Prose; link?: string; date?: string; summary: Prose };

/** The items of an RSS, Atom or JSON feed, in its own order, with plain text and absolute links. */
export async function feedIn(bytes: Buffer, response: Response, secrets: string[]): Promise<Feed> {
  const { title, base, entries } = entriesOf(parse(decode(bytes, response)));
  const plain = await plainTextReader();
  const feed = plain(title) || new URL(response.url).host;
  const itemOf = (entry: Entry): Feed[number] => {
    const link = absolute(entry.link, absolute(base, response.url) || response.url);
    const [title, summary] = [plain(entry.title), plain(entry.summary)];
    return {
      id: entry.id || link || contentHash(`${title}\n${summary}`).slice(0, 20),
      title,
      link,
      date: dateOf(entry.date ?? ""),
      summary: summary.length > SUMMARY_LENGTH ? blankedStart(summary, secrets, SUMMARY_LENGTH) : summary,
      feed,
    };
  };
  const items: Feed = [];
  for (const entry of entries) {
    items.push(itemOf(entry));
    // A podcast's thousands of episodes would stall everything else for a second.
    if (items.length % ITEMS_AT_ONCE === 0) await setImmediate();
  }
  return items;
}

/** `Date.parse` alone finds a date in "Week 12", puts the month first in 04/01/2027, and assumes this machine's zone. */
function dateOf(written: string): string {
  const text = written.trim().slice(0, DATE_LENGTH);
  const isDate = /^\d{4}[-/]\d\d?[-/]\d|\b\d\d?[ -][a-z]{3,9}\.?,?[ -]\d\d|\b[a-z]{3,9}\.? \d\d?,? .*\d{4}/i.test(text);
  const hasZone = /:\d\d(\.\d+)? ?([ap]m )?(z|utc?|gmt|[ecmp][sd]t|[+-]\d\d)/i.test(text);
  const time = Date.parse(hasZone ? text : `${text.replace(/(?<=\d)T(?=\d)/, " ")} UTC`);
  return isDate && !Number.isNaN(time) ? new Date(time).toISOString() : written;
}

/** XML names its own encoding, and is more often right about it than the server that it lies on. */
function decode(bytes: Buffer, response: Response): string {
  const start = bytes.toString("latin1", 0, 200);
  const marked = start.startsWith("\xff\xfe") ? "utf-16le" : start.startsWith("\xfe\xff") ? "utf-16be" : undefined;
  const declared = /^\s*<\?xml[^>]*encoding=["']([\w-]+)/.exec(start)?.[1];
  const encoding = marked ?? (isUtf8(bytes) ? "utf-8" : (declared ?? charsetOf(response) ?? "utf-8"));
  try {
    return decodeText(bytes, encoding);
  } catch {
    throw new Error(`it is not ${encoding} text, and names no other encoding`);
  }
}

function parse(text: string): ReturnType<typeof parseFeed<string>> {
  try {
    return parseFeed(text.trim());
  } catch {
    if (text.trim() === "") throw new Error("it is empty");
    if (!/^\s*(<!doctype html|<html)/i.test(text)) throw new Error("it is not a whole RSS, Atom or JSON feed");
    const tag = /<link[^>]{0,500}(rss|atom)\+xml[^>]{0,500}/i.exec(text)?.[0];
    const offered = /href=["']([^"']+)/i.exec(tag ?? "")?.[1];
    throw new Error(`it is a web page, and not a feed${offered ? `. The page gives its feed as ${offered}` : ""}`);
  }
}

function entriesOf({ format, feed }: ReturnType<typeof parseFeed<string>>): {
  title: Prose;
  base?: string;
  entries: Entry[];
} {
  const html = (value: string | undefined): Prose => (value ? { value, type: "html" } : undefined);
  // RSS does not say whether a title is HTML. `Vec<T>` is not; one with an entity or a closing tag is.
  const guessed = (value = ""): Prose => (/&#?\w+;|<\/\w+>/.test(value) ? html(value) : { value });
  switch (format) {
    case "atom":
      return {
        title: feed.title,
        base: feed.xml?.base,
        entries: (feed.entries ?? []).map(({ id, title, links = [], published, updated, summary, content, media }) => ({
          id,
          title,
          link: (links.find(({ rel = "alternate" }) => rel === "alternate") ?? links[0])?.href,
          date: published ?? updated,
          summary: summary ?? content ?? media?.groups?.[0]?.description,
        })),
      };
    case "json":
      return {
        title: { value: feed.title },
        entries: (feed.items ?? []).map((item) => ({
          id: item.id,
          title: { value: item.title },
          link: item.url ?? item.external_url,
          date: item.date_published ?? item.date_modified,
          summary:
            item.summary || item.content_text ? { value: item.summary || item.content_text } : html(item.content_html),
        })),
      };
    case "rdf":
      return {
        title: guessed(feed.title),
        entries: (feed.items ?? []).map(({ rdf, title, link, dc, description, content }) => ({
          id: rdf?.about,
          title: guessed(title),
          link,
          date: dc?.dates?.[0],
          summary: html(description ?? content?.encoded),
        })),
      };
    case "rss":
      return {
        title: guessed(feed.title),
        entries: (feed.items ?? []).map(({ guid, title, link, enclosures, pubDate, dc, description, content }) => ({
          id: guid?.value,
          title: guessed(title),
          link:
            link ??
            (guid?.isPermaLink !== false && /^https?:/.test(guid?.value ?? "") ? guid?.value : enclosures?.[0]?.url),
          date: pubDate ?? dc?.dates?.[0],
          summary: html(description ?? content?.encoded),
        })),
      };
  }
}

async function plainTextReader(): Promise<(prose: Prose) => string> {
  const { compile } = await import("html-to-text");
  const convert = compile({
    wordwrap: false,
    selectors: [
      { selector: "a", options: { ignoreHref: true } },
      ...["img", "script", "style"].map((selector) => ({ selector, format: "skip" })),
      ...["h1", "h2", "h3", "h4", "h5", "h6", "td", "th"].map((selector) => ({ selector, format: "block" })),
    ],
  });
  return ({ value = "", type = "" } = {}) =>
    (type.includes("html") ? convert(value) : value).replace(/\s+/g, " ").trim();
}

function absolute(link: string | undefined, base: string): string {
  return link && URL.canParse(link, base) ? new URL(link, base).href : "";
}
