import { expect, test } from "vitest";
import { checkSlack } from "../../adapters/slack/check.js";
import { gate, openStage, script } from "../chat/stage.js";
import { workflow } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { APP_TOKEN, BOT_TOKEN } from "../support/slack/workspace.js";
import { startSlackServer } from "../support/slack-server.js";
import { slackAdapter } from "./adapter.js";

const draft = script("draft", "echo words > draft.md");
const ship = workflow("ship", [draft, gate("review", { summaryFrom: "draft.md" })]);
const without = (scope) => (server) => (server.settings.scopes = server.settings.scopes.filter((one) => one !== scope));
const logs = (stage, wanted) =>
  until(
    () => stage.logged.find((line) => wanted.test(line)),
    () => `${wanted} in ${stage.logged}`,
  );

test.concurrent.for([
  [{}, () => {}, []],
  [{ token: "xoxb-wrong" }, () => {}, [/bot token \(invalid_auth\).*SLACK_BOT_TOKEN/]],
  [{ token: APP_TOKEN, appToken: BOT_TOKEN }, () => {}, [/bot token.*xoxb-/, /app-level token.*xapp-/]],
  [{}, without("files:write"), [/lacks the scope files:write, so the bot cannot send files.*reinstall/]],
])("the check names what is wrong, with its fix: %#", async ([given, prepare, expected], context) => {
  const server = await startSlackServer();
  context.onTestFinished(server.close);
  prepare(server);
  const findings = await checkSlack({ ...server.config([]).slack, ...given }, {});
  const errors = findings.filter(({ level }) => level !== "ok").map(({ message, fix }) => `${message} ${fix}`);
  expect(errors).toEqual(expected.map((one) => expect.stringMatching(one)));
  expect(await server.socket.isConnected()).toBe(false);
});

test.concurrent.for([
  ["appToken", /refused the app-level token.*SLACK_APP_TOKEN/s],
  ["botToken", /refused the bot token.*SLACK_BOT_TOKEN/s],
])("a wrong %s is named once, in the log and to the admins, and the bot recovers", async ([field, wanted], context) => {
  const stage = await openStage(slackAdapter, context);
  const { settings, socket } = stage.driver;
  const right = settings[field];
  settings[field] = "revoked";
  socket.drop();
  await logs(stage, wanted);
  if (field === "appToken") await stage.sees(wanted, stage.root.address);
  settings[field] = right;
  await stage.driver.ready();
  await stage.ask("/wf gates", "No gate");
  await stage.sees(wanted, stage.root.address);
  expect(stage.texts(stage.root.address)).toHaveLength(1);
});

test.concurrent("a missing scope is named, and the file that it stops does not hold up the gate", async (context) => {
  const stage = await openStage(slackAdapter, context, ship, { prepare: without("files:write") });
  await logs(stage, /files:write.*OAuth & Permissions/);
  await stage.sees(/files:write.*reinstall/s, stage.root.address);
  await stage.say("/wf run ship");
  await stage.card("words");
  await stage.sees("📎");
});

test.concurrent("where uploads are forbidden, the gate comes all the same", async (context) => {
  const stage = await openStage(slackAdapter, context, ship);
  stage.driver.settings.refusesUploads = true;
  await stage.say("/wf run ship");
  await stage.card("words");
  await logs(stage, /draft.md could not be sent.*file_uploads_disabled/);
});

test.concurrent("Slack's sign-in page is not taken for an attachment", async (context) => {
  const read = workflow("read", [script("cat", "true")], { inputs: [{ name: "doc", type: "file" }] });
  const stage = await openStage(slackAdapter, context, read, { prepare: without("files:read") });
  await stage.say("/wf run read", stage.ann, stage.ann.address, [{ name: "a.txt", bytes: Buffer.from("a") }]);
  await stage.sees(/a\.txt.*files:read/s);
  expect(await stage.runIds()).toEqual([]);
});

test.concurrent("a channel that the bot is not in is named to the sender, the admins and the log", async (context) => {
  const stage = await openStage(slackAdapter, context, workflow("ship", [gate("review")]));
  const channel = stage.driver.group({ hasBot: false });
  await stage.ask("/wf run ship", /not in this channel.*\/invite/, stage.ann, channel);
  const report = await stage.sees(/not in this channel.*\/invite/, stage.root.address);
  await logs(stage, /not_in_channel.*\/invite/);
  stage.driver.workspace.channels.get(channel.split(":")[2]).hasBot = true;
  await stage.press(report, "Resend", stage.root);
  await stage.card("Ship it?", channel);
});

test.concurrent("a renewed connection is opened again, and a Socket Mode that is off is named", async (context) => {
  const stage = await openStage(slackAdapter, context);
  stage.driver.socket.disconnect("refresh_requested");
  await stage.say("wf gates");
  await stage.sees("No gate");
  expect(stage.logged).toEqual([]);
  stage.driver.socket.disconnect("link_disabled");
  await stage.sees(/Socket Mode is switched off.*Switch it on/s, stage.root.address);
});

test.concurrent("a form from a channel that the bot is not in is answered in private", async (context) => {
  const inputs = [{ name: "topic", required: true }];
  const stage = await openStage(slackAdapter, context, workflow("note", [script("say", "true")], { inputs }));
  const channel = stage.driver.group({ hasBot: false });
  await stage.say("/wf run note", stage.ann, channel);
  await stage.driver.answer(stage.ann, channel, "tides");
  await stage.sees("Started note-0001");
});
