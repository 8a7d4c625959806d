import { AsyncLocalStorage } from "node:async_hooks";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { STEP_TOOL_NAMES } from "../../adapters/openclaw/names.js";
import { createPlugin } from "../../adapters/openclaw/plugin.js";
import { Slot } from "../../adapters/openclaw/slot.js";
import { secretsNamedIn } from "../../src/definition/secrets.js";
import { awaitedBy } from "../../src/engine/awaited-events.js";
import { openApp, workflow } from "../support/app.js";
import { makeHome, writeFiles } from "../support/home.js";
import { standInHost } from "./stand-in-host.js";

const [OWNER, MEMBER, STRANGER] = ["1", "2", "3"];
const script = (id, run) => ({ id, kind: "script", run });
const greet = (fields) => workflow("greet", [script("say", "echo Greetings")], fields);
const gated = workflow("post", [
  script("draft", "echo Draft > draft.md"),
  { id: "review", kind: "gate", title: "Publish it?", summaryFrom: "draft.md", reviseTo: "draft" },
  script("publish", "echo Published"),
]);
const asking = (more) => workflow("ask", [{ id: "work", kind: "agent", prompt: "Work", ...more }]);

/** The service runs in the first copy of the plugin, and everything is called in the second. */
async function openHost(files, { start = true } = {}) {
  const home = makeHome(files);
  const channels = { telegram: { allowFrom: [OWNER, `tg:${MEMBER}`, "*"] } };
  const host = standInHost({ channels, commands: { ownerAllowFrom: [`telegram:${OWNER}`] } });
  const slot = new Slot();
  const [{ service }, copy] = [1, 2].map(() =>
    host.load(
      createPlugin(async () => host.sdk, slot),
      { home },
    ),
  );
  onTestFinished(() => service.stop());
  if (start) await service.start({ stateDir: home });
  let count = 0;
  const from = "telegram:group:-5";
  return {
    ...copy,
    home,
    host,
    service,
    wf: (line, more) =>
      copy.command({
        channel: "telegram",
        from,
        senderId: MEMBER,
        isAuthorizedSender: true,
        commandBody: `/wf ${line}`,
        ...more,
      }),
    async say(senderId, content, { replyToId, media, messageId = `m${count++}` } = {}) {
      const context = { channelId: "telegram", conversationId: "-5", senderId, sessionKey: "agent:main:group" };
      await copy.hooks.message_received({ from, content, messageId, media }, context);
      return (await copy.hooks.before_dispatch({ content, messageId, replyToId }, context)).handled;
    },
    press: (senderId, { action }, respond = {}) =>
      copy.presses.telegram({
        channel: "telegram",
        conversationId: "-5",
        senderId,
        callbackId: `c${count++}`,
        auth: { isAuthorizedSender: senderId !== STRANGER },
        callback: { payload: action.value.replace("cg:", ""), messageId: 1 },
        respond,
      }),
    async shown(text) {
      await expect.poll(() => host.sent.map((one) => one.text).join("\n")).toContain(text);
      return host.sent.findLast((one) => one.text.includes(text));
    },
    runs: async () =>
      (await (await openApp({}, { home, start: false })).store.runs({ limit: 20 })).map(({ run }) => run),
  };
}

function answerWith(host, { outcomes, messages = async () => [] }) {
  const requests = [];
  const deleted = [];
  Object.assign(host.subagent, {
    run: async (request) => ({ runId: String(requests.push(request)) }),
    waitForRun: async () => outcomes.shift() ?? new Promise(() => {}),
    getSessionMessages: async () => ({ messages: await messages() }),
    deleteSession: async ({ sessionKey }) => void deleted.push(sessionKey),
  });
  return { requests, deleted };
}

