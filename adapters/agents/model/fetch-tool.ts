import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { isIP, type LookupFunction } from "node:net";
import { TextDecoder } from "node:util";
import ipaddr from "ipaddr.js";
import { Agent, type Dispatcher, fetch, type Response } from "undici";
import { messageOf } from "../../../src/system/log.js";
import { clip, type OwnTool, textTool } from "../own-tools.js";
import { withDeadline } from "../unless-aborted.js";

const MAX_REDIRECTS = 5;
const MAX_BYTES = 2 * 1024 * 1024;
const TIMEOUT_SECONDS = 30;
const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', "#39": "'", nbsp: " " };

export interface Network {
  resolve(host: string): Promise<LookupAddress[]>;
  /** Gives a dispatcher that connects to these addresses and no others, whatever the name resolves to by then. */
  pin(addresses: LookupAddress[]): Dispatcher;
}

const realNetwork: Network = {
  resolve: (host) => lookup(host, { all: true }),
  pin(addresses) {
    const [first] = addresses as [LookupAddress];
    const pinned: LookupFunction = (_host, { all }, done) =>
      all ? done(null, addresses) : done(null, first.address, first.family);
    return new Agent({ connect: { lookup: pinned } });
  },
};

export function fetchTool(stop: AbortSignal, network: Network = realNetwork): OwnTool {
  return textTool(
    "fetch",
    "Gets a public web page or API response as text.",
    { url: "An http or https URL" },
    ({ url }) => withDeadline(TIMEOUT_SECONDS, stop, (signal) => follow(new URL(url), network, signal)),
  );
}

/** Redirects are followed by hand, so that each address is checked. */
async function follow(start: URL, network: Network, signal: AbortSignal): Promise<string> {
  let target = start;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const dispatcher = network.pin(await publicAddresses(target, network));
    try {
      const response = await fetch(target, { dispatcher, signal, redirect: "manual" }).catch((error: Error) => {
        throw new Error(`${target.host} could not be reached: ${messageOf(error.cause ?? error)}`);
      });
      const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
      if (!location) return `HTTP ${response.status}\n\n${clip(await textOf(response))}`;
      target = new URL(location, target);
    } finally {
      await dispatcher.destroy();
    }
  }
  throw new Error(`There were more than ${MAX_REDIRECTS} redirects.`);
}

async function publicAddresses({ protocol, hostname }: URL, network: Network): Promise<LookupAddress[]> {
  if (protocol !== "http:" && protocol !== "https:") throw new Error("Only http and https URLs can be fetched.");
  const host = hostname.replace(/^\[|\]$/g, "");
  const family = isIP(host);
  const addresses = family ? [{ address: host, family }] : await network.resolve(host);
  if (addresses.length === 0 || !addresses.every(({ address }) => isPublic(address))) {
    throw new Error(`${host} is not a public address, so it cannot be fetched.`);
  }
  return addresses;
}

function isPublic(address: string): boolean {
  const parsed = ipaddr.process(address);
  // Only 2000::/3 is handed out on the internet; the rest of IPv6 includes ways to spell a private IPv4 address.
  return parsed.range() === "unicast" && (parsed.kind() === "ipv4" || parsed.match(ipaddr.parse("2000::"), 3));
}

async function textOf({ body, headers }: Response): Promise<string> {
  const type = headers.get("content-type") ?? "text/plain";
  if (!/^text\/|json|xml|javascript|yaml/i.test(type)) return `The content is ${type}, not text.`;
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size >= MAX_BYTES) break;
  }
  const text = decoderFor(type).decode(Buffer.concat(chunks));
  return /html/i.test(type) ? withoutMarkup(text) : text;
}

function decoderFor(type: string): TextDecoder {
  try {
    return new TextDecoder(/charset="?([\w-]+)/i.exec(type)?.[1]);
  } catch {
    return new TextDecoder();
  }
}

/** A page's scripts and tags would use up the result before its words began. Links are kept, to be followed. */
function withoutMarkup(html: string): string {
  return html
    .replace(/<(script|style|svg)\b[\s\S]*?(<\/\1>|$)/gi, " ")
    .replace(
      /<[^<>]*>/g,
      (tag) => ` ${/^<a\s/i.test(tag) ? (/\shref="([^"]*)"/i.exec(tag)?.[1]?.replace(/.+/, "($&) ") ?? "") : ""}`,
    )
    .replace(/&(amp|lt|gt|quot|#39|nbsp);/g, (_entity, name: keyof typeof ENTITIES) => ENTITIES[name])
    .replace(/\s+/g, (space) => (space.includes("\n") ? "\n" : " "))
    .trim();
}
