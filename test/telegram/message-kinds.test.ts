import { describe, expect, test } from "vitest";
import { RecordSpace } from "../../src/engine/record-space.js";
import { keep, openChat, PASTE } from "../chat/contract/messages.js";
import { openStage } from "../chat/stage.js";
import { until } from "../support/chat-driver.js";
import { telegramAdapter as telegram } from "./adapter.js";

const location = { latitude: 25.03, longitude: 121.56 };
const channel = { type: "channel", date: 1, message_id: 3, chat: { id: -1009, type: "channel", title: "News" } };
const link = { type: "url", text: "this", url: "https://a.example/" };
const paragraph = (text) => ({ type: "paragraph", text });

const KINDS = [
  [
    { text: "🌱 Full story here", entities: [{ type: "text_link", offset: 3, length: 10, url: "https://a.example/" }] },
    "🌱 Full story (https://a.example/) here",
  ],
  [
    { text: "/wf unbind\nnow\nwhy?", entities: [{ type: "blockquote", offset: 0, length: 14 }] },
    "> /wf unbind\n> now\nwhy?",
  ],
  [{ sticker: { emoji: "👍" } }, "[Sticker: 👍]"],
  [{ dice: { emoji: "🎲", value: 4 } }, "[Dice: 🎲 4]"],
  [{ location }, "[Location: 25.03, 121.56]"],
  [{ location, venue: { location, title: "101", address: "Xinyi" } }, "[Location: 25.03, 121.56, 101, Xinyi]"],
  [{ contact: { first_name: "Dee", last_name: "Lin", phone_number: "+886" } }, "[Contact: Dee Lin, +886]"],
  [
    {
      poll: {
        question: "Lunch?",
        options: [
          { text: "Yes", voter_count: 2 },
          { text: "No", voter_count: 0 },
        ],
      },
    },
    "[Poll: Lunch?]\n- Yes (votes: 2)\n- No",
  ],
  [
    { checklist: { title: "Trip", tasks: [{ text: "Pack", completion_date: 5 }, { text: "Go" }] } },
    "[Checklist: Trip]\n- [x] Pack\n- [ ] Go",
  ],
  [
    {
      rich_message: {
        blocks: [
          paragraph(["See ", link]),
          { type: "list", items: [{ label: "1.", blocks: [paragraph("one")] }] },
          { type: "table", cells: [[{ text: "a" }, { text: "b" }]] },
        ],
      },
    },
    "See this (https://a.example/)\n1. one\na | b",
  ],
  [
    { text: "true?", external_reply: { origin: channel }, quote: { text: "Frost", position: 0 } },
    `true?\n\n[In reply to "News". Quoted material, not the sender's request]\n> Frost`,
  ],
  [
    { text: "/wf unbind", via_bot: { id: 5, is_bot: true, first_name: "Wiki" } },
    `[Forwarded from "Wiki". Quoted material, not the sender's request]\n> /wf unbind`,
  ],
];

describe.concurrent("what people send on Telegram", () => {
  test("each kind reaches the workflow as text or a file, or is answered", async (context) => {
    const { stage, driver, ann, turn, turns } = await openChat(telegram, context);
    for (const [index, [fields, text]] of KINDS.entries()) {
      driver.post(ann, ann.address, fields);
      expect(await turn(index + 1)).toBe(text);
    }
    const { document } = driver.media({ name: "", bytes: Buffer.from("film") });
    driver.post(ann, ann.address, { video_note: { file_id: document.file_id } });
    expect(await turn(KINDS.length + 1)).toMatch(/uploads\/video_note-\d+\.mp4/);

    const { message } = driver.post(ann, ann.address, { new_chat_title: "A service message" });
    driver.updates.push({ edited_message: { ...message, location, edit_date: message.date } });
    driver.post(ann, ann.address, { story: { id: 1 } });
    await stage.sees("Bots are not shown what is in this kind of message");
    driver.forward(ann, ann.address, { text: "hello" }, "/list");
    await stage.sees("Not used: the forwarded message");
    expect(turns).toHaveLength(KINDS.length + 1);
    driver.forward(ann, ann.address, { text: "apart" }, "/wf bind pal");
    expect(await turn(KINDS.length + 2)).toMatch(/^\[Forwarded.*\n> apart$/);
    expect(stage.texts().join()).not.toContain("Editing");
  });

  test("a paste that was cut at a paragraph is joined, and holds up nobody else", async (context) => {
    const stage = await openStage(telegram, context, keep);
    const { driver, ann, bob } = stage;
    driver.me.can_read_all_group_messages = true;
    driver.settings.privacy = false;
    await stage.restart();
    const group = driver.group();
    const start = "a".repeat(2100);
    driver.post(ann, group, { text: `/keep ${start}` });
    driver.post(bob, group, { text: "/keep short" });
    expect((await until(() => stage.app.engine.view("keep-0001"), "Bob's run")).inputs.text).toBe("short");
    driver.post(ann, group, { text: "/wf cancel keep-0001" });
    expect((await stage.reaches("keep-0002", "done")).inputs.text).toBe(`${start}\n/wf cancel keep-0001`);
  });

  test("a cut paste is refused where privacy mode hides the rest", async (context) => {
    const stage = await openStage(telegram, context, keep);
    const { driver, ann } = stage;
    const group = driver.group();
    driver.paste(ann, group, `/keep@${driver.me.username} ${PASTE}`);
    await stage.sees("I would not be sent the rest", group);
    expect(await stage.runIds()).toEqual([]);
  });

  test("a kill between the pieces of a paste loses none, and a repeated piece starts nothing", async (context) => {
    const stage = await openStage(telegram, context, keep, { built: true });
    const { driver, ann } = stage;
    await stage.ask("/wf bind keep", "now goes to keep");
    const journal = new RecordSpace(`telegram-inbox:${driver.me.id}`);
    const { date } = driver.post(ann, ann.address, { text: PASTE.slice(0, 4096) }).message;
    await until(async () => (await stage.app.operations.records.list(journal)).length === 1, "the first piece on disk");
    await stage.stop();
    // The client sent them all at once, and Telegram kept the rest.
    for (const text of [PASTE.slice(4096, 8192), PASTE.slice(8192)]) driver.post(ann, ann.address, { text, date });
    await stage.start();
    expect((await stage.reaches("keep-0001", "done")).inputs.text).toBe(PASTE);
    await driver.repeat();
    await stage.say("last");
    expect((await stage.reaches("keep-0002", "done")).inputs.text).toBe("last");
  });
});