test("the manifest, the registration and the factory name the same tools, and a step's agent gets none", async () => {
  const { tools, toolNames } = await openHost();
  expect(toolNames).toEqual(JSON.parse(readFileSync("openclaw.plugin.json", "utf8")).contracts.tools);
  expect(tools({}).map(({ name }) => name)).toEqual(toolNames.filter((name) => !STEP_TOOL_NAMES.includes(name)));
  expect(tools({ sessionKey: "agent:main:subagent:cuegate-1" })).toEqual([]);
});

test("a stranger's press, reply, keyword and event change nothing, though the channel admits anyone", async () => {
  const triggers = [{ message: ["hello"] }, { event: "openclaw.message_received", when: { content: "ping" } }];
  const { wf, say, press, shown, runs, host, home } = await openHost({ ...gated, ...greet({ triggers }) });
  await wf("run post");
  const [approve, revise] = (await shown("Publish it?")).buttons;
  expect(host.sent.find(({ file }) => file)).toMatchObject({ to: "-5", file: { name: "draft.md", text: "Draft\n" } });
  expect(Buffer.byteLength(approve.action.value)).toBeLessThanOrEqual(50);
  await press(MEMBER, revise);
  const question = String(host.sent.indexOf(await shown("What should change")) + 1);

  expect(await press(STRANGER, approve)).toEqual({ handled: true });
  for (const text of ["Longer", "hello", "ping", "/greet"])
    expect(await say(STRANGER, text, { replyToId: question })).toBe(false);
  expect(await say(MEMBER, "Shorter", { replyToId: question })).toBe(true);
  await press(MEMBER, (await shown("round 2")).buttons[0]);
  await shown("Published");
  expect(await runs()).toMatchObject([{ id: "post-0001", status: "done" }]);
  expect(readdirSync(join(home, ".outgoing"))).toEqual([]);
});

const form = (fields, answer) =>
  workflow("order", [
    { id: "details", kind: "ask", title: "What will it be?", fields },
    script("book", `echo "Booked ${answer}"`),
  ]);
const SIZE = { name: "size", enum: ["small", "large"], required: true };
const NOTE = { name: "note", required: true };
const buttonOf = ({ buttons }, text) => buttons.find(({ label }) => label.includes(text));

test("a tap on an option answers an ask, and takes the buttons off its card", async () => {
  const { wf, press, shown } = await openHost(form([SIZE], "$WF_STEP_DETAILS_SIZE"));
  await wf("run order");
  const large = buttonOf(await shown("What will it be?"), "large");
  let cleared = 0;
  await press(MEMBER, large, { clearButtons: async () => cleared++ });
  await shown("Booked large");
  expect(cleared).toBe(1);
});

test("an ask is answered field by field, by a tap and by the next message of whoever was asked", async () => {
  const { wf, press, say, shown } = await openHost(form([SIZE, NOTE], "$WF_STEP_DETAILS_SIZE, $WF_STEP_DETAILS_NOTE"));
  await wf("run order");
  let cleared = 0;
  await press(MEMBER, buttonOf(await shown("What will it be?"), "Answer"), { clearButtons: async () => cleared++ });
  await press(MEMBER, buttonOf(await shown("✏️ What will it be?"), "small"));
  await shown("Reply to this message");
  expect([await say(STRANGER, "with ice"), await say(OWNER, "with milk")]).toEqual([false, false]);
  expect(await say(MEMBER, "no sugar")).toBe(true);
  await shown("Booked small, no sugar");
  expect(cleared).toBe(0);
});

test("an ask is answered by a command, which says what is wrong with a value", async () => {
  const { wf, shown } = await openHost(form([SIZE, NOTE], "$WF_STEP_DETAILS_SIZE, $WF_STEP_DETAILS_NOTE"));
  await wf("run order");
  await shown("What will it be?");
  await wf("answer order-0001 size=huge note=hot");
  await shown("Size needs a choice");
  await wf("answer order-0001 size=large note=hot");
  await shown("Booked large, hot");
});

