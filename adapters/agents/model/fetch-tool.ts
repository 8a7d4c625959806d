import { textOfDocument } from "../../../src/documents/read.js";
import { Unreadable } from "../../../src/documents/unreadable.js";
import { type Guard, publicFetch } from "../../../src/network/public-fetch.js";
import { bytesOf, charsetOf, decodeText } from "../../../src/network/response-body.js";
import { CUT_MARK } from "../../../src/system/shorten.js";
import { clip, type OwnTool, textTool } from "../own-tools.js";
import { withDeadline } from "../unless-aborted.js";

const MAX_TEXT_BYTES = 2 * 1024 * 1024;
const MAX_DOCUMENT_BYTES = 25 * 1024 * 1024;
const TIMEOUT_SECONDS = 60;
const DOCUMENT_TYPE = /pdf|officedocument|octet-stream/i;
const TEXT_TYPE = /^text\/|json|xml|javascript|yaml/i;

export function fetchTool(stop: AbortSignal, guard: Guard): OwnTool {
  return textTool(
    "fetch",
    "Gets a public web page, document or API response as text.",
    { url: "An http or https URL" },
    ({ url }) =>
      withDeadline(TIMEOUT_SECONDS, stop, async (signal) => {
        const response = await publicFetch(url, { signal }, guard);
        return `HTTP ${response.status}\n\n${await textOf(response, signal)}`;
      }),
  );
}

async function textOf(response: Response, signal: AbortSignal): Promise<string> {
  const type = response.headers.get("content-type") ?? "text/plain";
  if (DOCUMENT_TYPE.test(type)) {
    const bytes = await bytesOf(response, MAX_DOCUMENT_BYTES);
    if (bytes.length > MAX_DOCUMENT_BYTES) throw new Unreadable("is over the limit of 25 MiB.");
    return clip(await textOfDocument(bytes, { name: "The file", signal }));
  }
  if (!TEXT_TYPE.test(type)) {
    await response.body?.cancel();
    return `The content is ${type}, not text.`;
  }
  const bytes = await bytesOf(response, MAX_TEXT_BYTES);
  const source = decode(bytes.subarray(0, MAX_TEXT_BYTES), response);
  const text = /html/i.test(type) ? await textOfDocument(Buffer.from(source), { name: "page.html", signal }) : source;
  if (bytes.length <= MAX_TEXT_BYTES) return clip(text);
  return `${clip(text.trimEnd() + CUT_MARK)}\n[The answer is longer: only the first 2 MiB were read]`;
}

function decode(bytes: Buffer, response: Response): string {
  try {
    return decodeText(bytes, charsetOf(response), { fatal: false });
  } catch {
    return decodeText(bytes, "utf-8", { fatal: false });
  }
}
