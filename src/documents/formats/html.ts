import type { Output } from "../output.js";
import { decodeText } from "../text.js";

const HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"];
const HIDDEN = ["script", "style", "svg", "template"];
const BLOCKS = new Set(["p", "div", "tr", "table", "ul", "ol", "pre", "br", "section", ...HEADINGS]);
/** What is inside these would be read differently without them. */
const UNBROKEN = new Set([...HIDDEN, "ol", "ul", "pre", "a"]);
const PIECE_LENGTH = 100_000;

/** Links keep their addresses, to be followed. */
export async function readHtml(bytes: Uint8Array, output: Output): Promise<void> {
  const { compile } = await import("html-to-text");
  const convert = compile({
    wordwrap: false,
    // The whole page, as its title is outside its body.
    baseElements: { selectors: [], returnDomByDefault: true },
    limits: { maxInputLength: undefined },
    formatters: {
      cell(element, walk, builder) {
        builder.addInline(" ");
        walk(element.children, builder);
        builder.addInline(" |");
      },
      // An address may be the whole picture, as a data URL.
      description: ({ attribs }, _walk, builder) => builder.addInline(attribs.alt ? `[${attribs.alt}]` : ""),
    },
    selectors: [
      ...HIDDEN.map((selector) => ({ selector, format: "skip" })),
      ...HEADINGS.map((selector) => ({ selector, options: { uppercase: false } })),
      ...["title", "tr", "dt", "dd", "caption", "figcaption", "option"].map((selector) => ({
        selector,
        format: "block",
        options: { leadingLineBreaks: 1, trailingLineBreaks: 1 },
      })),
      ...["td", "th"].map((selector) => ({ selector, format: "cell" })),
      { selector: "a", options: { linkBrackets: ["(", ")"], hideLinkHrefIfSameAsText: true } },
      { selector: "img", format: "description" },
    ],
  });
  await inPieces(await decodeText(bytes), (piece) => output.line(convert(piece)));
}

/** A page's tree takes twenty times the memory of its text, so a long page is converted a run of blocks at a time. */
async function inPieces(html: string, use: (piece: string) => void): Promise<void> {
  const { Parser } = await import("htmlparser2");
  let start = 0;
  let unbroken = 0;
  const parser = new Parser({
    onopentagname(tag) {
      if (unbroken === 0 && BLOCKS.has(tag) && parser.startIndex - start > PIECE_LENGTH) {
        use(html.slice(start, parser.startIndex));
        start = parser.startIndex;
      }
      if (UNBROKEN.has(tag)) unbroken++;
    },
    onclosetag(tag) {
      if (UNBROKEN.has(tag)) unbroken--;
    },
  });
  parser.end(html);
  use(html.slice(start));
}
