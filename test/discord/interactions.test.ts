import { PermissionFlagsBits } from "discord.js";
import { describe, expect, test } from "vitest";
import { companion } from "../chat/contract/sessions.js";
import { agentOf, counted, gate, held, openStage, script } from "../chat/stage.js";
import { workflow } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { RESPONSE } from "../support/discord/interaction-routes.js";
import { discordAdapter } from "./adapter.js";

const ship = workflow("ship", [counted("draft"), gate("review", { reviseTo: "draft" }), counted("finish")]);
const reader = (inputs = [], more = []) =>
  workflow("read", [...more, script("read", 'cat "$WF_INPUT_DOC"')], {
    sequential: true,
    inputs: [{ name: "doc", type: "file", required: true }, ...inputs],
  });
const doc = { name: "doc.txt", bytes: Buffer.from("the contents") };

/** Makes admission last until the returned function is called. */
function holdDownloads(driver) {
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  driver.settings.beforeDownload = () => released;
  return release;
}

describe.concurrent("interactions", () => {
  test("a slow admission is acknowledged once and in time, and the result does without the token", async (context) => {
    const stage = await openStage(discordAdapter, context, reader([], [held("wait")]));
    const { ann, driver } = stage;
    const release = holdDownloads(driver);
    const interaction = await driver.invoke(ann, ann.address, "read", { doc });
    expect((await until(() => interaction.response, "a response")).type).toBe(RESPONSE.thinking);
    expect(await stage.runIds()).toEqual([]);
    driver.settings.skewMs += 5000;
    release();
    await until(() => driver.notices(ann).join().includes("Started read-0001"), "the deferred answer");
    driver.settings.skewMs += 20 * 60_000;
    stage.release();
    await stage.sees("the contents");
    expect(driver.calls.filter(({ route }) => route.includes("token}")).map(({ status }) => status)).toEqual([
      204, 200,
    ]);
  });

  test("a form that comes too late to be a modal is put behind a button", async (context) => {
    const stage = await openStage(discordAdapter, context, reader([{ name: "tone", required: true }]));
    const { ann, driver } = stage;
    const release = holdDownloads(driver);
    const interaction = await driver.invoke(ann, ann.address, "wf run", { workflow: "read", file: doc });
    await until(() => interaction.response, "a response");
    release();
    await driver.submit(ann, ["warm"]);
    await stage.sees("the contents");
  });

  test("missing inputs are asked for five to a modal, within Discord's lengths", async (context) => {
    const names = [..."abcdefg"];
    const inputs = names.map((name) => ({ name, required: true, description: "A long description. ".repeat(20) }));
    const name = "a-workflow-whose-name-is-longer-than-any-modal-title";
    const stage = await openStage(discordAdapter, context, workflow(name, [counted("work")], { inputs }));
    const { ann, driver } = stage;
    await stage.say(`/wf run ${name}`);
    expect((await driver.form(ann)).components).toHaveLength(5);
    await driver.submit(ann, ["1", "2", "3", "4", "two\nlines"]);
    await driver.submit(ann, ["6", "7"]);
    const { inputs: given } = await stage.reaches(`${name}-0001`, "done");
    expect(Object.values(given)).toEqual(["1", "2", "3", "4", "two\nlines", "6", "7"]);
  });

  test("a missing file is asked for in the channel, and an expired link is reported", async (context) => {
    const stage = await openStage(discordAdapter, context, reader());
    const { ann, driver } = stage;
    const group = driver.group();
    await stage.say("/wf run read", ann, group);
    const question = await stage.sees("doc", group);
    driver.settings.beforeDownload = async () => driver.expireAttachments();
    driver.reply(ann, question, "", [doc]);
    await stage.sees("could not be downloaded", group);
    driver.settings.beforeDownload = async () => {};
    driver.reply(ann, question, "", [doc]);
    await stage.sees("the contents", group);
  });

  test("/wf revise without feedback opens the modal, and one left open cannot revise a later round", async (context) => {
    const stage = await openStage(discordAdapter, context, ship);
    const { ann, bob, driver } = stage;
    const group = driver.group();
    await stage.say("/wf run ship", ann, group);
    await stage.press(await stage.card("", group), "Revise", bob);
    await driver.form(bob);
    await stage.say("/wf revise ship-0001", ann, group);
    await driver.submit(ann, ["shorter"]);
    await stage.card("round 2", group);
    await stage.told(() => driver.submit(bob, ["longer"]), "already sent back", bob, group);
    expect(stage.runsOf("draft")).toBe(2);
  });

  test("an option's text stays text, even when it looks like another option", async (context) => {
    const stage = await openStage(discordAdapter, context, ship);
    const { ann, driver } = stage;
    const feedback = 'gate=wide is wrong, and so is "round=9" in \\"a\\" C:\\';
    await stage.say("/wf run ship");
    await stage.card();
    await driver.invoke(ann, ann.address, "wf revise", { run: "ship-0001", feedback });
    await stage.card("round 2");
    expect((await stage.app.store.gates({ run: "ship-0001" }))[0].decision.feedback.trim()).toBe(feedback);
  });

  test("a private answer keeps its styles, is split when long, and is attached when very long", async (context) => {
    const many = (count, prefix) =>
      Object.assign({}, ...Array.from({ length: count }, (_, index) => workflow(`${prefix}-${index}`, [counted("a")])));
    const stage = await openStage(discordAdapter, context, many(70, "x".repeat(30)));
    const { ann, bob, driver } = stage;
    const group = driver.group();
    await stage.ask("/wf list", "write-and-review", ann, group);
    await until(
      () =>
        driver
          .notices(ann)
          .join()
          .match(/`x+-\d+`/g).length === 70,
      "the whole list",
    );
    expect(driver.notices(ann).length).toBeGreaterThan(1);
    stage.write(many(130, "y".repeat(50)));
    const interaction = await driver.invoke(bob, group, "wf list");
    const { files } = await until(() => interaction.replies[0], "a reply");
    expect(String(files[0].bytes).match(/[xy]+-\d+/g)).toHaveLength(200);
    expect(stage.texts(group)).toEqual([]);
  });

  test("someone who starts a run where the bot cannot post is told so at once", async (context) => {
    const stage = await openStage(discordAdapter, context, ship);
    const { ann, eve, driver } = stage;
    const [group, thread] = [driver.group(), driver.thread()];
    for (const place of [group, thread]) driver.channel(place).denied = PermissionFlagsBits.SendMessagesInThreads;
    expect(await stage.ask("/wf status", "Nothing has run", ann, group)).not.toContain("cannot post");
    expect(await stage.ask("/wf run ship", "not allowed", eve, thread)).not.toContain("cannot post");
    await stage.ask("/wf run ship", /Started ship-0001.*cannot post here.*SendMessagesInThreads/s, ann, thread);
    await until(async () => (await stage.app.store.outbox({ status: "failed" })).length > 0, "a refusal");
  });

  test("a role allows its members in the server, for as long as they hold it", async (context) => {
    const role = "1234567890123456789";
    const files = ({ driver }) => {
      const { token, apiRoot } = driver;
      return { ...ship, "cuegate.yaml": `discord: { token: ${token}, apiRoot: "${apiRoot}", allowRoles: [${role}] }` };
    };
    const stage = await openStage(discordAdapter, context, files);
    const { ann, eve, driver } = stage;
    const group = driver.group();
    driver.setRoles(ann, ["1", role]);
    driver.setRoles(eve, ["1234567890123456800"]);
    await stage.ask("/wf run ship", "not allowed", ann);
    await stage.told(() => driver.invoke(eve, group, "ship"), "not allowed", eve, group);
    driver.post(ann, group, "/wf run ship");
    const card = await stage.card("", group);
    expect(await driver.complete(ann, group, "wf status", "run", "")).toEqual(["ship-0001"]);
    await stage.press(card, "Revise");
    await driver.form(ann);
    driver.setRoles(ann, []);
    await stage.told(() => driver.submit(ann, ["shorter"]), "not allowed", ann, group);
    await stage.pressAndHear(card, "Approve", "not allowed");
    expect([await stage.runIds(), stage.runsOf("draft"), stage.runsOf("finish")]).toEqual([["ship-0001"], 1, 0]);
  });

  test("the server's own id, as a role, allows every member", async (context) => {
    const files = ({ driver }) => ({
      "cuegate.yaml": { discord: { ...driver.config([]).discord, allowRoles: [driver.guild] } },
    });
    const stage = await openStage(discordAdapter, context, files);
    expect(await stage.ask("/wf status", /./, stage.eve, stage.driver.group())).toContain("Nothing has run");
  });

  test("every send, edit and private reply switches pings off", async (context) => {
    const words = "{{steps.write.result}}";
    const steps = [
      { id: "write", kind: "agent", prompt: "Write", out: "out.md" },
      gate("review", { title: words, summaryFrom: "out.md" }),
      script("fail", 'echo "$WF_STEP_WRITE_RESULT" >&2; exit 1'),
    ];
    const agents = { default: agentOf(() => "@everyone <@&123456789012345678>") };
    const stage = await openStage(discordAdapter, context, workflow("loud", steps), { agents });
    await stage.ask("/wf run @everyone", "@everyone");
    await stage.say("/wf run loud");
    await stage.press(await stage.card("@everyone"), "Approve");
    await stage.sees(/ended with failures.*@everyone/s);
    await stage.delivered();
    const messages = stage.driver.calls
      .map(({ body }) => body?.data ?? body)
      .filter((body) => body && "content" in body);
    expect(new Set(messages.map(({ allowed_mentions }) => JSON.stringify(allowed_mentions)))).toEqual(
      new Set(['{"parse":[]}']),
    );
  });
});

