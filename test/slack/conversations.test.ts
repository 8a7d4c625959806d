import { expect, test } from "vitest";
import { typedText } from "../../adapters/slack/mrkdwn.js";
import { richText, slackMarkup } from "../../adapters/slack/rich-text.js";
import { companion } from "../chat/contract/sessions.js";
import { agentOf, counted, gate, openStage, script } from "../chat/stage.js";
import { workflow } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { BOT } from "../support/slack/workspace.js";
import { slackAdapter } from "./adapter.js";

const echo = workflow("echo", [script("say", 'echo "got $WF_INPUT_TEXT"')], {
  inputs: [{ name: "text", required: true }],
  concurrency: "queue",
});

test.for([
  ["a &lt;b&gt; &amp;amp; *c*", "a <b> &amp; *c*"],
  [
    "<http://notes.md|notes.md> <https://a.test/?b=1&amp;c> <mailto:a@b.test|a@b.test>",
    "notes.md https://a.test/?b=1&c a@b.test",
  ],
  ["<https://a.test|the plan>", "the plan (https://a.test)"],
  ["ask <@U1> in <#C1|ops>, <!here> <!subteam^S1|@team>", "ask @Bob in #ops, @here @team"],
  ["to=<@U1|bob> in=<#C1|ops>", "to=slack:U1 in=slack:channel:C1"],
  ["to=<@U1>,<@U2>,<#C1|ops> thanks,<@U1>", "to=slack:U1,slack:U2,slack:channel:C1 thanks,@Bob"],
])("%s is read as it was typed", ([mrkdwn, typed]) => {
  expect(typedText(mrkdwn, { U1: "Bob" })).toBe(typed);
});

test("styles become rich text, and no words become a style", () => {
  const literal = "*a* _b_ <#C1> :smile: \ufdd0b \ufdd1x\ufdd2";
  const spans = [
    { text: "Hi", bold: true, href: "https://a.test/" },
    { text: `${literal}\n` },
    { text: "```", block: "" },
  ];
  expect(richText(slackMarkup(spans))[0].elements).toEqual([
    {
      type: "rich_text_section",
      elements: [
        { type: "link", url: "https://a.test/", text: "Hi", style: { bold: true } },
        { type: "text", text: "*a* _b_ <#C1> :smile: \ufffdb \ufffdx\ufffd" },
      ],
    },
    { type: "rich_text_preformatted", elements: [{ type: "text", text: "```" }] },
  ]);
});

test.concurrent("a mention counts once, and what others say in a channel starts nothing", async (context) => {
  const stage = await openStage(slackAdapter, context, echo);
  const { driver, ann, bob } = stage;
  const channel = driver.group();
  driver.post(ann, channel, "wf run echo not for the bot");
  driver.post(ann, channel, `<@${BOT}> wf run echo for <@${bob.id}>`);
  driver.emit({
    type: "message",
    subtype: "channel_topic",
    channel: channel.slice(14),
    user: ann.id,
    ts: "1.1",
    text: `<@${BOT}> wf list`,
  });
  await stage.sees("got for @Bob", channel);
  await until(() => driver.socket.unacknowledged() === 0, "every acknowledgement");
  await stage.delivered();
  expect(await stage.runIds()).toEqual(["echo-0001"]);
  expect(stage.texts(channel).join()).not.toContain("checkup");
});

test.concurrent("in a thread, a question is answered by the next message of whoever was asked", async (context) => {
  const stage = await openStage(slackAdapter, context, echo);
  const thread = stage.driver.thread();
  await stage.say("/wf run echo", stage.ann, thread);
  await stage.sees("Reply to this", thread);
  await stage.delivered();
  await stage.say("not mine", stage.bob, thread);
  await stage.say("mine", stage.ann, thread);
  await stage.sees("got mine", thread);
  expect(stage.texts(thread).join()).not.toContain("someone else");
});