test("the host's own list for commands overrules the channel's", async () => {
  const { say, host } = await openHost(greet());
  expect(await say(MEMBER, "/greet")).toBe(true);
  host.config.commands.allowFrom = { telegram: [OWNER] };
  host.sdk.resolveCommandAuthorization = ({ ctx }) => ({ isAuthorizedSender: ctx.SenderId === OWNER });
  expect([await say(MEMBER, "/greet"), await say(OWNER, "/greet")]).toEqual([false, true]);
});

test("the host keeps its own commands and ordinary talk, and a message brings its files", async () => {
  const reader = workflow("read", [script("cat", "ls uploads; cat uploads/*")], {
    triggers: [{ message: ["receipt"] }],
  });
  const stored = "bill---0b5f1c0e-52a5-4a47-8c5e-3f0f6f1f7a11.txt";
  const { say, shown, home } = await openHost({
    ...reader,
    ...workflow("status", [script("a", "true")]),
    [stored]: "Twelve",
  });
  for (const text of ["/status", "/start", "/report bees", "How are you?"]) expect(await say(MEMBER, text)).toBe(false);
  expect(await say(MEMBER, "A receipt", { media: [{ path: join(home, stored) }] })).toBe(true);
  await shown("bill.txt\nTwelve");
});

test("a tool acts with the rights of the person being answered", async () => {
  const pathed = workflow("open", [script("a", "true")], { inputs: [{ name: "folder", type: "path" }] });
  const { tools } = await openHost({ ...greet({ allow: [`telegram:${OWNER}`] }), ...gated, ...pathed });
  const as = (requesterSenderId, to) => (name, args) =>
    tools({ requesterSenderId, deliveryContext: to && { channel: "telegram", to } })
      .find((tool) => tool.name === `cuegate_${name}`)
      .execute("id", args)
      .then(
        ({ content }) => content[0].text,
        ({ message }) => `Error: ${message}`,
      );
  const [inGroup, inPrivate] = [as(MEMBER, "telegram:-5"), as(MEMBER, `telegram:${MEMBER}`)];
  for (const caller of [as(STRANGER, "telegram:-5"), as(undefined, "telegram:-5"), as()])
    expect(await caller("list")).toMatch(/^Error: .*may not use/);
  expect(await inGroup("run", { workflow: "greet" })).toMatch(/^Error: You are not among/);
  expect(await inGroup("run", { workflow: "open", inputs: { folder: "/" } })).toMatch(/^Error: .*only an admin/);
  expect(await inGroup("run", { workflow: "post" })).toContain("/wf approve post-0001");
  expect(await inPrivate("cancel", { run: "post-0001" })).toMatch(/^Error: There is no run/);
  expect(await inPrivate("status")).toBe('{"runs":[]}');
  expect(await as(OWNER, `telegram:${OWNER}`)("status")).toContain("post-0001");
});

test("the list of workflows gives away no session's system prompt", async () => {
  const helper = { name: "helper", mode: "session", description: "You are terse." };
  const { tools } = await openHost({ "workflows/helper.yaml": helper });
  const list = tools({ senderIsOwner: true }).find(({ name }) => name === "cuegate_list");
  const listed = async (containing) => JSON.parse((await list.execute("id", { containing })).content[0].text).workflows;
  expect(await listed("helper")).toEqual([expect.not.objectContaining({ description: expect.anything() })]);
  expect(await listed("terse")).toEqual([]);
});

const AS_OWNER = { requesterSenderId: OWNER, senderIsOwner: true };
const AS_AUTOMATION = { sessionKey: "agent:main:cron:nightly" };

