import { expect, test } from "vitest";
import { mayRepeat, receiptOf } from "../../src/chat/delivery/receipt.js";
import { upgradeReceipt } from "../../src/store/migrations/schema-2-receipts.js";

const conversation = "irc:room";
const card = { id: "9", hash: "abc", shownAt: 5 };
const fresh = receiptOf({ conversation });

test.each([
  ["one that was never tried", {}, {}],
  [
    "a shown card behind two parts",
    { ids: ["7", "8"], card, posted: 3, triedAt: 6, possibleDuplicate: true },
    { ids: ["7", "8"], card, posted: 3, possibleDuplicate: true, lastTry: { outcome: "settled", at: 6 } },
  ],
  ["a send that a crash cut short", { sendingAt: 4 }, { next: { state: "sending", since: 4 } }],
  [
    "lost answers in an outage",
    { doubts: 2, sendingAt: 1, failingSince: 2, triedAt: 6 },
    {
      next: { state: "in-doubt", lostAnswers: 2 },
      lastTry: { outcome: "unreachable", at: 6, outage: { since: 2, tries: 1 } },
    },
  ],
  [
    "a wait that was asked for",
    { notBefore: 9, triedAt: 6 },
    { lastTry: { outcome: "rate-limited", at: 6, until: 9 } },
  ],
  ["a wait that is over", { notBefore: 3, triedAt: 6 }, { lastTry: { outcome: "settled", at: 6 } }],
  ["a resend with no doubts", { doubts: 0, withoutFile: true }, {}],
])("keeps the meaning of %s", (_name, old, changed) => {
  const receipt = upgradeReceipt({ conversation, ...old });
  expect(receiptOf({ conversation, receipt })).toStrictEqual({ ...fresh, ...changed });
});

test("a message that may have arrived is still marked, and one from before a move keeps its nonces apart", () => {
  expect(mayRepeat(upgradeReceipt({ conversation, doubts: 1 }))).toBe(true);
  const receipt = upgradeReceipt({ conversation: "irc:old", ids: ["1"], posted: 1 });
  expect(receiptOf({ conversation, receipt })).toEqual({ ...fresh, posted: 1 });
});
