import { stripVTControlCharacters } from "node:util";
import fc from "fast-check";
import { marked } from "marked";
import { expect, test } from "vitest";
import { discordMarkdown } from "../../adapters/discord/markup.js";
import { bareText, telegramHtml } from "../../adapters/telegram/markup.js";
import { parseMarkdown } from "../../src/chat/markdown/parse.js";
import { spansOf, textOf } from "../../src/chat/markdown/span.js";
import { split } from "../../src/chat/markdown/split.js";
import { altersCode, ansi, markdownMarkup, plain } from "../../src/chat/markdown/write.js";
import { readMarkup } from "../support/telegram/markup.js";

const scale = Number(process.env.CUEGATE_SOAK_SCALE ?? 1);
const SEEDED = { seed: 20_270_101, numRuns: 200 * scale };
const MARKS = [
  ..."*_~`[]()<>&#|\\-!\n \n ",
  "**",
  "~~",
  "\n\n",
  "\n```\n",
  "\n```js\n",
  "\n> ",
  "\n- ",
  "\n1. ",
  "|-|-|\n",
];
const HAZARDS = ["@everyone", "@someone", "<@123>", "</b>", "&amp;", "😀", "👩‍👩‍👧", "中文。", "\x1b[2J", "\r"];
const LINKS = ["[Z](https://example.com/a_(b))", "[Z](tg://user?id=1)", " https://example.com/x "];
const madeOf = (units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 150, size: "max" });
const markdown = madeOf([...MARKS, ...HAZARDS, ...LINKS, "Q", "W", "QQ W"]);
const limits = fc.integer({ min: 60, max: 400 });
const ink = (text) => text.replace(/[\s\u200b]/g, "");
const html = (source) => telegramHtml(parseMarkdown(source));

test.each([
  ["# Title\n\n**bold** _it_ ~~no~~ `a<b`", "<b>Title</b>\n\n<b>bold</b> <i>it</i> <s>no</s> <code>a&lt;b</code>"],
  ["- one\n  - two\n- [x] done\n\n7. seven", "• one\n   ◦ two\n☑ done\n\n7. seven"],
  ["[all](https://example.com/@everyone)", "all (https://example.com/@\u200beveryone)"],
  ["**天气：**多云，请带**「雨伞」**出门", "<b>天气：</b>多云，请带<b>「雨伞」</b>出门"],
  ["2*3*4 in /srv/*/cache/* is *big*", "2*3*4 in /srv/*/cache/* is <i>big</i>"],
  ["&copy; &#x4e2d; &amp;amp; a&copy=1", "© 中 &amp;amp; a&amp;copy=1"],
  ["<!DOCTYPE html> needs @types/node.", "&lt;!DOCTYPE html&gt; needs <code>@types/node</code>."],
  ["[the console](http://localhost:7420/runs)", "the console (http://localhost:7420/runs)"],
  ["@@ -1 +1 @@\n- old\n+ new", "<pre>@@ -1 +1 @@\n- old\n+ new</pre>"],
  ["| A | B |\n|-|-|\n| 👩‍👩‍👧 | 1 |\n| 中文 | 2 |", "<pre>A     B\n────  ─\n👩‍👩‍👧    1\n中文  2</pre>"],
  ["> quoted", "<blockquote>quoted</blockquote>"],
  ["```py\nx = 1", '<pre><code class="language-py">x = 1</code></pre>'],
  ["<b>tag</b> a_b 2 * 3 __init__.py", "&lt;b&gt;tag&lt;/b&gt; a_b 2 * 3 __init__.py"],
  ["[site](https://example.com) [file](a.md)", '<a href="https://example.com">site</a> file (a.md)'],
  [`| A | B |\n|-|-|\n| 1 | ${"x".repeat(60)} |`, `<b>A: 1</b>\n   B: ${"x".repeat(60)}`],
])("writes %j for Telegram", (source, expected) => {
  expect(html(source)).toBe(expected);
});

test.each([telegramHtml, discordMarkdown, markdownMarkup(), plain, ansi])(
  "code can be copied from markup %#",
  (markup) => {
    const source = "```\n<!DOCTYPE html><!-- a -->\nnpm i @types/node\n@decorator ``\n```\nand `@types/node`";
    const spans = parseMarkdown(source);
    expect([markup(spans).includes("\u200b"), altersCode(spans, markup)]).toEqual([false, false]);
  },
);

test("an exact part is shown as it is, wherever the author put it", () => {
  const frames = [
    "{}",
    "Pay **{}** now",
    "- {}\n- next",
    "> {}",
    "```sh\n{}\n```",
    "`{}`",
    "# {}",
    "| A |\n|-|\n| {} |",
  ];
  const property = fc.property(markdown, fc.constantFrom(...frames), (text, frame) => {
    const value = `Q${text}W`;
    const [before, after] = frame.split("{}");
    const parts = [before, value, after].map((piece, index) => ({ text: piece, exact: index === 1 }));
    expect(textOf(parseMarkdown(parts))).toContain(value);
  });
  fc.assert(property, SEEDED);
});