test.each([
  ["an owner in a group", AS_OWNER, { to: "telegram:-9" }, false],
  ["an admin whom the host does not mark, in a group", { requesterSenderId: OWNER }, { to: "telegram:-9" }, false],
  ["an automation that reports to a group", AS_AUTOMATION, { to: "telegram:-9" }, false],
  ["an automation that reports to a member", AS_AUTOMATION, { to: "telegram:7" }, false],
  ["an owner in private", AS_OWNER, { to: `telegram:${OWNER}` }, true],
  ["an owner in private with a second bot", AS_OWNER, { to: `telegram:${OWNER}`, accountId: "work" }, true],
  ["an owner in the Control UI", { senderIsOwner: true }, { channel: "webchat", to: "main" }, true],
  ["an automation that reports to an owner", AS_AUTOMATION, { to: `telegram:${OWNER}` }, true],
  ["an automation that reports nowhere", AS_AUTOMATION, {}, true],
])("a tool has an admin's rights only where nobody else reads: %s", async (_, who, where, isAdmin) => {
  const { tools, wf } = await openHost({ ...gated, ...greet() });
  await wf("run post");
  const offered = tools({ ...who, deliveryContext: { channel: "telegram", ...where } });
  const call = async (name, args) =>
    (await offered.find((tool) => tool.name === `cuegate_${name}`).execute("id", args)).content[0].text;
  expect((await call("status")).includes("post-0001")).toBe(isAdmin);
  expect(await call("run", { workflow: "greet" })).toContain("Greetings");
});

test("an event that comes twice starts one run, and what our own runs do starts none", async () => {
  const { hooks, runs, shown, say } = await openHost(greet({ triggers: [{ event: "openclaw.*" }] }));
  const call = { toolName: "read", toolCallId: "a", runId: "r", result: { text: "x".repeat(1e6) } };
  await hooks.after_tool_call({ ...call, toolCallId: "ours" }, { sessionKey: "agent:main:subagent:cuegate-1" });
  await hooks.subagent_ended({ targetSessionKey: "agent:main:subagent:cuegate-1" }, {});
  await hooks.message_sent({ content: "Greetings" }, { channelId: "telegram" });
  await hooks.after_tool_call(call, { sessionKey: "agent:main:main" });
  await hooks.after_tool_call({ ...call, durationMs: 3 }, { sessionKey: "agent:main:main" });
  await say(MEMBER, "last");
  await shown("greet-0002");
  const [last, first] = await runs();
  expect([first.trigger.event, last.trigger.payload.content]).toEqual(["openclaw.after_tool_call", "last"]);
  expect(JSON.stringify(first.trigger.payload).length).toBeLessThan(11_000);
});

test("a start that fails is logged and tried again, and a later fault is not thrown at the host", async () => {
  const { wf, say, service, home, host, shown, hooks } = await openHost({
    ...greet({ triggers: [{ event: "openclaw.*" }] }),
    "cuegate.yaml": "history: [",
  });
  expect(host.logged.join()).toMatch(/did not start[\s\S]*cuegate\.yaml/);
  expect((await wf("list")).text).toContain("not running");
  expect(await say(MEMBER, "hello")).toBe(false);
  writeFiles(home, { "cuegate.yaml": "history: 5" });
  await wf("run greet");
  await shown("Greetings");

  host.config.commands.allowFrom = {};
  host.sdk.resolveCommandAuthorization = () => {
    throw new Error("the host broke");
  };
  expect(await say(MEMBER, "hello")).toBe(false);
  await hooks.session_start(undefined, undefined);
  expect((await wf("list", { commandBody: undefined })).text).toContain("could not do that");
  expect(host.logged.join()).toContain("the host broke");
  await service.stop();
  expect(
    await hooks.before_tool_call({ toolName: "read" }, { sessionKey: "agent:main:subagent:cuegate-1" }),
  ).toMatchObject({ block: true });
});

test("a command that comes before the service has started waits for it", async () => {
  const { wf, service, home, shown } = await openHost(greet(), { start: false });
  const early = wf("run greet");
  await service.start({ stateDir: home });
  expect(await early).toEqual({ suppressReply: true });
  await shown("Greetings");
});

