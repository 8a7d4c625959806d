import type { Argument, Reference, Template } from "../definition/plan.js";
import { loneReference } from "../definition/references.js";
import { asText, renderText, templateOf } from "../definition/render.js";
import { warningMessages } from "../steps/warnings.js";
import { messageOf } from "../system/log.js";
import type { BuiltIn, Call } from "./built-in.js";
import { newFailures, type Reading } from "./dead-feeds.js";
import type { Feed } from "./feed.js";
import { type Address, addressOf, problemsWithUrl } from "./request/address.js";

const ACCEPTED = "application/rss+xml, application/atom+xml, application/feed+json, application/xml;q=0.9, */*;q=0.8";
const LIMIT_MEBIBYTES = 16;
const FEEDS_AT_ONCE = 8;
/** One feed that hangs must not use up the time of a step that has others to read. */
const TIMEOUT_SECONDS = 60;

export const readFeed: BuiltIn = {
  required: ["url"],
  problemsWith: ({ url }, inputs) => (url ? templatesOf(url).flatMap((one) => problemsWithUrl(one, inputs)) : []),
  outputs: { items: { type: "array" }, count: { type: "integer" }, failed: { type: "array" } },
  isIdempotent: true,

  async run(call) {
    const { default: pLimit } = await import("p-limit");
    const templates = templatesOf(call.written.url).flatMap((template) => spread(template, call));
    if (templates.length === 0) throw new Error('"url" is empty');
    const feeds = await pLimit(FEEDS_AT_ONCE).map(templates, (template) => readOrFail(template, call));
    call.context.signal.throwIfAborted();
    const failed = feeds.flatMap(({ failure }) => failure ?? []);
    if (failed.length === feeds.length) throw new Error(failed.join("\n"));
    const items = feeds.flatMap((feed) => feed.items);
    const { news, records } = await newFailures(call, feeds);
    return {
      result: items.length > 0 ? JSON.stringify(items) : "",
      exact: true,
      outputs: { items, count: items.length, failed },
      notes: failed,
      messages: warningMessages(call, news),
      records,
    };
  },
};

function templatesOf(url: Argument | undefined): Template[] {
  return url && "list" in url ? url.list.map(templateOf) : [templateOf(url)];
}

/** A reference to a list becomes one reference to each of its elements. */
function spread(template: Template, { lookup }: Call): Template[] {
  const lone = loneReference(template);
  const value = lone && lookup(lone);
  if (!lone || !Array.isArray(value)) return [template];
  return value.map((_, index): Reference[] => [{ ...lone, path: [...lone.path, asText(index)] }]);
}

async function readOrFail(template: Template, call: Call): Promise<Reading & { items: Feed }> {
  const url = renderText(template, call.lookup);
  try {
    return { url, items: await read(template, call) };
  } catch (error) {
    return { url, items: [], failure: messageOf(error) };
  }
}

async function read(template: Template, call: Call): Promise<Feed> {
  const address = addressOf(template, call);
  const { host, pathname } = address.url;
  const timeout = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  try {
    return await fetchFeed(address, AbortSignal.any([call.context.signal, timeout]), call);
  } catch (error) {
    const why = timeout.aborted ? `it gave no whole answer in ${TIMEOUT_SECONDS} s` : messageOf(error);
    throw new Error(`the feed ${host}${pathname} was not read: ${why}`);
  }
}

async function fetchFeed(address: Address, signal: AbortSignal, call: Call): Promise<Feed> {
  const [{ send }, { feedIn }] = await Promise.all([import("./request/send.js"), import("./feed.js")]);
  const headers = new Headers({ accept: ACCEPTED });
  const request = { ...address, method: "GET", headers, signal, limitMebibytes: LIMIT_MEBIBYTES };
  const { response, bytes } = await send(request, call);
  return feedIn(bytes, response, call.services.config.secrets);
}
