import { expect, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { gate, script } from "./stage.js";

const from = { conversation: "irc:room", sender: { id: "irc:ann", name: "Ann", authorised: true } };
const ship = workflow("ship", [script("draft", "echo draft"), gate("review", { reviseTo: "draft" })]);

/** The progress card has the gate's title too. */
const GATE_CARD = "from Ann";

/** A first bot whose send of the `lost` words arrives and never returns, as at a kill, and a second on its home. */
async function loseReceipt(lost: string, traits, act) {
  const sent = [];
  const attach = (app, hangsOn?: string) =>
    app.chat.attach({
      ...{ name: "irc", markup: "plain", limits: { textLength: 400, fileBytes: 1000 }, ...traits },
      send(_conversation, message, nonce) {
        const id = String(sent.push({ ...message, nonce }));
        return message.text.includes(hangsOn) ? new Promise(() => {}) : Promise.resolve(id);
      },
    });
  const copiesOf = (words) => sent.filter(({ text }) => text.includes(words));
  const first = await openApp(ship);
  attach(first, lost);
  await first.chat.receive({ ...from, key: "start", kind: "message", id: "m1", text: "/ship", attachments: [] });
  await expect.poll(() => copiesOf(GATE_CARD).length).toBeGreaterThan(0);
  await act?.(first, copiesOf(GATE_CARD)[0]);
  await expect.poll(() => copiesOf(lost)).toHaveLength(1);
  await first.close();

  const app = await openApp({}, { home: first.config.home });
  attach(app);
  await expect.poll(() => copiesOf(lost)).toHaveLength(2);
  return { app, copies: copiesOf(lost) };
}

test("a send that a crash left without a receipt is flagged, and a reply to its first copy counts", async () => {
  const revise = (app, { buttons }) =>
    app.chat.receive({ ...from, key: "press", kind: "press", action: buttons[1].action });
  const { app, copies } = await loseReceipt("What should change?", {}, revise);
  expect(copies.map(({ text }) => text.includes("possibly a repeat"))).toEqual([false, true]);

  const reply = (key, repliedText) =>
    app.chat.receive({
      ...from,
      key,
      kind: "message",
      id: key,
      text: key,
      attachments: [],
      replyTo: "unknown",
      repliedText,
    });
  expect((await reply("chatter", "Some other message")).handled).toBe(false);
  await reply("shorter", copies[0].text);
  expect((await app.store.gates({ run: "ship-0001" }))[0].decision).toMatchObject({
    choice: "revise",
    feedback: "shorter",
  });
});

test("where the nonce drops the repeat, it is not flagged, and the card that stayed is drawn again", async () => {
  const edits = [];
  const edit = async (_conversation, _id, { text }) => void edits.push(text);
  const { copies } = await loseReceipt(GATE_CARD, { nonceLifeMs: 120_000, edit });
  expect(copies[1]).toEqual(copies[0]);
  await expect.poll(() => edits.join()).toContain(GATE_CARD);
});