test("a send that the host reports as failed is tried again", async () => {
  const { wf, host, shown } = await openHost(greet());
  host.outcomes.push({ status: "failed", error: new Error("connect ECONNREFUSED") });
  await wf("list");
  expect((await shown("greet")).text).not.toContain("repeat");
  expect(host.sent).toHaveLength(1);
});

test("a channel without buttons gets commands to copy, and the web chat gets its mail with the next command", async () => {
  const { wf, shown, runs } = await openHost(gated);
  const signal = { channel: "signal", from: "signal:+15550100", senderId: "+15550100", accountId: "work" };
  await wf("run post", signal);
  const card = await shown("Publish it?");
  expect(card).toMatchObject({ channel: "signal", to: "+15550100", accountId: "work", buttons: undefined });
  await wf(card.text.match(/Approve: `\/wf (press \S+)`/)[1], signal);
  await shown("Published");

  const web = { channel: "webchat", from: undefined, senderId: undefined, gatewayClientScopes: ["operator.admin"] };
  const { text } = await wf("run post", web);
  await expect.poll(async () => (await runs())[0].status).toBe("waiting");
  expect(text + (await wf("help", web)).text).toContain("Publish it?");
});

test("mail for a web chat that nobody has used yet waits for its first command, and is not called undelivered", async () => {
  const tell = { id: "tell", kind: "capability", call: "send_message", with: { to: "webchat:operator", text: "Hi" } };
  const { wf, shown, host } = await openHost({
    ...workflow("note", [tell]),
    ...workflow("slip", [{ ...tell, with: { to: "wbchat:operator", text: "Hi" } }]),
  });
  await wf("run note");
  // The look that finds the slip has passed the web chat's mail too.
  await wf("run slip");
  await shown("did not reach wbchat:operator");
  expect(host.sent.filter(({ text }) => text.includes("did not reach webchat"))).toEqual([]);
  const web = { channel: "webchat", from: undefined, senderId: undefined, gatewayClientScopes: ["operator.admin"] };
  expect((await wf("list", web)).text).toMatch(/Hi.*slip/s);
});

test("an agent step outlives the request that started it, waits out the host, and gets a long answer whole", async () => {
  const { wf, host, runs, shown } = await openHost(asking({ tools: [] }));
  const request = new AsyncLocalStorage();
  const whole = "word ".repeat(1000).trim();
  const usage = { input: 7, cacheRead: 3, output: 5 };
  const messages = async () => {
    if (request.getStore()) throw new Error("this request's authority is closed");
    return [
      { role: "assistant", usage },
      { role: "user" },
      { role: "assistant", content: [{ type: "text", text: whole }], usage },
    ];
  };
  const outcomes = [{ status: "timeout" }, { status: "ok", terminalReply: { text: `${whole.slice(0, 4095)}…` } }];
  const { requests, deleted } = answerWith(host, { outcomes, messages });
  await request.run("command", () => wf("run ask"));
  await shown("word word");
  expect(await runs()).toMatchObject([{ result: whole, usage: { inputTokens: 10, outputTokens: 5 } }]);
  expect(requests).toMatchObject([{ disableTools: true, deliver: false, sessionKey: deleted[0] }]);
});

test("a cut answer is never taken for the whole, and a cancelled step's session is ended", async () => {
  const { wf, host, shown, hooks } = await openHost(asking());
  const outcomes = [
    { status: "ok", terminalReply: { text: `${"x".repeat(4095)}…` } },
    { status: "error", error: "no credit" },
  ];
  const { requests, deleted } = answerWith(host, { outcomes, messages: () => Promise.reject(new Error("closed")) });
  await wf("run ask");
  await shown("Restart the gateway");
  await wf("run ask");
  await shown("no credit");
  await wf("run ask");
  await expect.poll(() => requests.length).toBe(3);
  const session = { sessionKey: requests[2].sessionKey };
  expect(hooks.resolve_exec_env(session)).toEqual({ CUEGATE_RUN: "ask-0003" });
  await wf("cancel ask-0003");
  await expect.poll(() => deleted).toContain(session.sessionKey);
  expect(await hooks.before_tool_call({ toolName: "read", params: { path: "a" } }, session)).toMatchObject({
    block: true,
  });
  expect(await hooks.before_tool_call({ toolName: "exec" }, { sessionKey: "agent:main:main" })).toBeUndefined();
});

