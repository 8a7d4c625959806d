import { publicFetch } from "../../network/public-fetch.js";
import { bytesOf } from "../../network/response-body.js";
import { packageVersion } from "../../system/package-root.js";
import { excerptOf } from "../arguments.js";
import type { Call } from "../built-in.js";
import type { Address } from "./address.js";

const MEBIBYTE = 1024 * 1024;
const ERROR_BODY_BYTES = 64 * 1024;
const ERROR_LENGTH = 500;

export interface Outgoing extends Address {
  method: string;
  headers: Headers;
  body?: string;
  signal: AbortSignal;
  limitMebibytes: number;
}

/** Gives a successful answer whole, or throws. Errors name the host alone, as the rest of a URL may hold a secret. */
export async function send(request: Outgoing, call: Call): Promise<{ response: Response; bytes: Buffer }> {
  const { url, method, headers, body, signal, trustedOrigin, limitMebibytes } = request;
  if (!headers.has("user-agent")) headers.set("user-agent", `cuegate/${packageVersion}`);
  const init = { method, headers: [...headers], body, signal };
  const response = await publicFetch(url, init, { env: call.services.config.env, trustedOrigin });
  // A redirect that is left over led nowhere. "Not Modified" answers a conditional request.
  if (response.status >= 300 && response.status !== 304) {
    const isPage = /html/i.test(response.headers.get("content-type") ?? "");
    const said = String(await bytesOf(response, ERROR_BODY_BYTES).catch(() => ""));
    const reason = excerptOf(isPage ? (/<title>([^<]*)/i.exec(said)?.[1] ?? "") : said, call, ERROR_LENGTH);
    throw new Error(
      `${url.host} answered ${`${response.status} ${response.statusText}`.trim()}${reason && `: ${reason}`}`,
    );
  }
  const bytes = await bytesOf(response, limitMebibytes * MEBIBYTE);
  if (bytes.length > limitMebibytes * MEBIBYTE)
    throw new Error(`${url.host} answered with more than the limit of ${limitMebibytes} MiB`);
  return { response, bytes };
}