describe.concurrent("messages", () => {
  test("without the message intent, commands, mentions and direct messages work, and the bot says so", async (context) => {
    const { turns, files, options } = companion();
    const prepare = ({ settings }) => Object.assign(settings, { messageContent: false });
    const stage = await openStage(discordAdapter, context, files, { ...options, prepare });
    const { ann, eve, driver } = stage;
    const group = driver.group();
    expect(await stage.ask("/wf bind pal", "now goes to pal")).not.toContain("mention");
    await stage.ask("hello", "answer 1");
    expect(await stage.ask("/wf bind pal", "now goes to pal", ann, group)).toContain("only messages that mention me");
    expect(await stage.ask("/wf bind pal", "not allowed", eve, group)).not.toContain("mention");
    await stage.say("unheard", ann, group);
    await stage.ask(`<@${driver.me.id}> heard`, "answer 2", ann, group);
    expect(turns.map(({ prompt }) => prompt.split("\n").at(-1))).toEqual(["hello", "heard"]);
    await stage.restart();
    await until(() => stage.logged.join().includes("Switch on Message Content Intent"), "a warning");
  });

  test("a session in a thread shows typing, and ignores bots, webhooks and notices", async (context) => {
    const { turns, files, options } = companion(() => until(() => stage.driver.channel(thread).typed, "typing"));
    const stage = await openStage(discordAdapter, context, files, options);
    const { ann, driver } = stage;
    const thread = driver.thread();
    await stage.ask("/wf bind pal", "now goes to pal", ann, thread);
    driver.post(ann, thread, "from a bot", { author: { id: ann.id, username: "ann", bot: true } });
    driver.post(ann, thread, "from a webhook", { webhook_id: "1" });
    driver.post(ann, thread, "a new name", { type: 4 });
    await stage.say("in the parent", ann, `discord:${driver.channel(thread).parent}`);
    await stage.ask("hello", "answer 1", ann, thread);
    expect(turns.map(({ prompt }) => prompt.split("\n").at(-1))).toEqual(["hello"]);
  });

  test("a direct message or a mention that starts nothing gets a hint, and other talk gets none", async (context) => {
    const stage = await openStage(discordAdapter, context);
    const { ann, driver } = stage;
    const group = driver.group();
    await stage.ask("hello?", "That starts nothing");
    await stage.say("lunch, anyone?", ann, group);
    await stage.ask(`<@${driver.me.id}> /wf status`, "Nothing has run", ann, group);
    await stage.ask(`<@${driver.me.id}> hello?`, "That starts nothing", ann, group);
    expect(stage.texts(group)).toHaveLength(2);
  });

  test("a decision that was typed before the card was shown does not count", async (context) => {
    const stage = await openStage(discordAdapter, context, ship);
    const { ann, driver } = stage;
    const timestamp = new Date().toISOString();
    await stage.say("/wf run ship");
    await stage.card();
    await stage.told(
      () => driver.post(ann, ann.address, "/wf approve ship-0001", { timestamp }),
      "card",
      ann,
      ann.address,
    );
    expect((await stage.app.engine.view("ship-0001")).status).toBe("waiting");
  });
});