test("a step waits for a gateway that is not ready, and a session that stayed is deleted at the next start", async () => {
  const { wf, host, service, home, shown } = await openHost(asking());
  const { deleted } = answerWith(host, { outcomes: [{ status: "ok", terminalReply: { text: "Worked" } }] });
  const ready = { ...host.subagent };
  host.subagent.run = async () => {
    host.subagent.run = ready.run;
    throw new Error("agent unavailable during gateway startup");
  };
  host.subagent.deleteSession = () => Promise.reject(new Error("sessions.delete unavailable during gateway restart"));
  await wf("run ask");
  await shown("Worked");
  await service.stop();
  Object.assign(host.subagent, ready);
  await service.start({ stateDir: home });
  await expect.poll(() => deleted).toHaveLength(1);
});

test("a host that is too old is named with the fix, in the log and to whoever sends a command", async () => {
  const { wf, host, service, home } = await openHost(greet(), { start: false });
  host.version = "2026.8.12";
  await service.start({ stateDir: home });
  const named = /OpenClaw 2026.8.12 is older than 2026.9.6.*openclaw update/;
  expect([host.logged.join(), (await wf("list")).text]).toEqual([
    expect.stringMatching(named),
    expect.stringMatching(named),
  ]);
});

test("the next start registers the home's own workflows, less the names that the host has", async () => {
  const own = ["weekly-report", "status", "weather", "pair"].map((name) => workflow(name, [script("a", "true")]));
  const { host, home } = await openHost(Object.assign({}, ...own));
  const registered = () =>
    host.load(
      createPlugin(async () => host.sdk, new Slot()),
      { home },
    ).commands;
  await expect.poll(registered).toEqual(["wf", "weekly_report"]);
});

test("what the person who was asked says next is the feedback, and nobody else's talk is", async () => {
  const { wf, say, press, shown, host } = await openHost(gated);
  await wf("run post");
  await press(MEMBER, (await shown("Publish it?")).buttons[1]);
  await shown("What should change");
  expect([await say(OWNER, "Lunch?"), await say(MEMBER, "Shorter")]).toEqual([false, true]);
  const [approve] = (await shown("round 2")).buttons;
  expect(await say(MEMBER, "Thanks")).toBe(false);
  await press(MEMBER, approve);
  await shown("Published");
  expect(host.sent.filter(({ text }) => text.includes("Approved by"))).toHaveLength(1);
});

test("a start need not compile the shipped workflows, as none has a trigger, an awaited event or a secret", async () => {
  const { catalog } = await openApp(greet(), { start: false });
  expect(catalog.list("own").map(({ name }) => name)).toEqual(["greet"]);
  const shipped = catalog.list().flatMap((entry) => (entry.shipped ? entry.plan : []));
  expect(shipped.length).toBeGreaterThan(0);
  expect(shipped.flatMap((plan) => [...plan.triggers, ...awaitedBy(plan), ...secretsNamedIn(plan)])).toEqual([]);
});

test("a card on Discord has buttons that survive a press, and says what to type once they have expired", async () => {
  const { wf, shown } = await openHost(gated);
  const discord = { channel: "discord", from: "discord:channel:8" };
  await wf("run post", discord);
  const { text, buttons } = await shown("If the buttons have expired");
  expect(buttons.map(({ reusable }) => reusable)).toEqual([true, true, true]);
  await wf(text.match(/Approve: `\/wf (press \S+)`/)[1], discord);
  await shown("Published");
});
