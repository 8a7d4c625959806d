import { expect } from "vitest";
import { openApp } from "../support/app.js";

/**
 * The least that a platform can be: it sends, and cannot edit. Its host says who is allowed. `failure` gives the error,
 * if any, that a send throws.
 */
export async function openPlatform(
  files,
  {
    name = "irc",
    fileBytes = 1000,
    textLength = 400,
    markup = "plain",
    failure = (_conversation, _message) => undefined,
    ...options
  } = {},
) {
  const app = await openApp(files, options);
  const sent = [];
  async function send(conversation, message) {
    const error = failure(conversation, message);
    if (error) throw error;
    return String(sent.push({ conversation, ...message }));
  }
  app.chat.attach({ name, markup, limits: { textLength, fileBytes }, send });
  let count = 0;
  const from = { conversation: "irc:room", sender: { id: "irc:ann", name: "Ann", authorised: true } };
  const receive = (event) => app.chat.receive({ key: `irc:${count++}`, ...from, ...event });
  const say = (text, more = {}) => receive({ kind: "message", id: "1", text, attachments: [], ...more });
  async function sees(wanted) {
    await expect.poll(() => sent.map(({ text }) => text).join("\n")).toContain(wanted);
    return sent.findLast(({ text }) => text.includes(wanted));
  }
  return { app, sent, from, receive, say, sees };
}
