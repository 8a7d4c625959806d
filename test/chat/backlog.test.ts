import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { nextMessage } from "../../src/chat/delivery/next-message.js";
import { openSqlite } from "../../src/store/sqlite.js";
import { createStore } from "../../src/store/store.js";
import { makeHome } from "../support/home.js";

const conversation = "irc:room";
const message = (text) => ({ conversation, notice: { kind: "message", text, files: [] } });
const reply = (text) => ({ conversation, notice: { kind: "reply", message: text } });

test.each([
  ["wait their turn behind messages of a moment ago", 0, ["one", "two", "first", "second"]],
  ["go before a backlog, and both keep their order", 60_000, ["first", "second", "one", "two"]],
])("replies %s", async (_, age, order) => {
  let now = Date.now() - age;
  const store = createStore(await openSqlite(join(makeHome(), "cuegate.db")), () => now);
  onTestFinished(() => store.close());
  await store.commit({ outbox: [message("one"), message("two")] });
  now = Date.now();
  await store.commit({ outbox: [reply("first"), reply("second")] });
  const sent = [];
  for (const _ of order) {
    const { entry } = await nextMessage(store, conversation);
    sent.push(entry.notice.text ?? entry.notice.message);
    await store.settle(entry, { status: "sent", attempts: 1 });
  }
  expect(sent).toEqual(order);
});