test("an exact part ends neither the author's emphasis nor a link", () => {
  const around = (before, text, after) =>
    html([before, text, after].map((piece, index) => ({ text: piece, exact: index === 1 })));
  expect(around("Pay **", "900", "**")).toBe("Pay <b>900</b>");
  expect(around("**", "1. Fixed it (twice); &amp; more!", "**")).toBe("<b>1. Fixed it (twice); &amp;amp; more!</b>");
  expect(around("Run ", "rm *.log", "?")).toBe("Run <code>rm *.log</code>?");
  expect(around("[PR](", "https://example.com/a_b)", ") *ok*")).toBe(
    '<a href="https://example.com/a_b)">PR</a> <i>ok</i>',
  );
});

test("parsing loses no letter", () => {
  const letters = (text) => text.replace(/[^QW]/g, "");
  const property = fc.property(madeOf([...MARKS.filter((mark) => !mark.includes("|")), "Q", "W"]), (source) => {
    const spans = parseMarkdown(source);
    const shown = spans.map(({ block = "", text }) => block + text).join("");
    expect(letters(shown).length).toBeGreaterThanOrEqual(letters(source).length);
  });
  fc.assert(property, SEEDED);
});

test("Telegram's pieces are within the limit, parse, mention nobody, and hold the whole text", () => {
  const property = fc.property(markdown, limits, (source, limit) => {
    const spans = parseMarkdown(source);
    const pieces = split(spans, telegramHtml, limit + 60);
    for (const { text, plain } of pieces) {
      expect(Math.max(text.length, plain.length)).toBeLessThanOrEqual(limit + 60);
      expect([...readMarkup(text, "HTML").mentions, ...readMarkup(bareText(plain)).mentions]).toEqual([]);
    }
    expect(ink(pieces.map(({ text }) => readMarkup(text, "HTML").text).join(""))).toBe(ink(textOf(spans)));
  });
  fc.assert(property, SEEDED);
});

test("Discord's pieces are within the limit, balance their fences, ping nobody outside code, and lose no letter", () => {
  const letters = (text) => text.replace(/[^QW]/g, "");
  const property = fc.property(markdown, limits, (source, limit) => {
    const spans = parseMarkdown(source).map((span) => ({
      ...span,
      block: span.block && "js",
      href: span.href?.toLowerCase(),
    }));
    const pieces = split(spans, discordMarkdown, limit).map(({ text }) => text);
    for (const text of pieces) {
      expect(text.length).toBeLessThanOrEqual(limit);
      expect(text.isWellFormed()).toBe(true);
      expect((text.match(/```/g) ?? []).length % 2).toBe(0);
      expect(text.replace(/```.*?```|`` .*? ``|(?<!\\)`[^`]*`/gs, "")).not.toMatch(/@everyone|<@\d/);
    }
    expect(letters(pieces.join(""))).toBe(letters(textOf(spans)));
  });
  fc.assert(property, SEEDED);
});

test("literal text opens no markup on any platform, and no control sequence on a terminal", () => {
  const property = fc.property(markdown, (text) => {
    const spans = spansOf(text);
    expect(ink(readMarkup(telegramHtml(spans), "HTML").text)).toBe(ink(text));
    expect(marked.parse(discordMarkdown(spans))).not.toMatch(/<(strong|em|del|h\d|img|blockquote|table|b)\b/);
    const shown = ansi(spans);
    expect([stripVTControlCharacters(shown), shown.includes("\r")]).toEqual([shown, false]);
  });
  fc.assert(property, SEEDED);
});

test("a cut prefers the end of a paragraph, and never parts an emoji", () => {
  const texts = (source, limit) => split(parseMarkdown(source), plain, limit).map(({ text }) => text);
  expect(texts("One two three.\n\nFour five. Six.", 24)).toEqual(["One two three.", "Four five. Six."]);
  expect(texts("👩‍👩‍👧".repeat(3), 20)).toEqual(["👩‍👩‍👧".repeat(2), "👩‍👩‍👧"]);
});

// These are the shapes that make Markdown parsers recurse or backtrack, at the longest that chat parses.
test.each(["*a ", "[", "![a](", "> ", "- ", "_*", "<a ", "`` `", "|a\n|-\n", " ", "a@", "\\"])(
  "gets through a wall of %j",
  (unit) => {
    const source = `${unit.repeat(12_000 / unit.length)}end`;
    expect(split(parseMarkdown(source), telegramHtml, 4000).at(-1).plain).toContain("end");
  },
);
