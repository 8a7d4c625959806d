import type { IncomingMessage } from "node:http";
import { buffer } from "node:stream/consumers";

const JSON_FIELDS =
  /^(chat_id|message_id|message_thread_id|reply_markup|reply_parameters|disable_\w+|offset|timeout|limit)$/;

/** A call's parameters. An upload becomes `{name, bytes}` in the field that refers to it. */
export async function readParameters(request: IncomingMessage, url: URL) {
  const body = await buffer(request);
  const boundary = request.headers["content-type"]?.match(/boundary=(.+)/)?.[1];
  const parameters = {};
  const setText = (name, value) => (parameters[name] = JSON_FIELDS.test(name) ? JSON.parse(value) : value);
  for (const [name, value] of url.searchParams) setText(name, value);
  if (!boundary) return { ...parameters, ...(body.length > 0 ? JSON.parse(body.toString()) : {}) };

  for (const part of body.toString("latin1").split(`--${boundary}`).slice(1, -1)) {
    const split = part.indexOf("\r\n\r\n");
    const head = Buffer.from(part.slice(0, split), "latin1").toString();
    const bytes = Buffer.from(part.slice(split + 4, -2), "latin1");
    const name = head.match(/\bname="([^"]*)"/)[1];
    const filename = head.match(/filename="?([^";\r]*)/)?.[1];
    if (filename === undefined) setText(name, bytes.toString());
    else parameters[name] = { name: filename, bytes };
  }
  for (const [name, value] of Object.entries(parameters)) {
    if (typeof value !== "string" || !value.startsWith("attach://")) continue;
    const part = value.slice("attach://".length);
    parameters[name] = parameters[part];
    delete parameters[part];
  }
  return parameters;
}