test.concurrent("a mention in a thread brings the message that the thread is about", async (context) => {
  const { turns, files, options } = companion();
  const stage = await openStage(slackAdapter, context, files, options);
  const thread = stage.driver.thread();
  await stage.ask("/wf bind pal", "now goes to pal", stage.ann, thread);
  stage.driver.post(stage.ann, thread, `<@${BOT}> explain`);
  await stage.sees("answer 1", thread);
  expect(turns[0].prompt).toMatch(/explain\n\n\[In reply to "Carol".*\n> A topic/);
});

test.concurrent("a workflow's own slash command and a renamed /wf both work", async (context) => {
  const stage = await openStage(slackAdapter, context, echo);
  stage.driver.command(stage.ann, stage.ann.address, "/echo", "one");
  await stage.sees("got one");
  stage.driver.command(stage.ann, stage.ann.address, "/cuegate", "run echo two");
  await stage.sees("got two");
  // The shipped session of this name has no command of its own.
  stage.driver.command(stage.ann, stage.ann.address, "/assistant", "run echo three");
  await stage.sees("got three");
});

test.concurrent("a channel may be written by its id alone", async (context) => {
  let channel = "";
  const stage = await openStage(slackAdapter, context, ({ driver }) => {
    channel = driver.group();
    return workflow("news", [counted("tell")], {
      notify: channel.replace("channel:", ""),
      triggers: [{ event: "go" }],
    });
  });
  await stage.app.emit("go");
  await stage.sees("tell 1", channel);
});

test.concurrent("an envelope is acknowledged only once what it asks for is stored", async (context) => {
  const stage = await openStage(slackAdapter, context, workflow("ship", [gate("review")]));
  const { app, driver } = stage;
  const { receive } = app.chat;
  let store: (() => void) | undefined;
  app.chat.receive = (incoming) => new Promise((resolve) => (store = () => resolve(receive(incoming))));
  await stage.say("/wf run ship");
  await until(() => store, "the command");
  await driver.ready();
  expect(driver.acknowledgements).toEqual([]);
  store();
  await until(() => driver.acknowledgements.length === 1, "the acknowledgement");
  expect(await stage.runIds()).toEqual(["ship-0001"]);
});

test.concurrent("a form that comes too late to open is put behind a button", async (context) => {
  const stage = await openStage(slackAdapter, context, echo);
  const interaction = await stage.say("/wf run echo");
  interaction.sentAt -= 3000;
  await until(() => stage.driver.notices(stage.ann).length > 0, "a button");
  await stage.driver.answer(stage.ann, stage.ann.address, "late");
  await stage.sees("got late");
});

test.concurrent("a message with more styles than Slack takes arrives without them", async (context) => {
  const agents = { default: agentOf(() => "**x** `y`\n\n".repeat(150)) };
  const stage = await openStage(slackAdapter, context, workflow("write", [{ id: "w", kind: "agent", prompt: "Go" }]), {
    agents,
  });
  await stage.say("/wf run write");
  await until(
    () => stage.texts().join(" ").match(/x y/g)?.length === 150,
    () => stage.texts().join("\n"),
  );
  expect(stage.driver.writes.map(({ status }) => status)).toContain(400);
});

test.concurrent("while Slack takes no edits, a pressed card is still closed, and its run's result follows", async (context) => {
  const stage = await openStage(slackAdapter, context, workflow("ship", [gate("review"), counted("finish")]));
  const { driver, bob } = stage;
  await stage.say("/wf run ship");
  const card = await stage.card();
  driver.inject({ kind: "rate-limit", seconds: 60, on: "edit", conversation: bob.address });
  await stage.say("/wf run ship", bob);
  await stage.press(await stage.card("", bob.address), "Reject", bob);
  await until(() => driver.writes.some(({ status }) => status === 429), "a 429");
  await stage.press(card, "Approve");
  await stage.sees("Approved by Ann");
  await stage.sees("finish 1");
});

test.concurrent("a reply to the bot's message brings all its words, and not only the notification's", async (context) => {
  const { turns, files, options } = companion();
  const long = workflow("long", [script("say", "seq 300; echo '<end> &amp;'")]);
  const stage = await openStage(slackAdapter, context, { ...files, ...long }, options);
  await stage.ask("/wf bind pal", "now goes to pal");
  await stage.say("/wf run long");
  stage.driver.reply(stage.ann, await stage.sees("<end>"), "why?");
  await stage.sees("answer 1");
  expect(turns[0].prompt).toContain("> 300\n> <end> &amp;");
});

test.concurrent("a refused press in a thread is answered there, to its sender alone", async (context) => {
  const stage = await openStage(slackAdapter, context, workflow("ship", [gate("review")]));
  const thread = stage.driver.thread();
  await stage.say("/wf run ship", stage.ann, thread);
  await stage.pressAndHear(await stage.card("", thread), "Approve", "not allowed", stage.eve);
  expect(stage.driver.workspace.notices.get(stage.eve.id)).toMatchObject([{ conversation: thread }]);
});
