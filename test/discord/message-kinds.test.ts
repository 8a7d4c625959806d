import { expect, test } from "vitest";
import { openChat } from "../chat/contract/messages.js";
import { discordAdapter } from "./adapter.js";

const poll = { question: { text: "Lunch?" }, answers: [{ answer_id: 1, poll_media: { text: "Yes" } }] };
const alert = {
  id: "1",
  author: { id: "2", username: "Monitor", bot: true },
  content: "",
  attachments: [],
  embeds: [{ title: "Disk full", url: "https://a.example/", fields: [{ name: "Host", value: "db" }] }],
  components: [{ type: 17, components: [{ type: 10, content: "Act now" }] }],
};
const replyTo = (referenced_message) => ({ type: 19, message_reference: { message_id: "1" }, referenced_message });

test("stickers, polls, other bots' embeds and files' own names reach the workflow", async (context) => {
  const { driver, ann, turn } = await openChat(discordAdapter, context);
  const send = (content, fields) => driver.post(ann, ann.address, content, fields);
  send("", { sticker_items: [{ name: "Wave" }] });
  expect(await turn(1)).toBe("[Sticker: Wave]");
  send("", { poll });
  expect(await turn(2)).toBe("[Poll: Lunch?]\n- Yes");
  send(`<@${driver.me.id}>`, replyTo(alert));
  expect(await turn(3)).toMatch(
    /^\[In reply to "Monitor".*\n> Disk full\n> https:\/\/a.example\/\n> Host: db\n> Act now$/,
  );
  send("why?", replyTo(null));
  expect(await turn(4)).toContain("> [A message that the bot cannot read]");
  const [file] = send("", { files: [{ name: "message.txt", bytes: Buffer.from([0xff, 0xfe, 0x41, 0]) }] }).attachments;
  expect(await turn(5)).toContain("uploads/message.txt");
  send("", { attachments: [{ ...file, filename: "a1b2.pdf", title: "年度报告" }] });
  expect(await turn(6)).toContain("uploads/年度报告.pdf");
});
