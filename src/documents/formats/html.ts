import type { Output } from "../output.js";
import { decodeText } from "../text.js";

const HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"];
const HIDDEN = ["script", "style", "svg", "template"];

/** Links keep their addresses, to be followed. */
export async function readHtml(bytes: Uint8Array, output: Output): Promise<void> {
  const { convert } = await import("html-to-text");
  const text = convert(decodeText(bytes), {
    wordwrap: false,
    // A page with no body tag is read whole.
    baseElements: { selectors: ["html"], returnDomByDefault: true },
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
  output.line(text);
}
