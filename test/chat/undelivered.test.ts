import { expect, test } from "vitest";
import { DeliveryError } from "../../src/chat/platform-port.js";
import { workflow } from "../support/app.js";
import { writeFiles } from "../support/home.js";
import { openPlatform } from "./bare-platform.js";
import { gate, held, script } from "./stage.js";

const admins = () => ["irc:root"];
const refusal = new DeliveryError("the bot was blocked", { kind: "refused" });
const report = workflow("report", [script("make", "seq 3 > data.csv"), gate("review", { summaryFrom: "data.csv" })]);

test("a gate whose card is refused is told to the initiator and the admins, and can be resent", async () => {
  let isBlocked = true;
  const failure = (conversation) => isBlocked && conversation === "irc:boss" && refusal;
  const steps = [gate("review", { to: ["irc:boss"] })];
  const { app, say, sees, sent, receive } = await openPlatform(workflow("ship", steps), { admins, failure });
  await say("/ship");
  const told = () => sent.filter(({ text }) => text.includes("did not reach irc:boss"));
  await expect.poll(async () => (await app.store.outbox({ status: "failed" })).length).toBe(1);
  await expect.poll(() => app.store.pendingConversations()).toEqual([]);
  expect(
    told()
      .map(({ conversation }) => conversation)
      .sort(),
  ).toEqual(["irc:room", "irc:root"]);
  expect(told()[0].text).toMatch(/ship-0001 is waiting for a decision.*the bot was blocked/s);

  await receive({ kind: "press", action: told()[0].buttons[0].action });
  await expect.poll(() => told().length).toBe(4);
  isBlocked = false;
  await expect.poll(async () => (await app.store.outbox({ status: "failed" })).length).toBe(1);
  await receive({ kind: "press", action: told()[0].buttons[0].action });
  expect((await sees("Ship it?")).conversation).toBe("irc:boss");
});

test("many refused messages make one report for each run, and the admins hear once of a workflow", async () => {
  const tell = (id) => ({ id, kind: "capability", call: "send_message", with: { to: "irc:boss", text: id } });
  const failure = (conversation) => conversation === "irc:boss" && refusal;
  const files = workflow("news", [tell("one"), tell("two")], { concurrency: "queue" });
  const { app, say, sent } = await openPlatform(files, { admins, failure });
  await say("/news");
  await say("/news");
  await expect.poll(async () => (await app.store.outbox({ status: "failed" })).length).toBe(4);
  await expect.poll(() => app.store.pendingConversations()).toEqual([]);
  const told = sent.filter(({ text }) => text.includes("did not reach")).map(({ conversation }) => conversation);
  expect(told.sort()).toEqual(["irc:room", "irc:room", "irc:root"]);
});

test("a message to a platform that does not exist fails with a word, and goes out if the platform appears", async () => {
  const { app, say, sees, sent } = await openPlatform(workflow("ship", [gate("review", { to: ["telegarm:42"] })]), {
    admins,
  });
  await say("/ship");
  expect((await sees("did not reach telegarm:42")).text).toContain('no platform called "telegarm"');
  await expect.poll(() => app.store.pendingConversations()).toEqual([]);

  await say("/wf gates", { conversation: "irc:root", sender: { id: "irc:root" } });
  await expect.poll(() => sent.find(({ buttons }) => buttons?.[0]?.label === "Approve")?.conversation).toBe("irc:root");

  const late = [];
  const send = async (_conversation, { text }) => String(late.push(text));
  app.chat.attach({ name: "telegarm", markup: "plain", limits: { textLength: 400, fileBytes: 0 }, send });
  await expect.poll(() => late.join()).toContain("Ship it?");
});

test("someone whose access is withdrawn is sent nothing more, and the admins hear of the gate that waits", async () => {
  const steps = [held("wait"), gate("review", { dependsOn: ["wait"] })];
  const config = (allow) => ({ "cuegate.yaml": { admins: ["telegram:1"], telegram: { allow } } });
  const files = { ...workflow("ship", steps), ...config([1, 2]) };
  const { app, say, sees, sent } = await openPlatform(files, { name: "telegram" });
  await say("/ship", { conversation: "telegram:2", sender: { id: "telegram:2" } });
  await sees("Started ship-0001");
  writeFiles(app.config.home, config([1]));
  await expect.poll(() => app.config.platforms.telegram.allow).toEqual(["1"]);
  const before = sent.length;
  writeFiles(app.config.home, { released: "" });
  await sees("did not reach telegram:2");
  await expect.poll(() => app.store.pendingConversations()).toEqual([]);
  expect(sent.slice(before).map(({ conversation }) => conversation)).toEqual(["telegram:1"]);
  expect(await app.store.outbox({ status: "failed" })).toEqual([]);
});

test.each([
  ["is refused", refusal],
  ["breaks the client library", new TypeError("InputFile instances must be sent via grammY")],
  ["always gets a server error", new DeliveryError("500", { kind: "unreachable", mayHaveArrived: false })],
])("a file that %s is named instead, and the gate behind it arrives", async (_name, error) => {
  const { say, sees } = await openPlatform(report, { failure: (_conversation, { file }) => file && error });
  await say("/report");
  await sees("Ship it?");
  expect((await sees("could not be sent here")).text).toContain("data.csv");
});

test("a file is not given up for an outage that it had no part in", async () => {
  let tries = 0;
  const outage = new DeliveryError("down", { kind: "unreachable", mayHaveArrived: false });
  const failure = (_conversation, { file }) => (file || tries > 0) && tries++ < 4 && outage;
  const { say, sees, sent } = await openPlatform(report, { failure });
  await say("/report");
  await sees("Ship it?");
  expect(sent.flatMap(({ file }) => file?.name ?? [])).toEqual(["data.csv"]);
});
