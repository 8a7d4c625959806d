import type { Output } from "../output.js";
import { locked, Unreadable } from "../unreadable.js";

type Pdf = Awaited<ReturnType<typeof import("unpdf").getDocumentProxy>>;
type Page = Awaited<ReturnType<Pdf["getPage"]>>;

const LISTED_PAGES = 10;
const PAGES_BETWEEN_CLEANUPS = 50;

/** `cmapFolder` has the character maps without which Chinese, Japanese and Korean text in a standard font is lost. */
export async function readPdf(bytes: Uint8Array, output: Output, cmapFolder: string): Promise<void> {
  const { getDocumentProxy } = await import("unpdf");
  const options = { cMapUrl: `${cmapFolder}/`, cMapPacked: true, disableFontFace: true, verbosity: 0 };
  const pdf = await getDocumentProxy(bytes, options).catch((error: Error) => {
    throw error.name === "PasswordException" ? locked() : error;
  });
  const textless: number[] = [];
  try {
    for (let number = 1; number <= pdf.numPages; number++) {
      const text = await textOf(await pdf.getPage(number));
      if (text === "") textless.push(number);
      if (pdf.numPages > 1) output.section(`Page ${number}${text ? "" : " has no text"}`);
      if (text) output.line(text);
      if (number % PAGES_BETWEEN_CLEANUPS === 0) await pdf.cleanup();
    }
    if (textless.length === pdf.numPages) {
      throw new Unreadable("has no text: it is a scan or a picture. Run it through OCR, or use the original.", "scan");
    }
  } finally {
    await pdf.destroy();
  }
  if (textless.length === 0) return;
  const more = textless.length > LISTED_PAGES ? ` and ${textless.length - LISTED_PAGES} more` : "";
  const pages = `page${textless.length > 1 ? "s" : ""} ${textless.slice(0, LISTED_PAGES).join(", ")}${more}`;
  output.gap = `has no text on ${pages}. Anything scanned or drawn there was not read.`;
}

/** What was typed into a form, comments and links are not part of a page's content, and follow it. */
async function textOf(page: Page): Promise<string> {
  const { items } = await page.getTextContent();
  const content = items.map((item) => ("str" in item ? item.str + (item.hasEOL ? "\n" : "") : "")).join("");
  const additions = (await page.getAnnotations()).flatMap(({ fieldName, fieldValue, url, contentsObj, subtype }) => {
    if (fieldValue?.length) return `[Field ${fieldName}: ${fieldValue}]`;
    if (url) return content.includes(url) ? [] : `[Link: ${url}]`;
    return contentsObj?.str && subtype !== "Popup" ? `[Comment: ${contentsObj.str}]` : [];
  });
  page.cleanup();
  return [content.trim(), ...new Set(additions)].join("\n").trim();
}
