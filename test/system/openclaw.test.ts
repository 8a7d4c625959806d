import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { workflow } from "../support/app.js";
import { askAndEdit } from "../support/ask-and-edit.js";
import { cuegateJson } from "../support/command.js";
import { serveModel, toolCall } from "../support/model.js";
import { startTelegramServer } from "../support/telegram-server.js";
import { GATEWAY_TOKEN, setUpGateway } from "./openclaw-gateway.js";

const LONG_DRAFT = `First draft. ${"Bees dance. ".repeat(500)}The end.`;
const TRICKY = [
  "a_b_c 2 * 3 Array<string> & <think>seen</think> <b>bold?</b>",
  "MEDIA:secret.png",
  "[[reply_to_current]] stays",
];
const NEW_FILE = `name: hello\nsteps:\n  - id: say\n    kind: script\n    run: '[[ -n "<b>" ]] || echo "<think>hello</think>"'\n`;

const script = (id, run) => ({ id, kind: "script", run });
const files = {
  ...workflow(
    "report",
    [
      script("count", "echo x >> counted; env > env.txt"),
      {
        id: "draft",
        kind: "agent",
        dependsOn: ["count"],
        role: "writer",
        prompt: "Write about {{input.topic}}",
        out: "report.md",
      },
      { id: "review", kind: "gate", title: "Publish the report?", summaryFrom: "report.md", reviseTo: "draft" },
      script("publish", 'echo "Published: $(cat report.md)"'),
    ],
    {
      workspace: "report",
      inputs: [{ name: "topic", required: true }],
      roles: { writer: { identity: "You are the house writer." } },
    },
  ),
  ...workflow("noted", [script("say", 'echo "Noted: $WF_INPUT_TEXT"')], {
    inputs: [{ name: "text" }],
    triggers: [
      {
        event: "openclaw.message_received",
        when: { content: "ping" },
        inputs: { text: "{{trigger.payload.content}}" },
        reply: true,
      },
    ],
  }),
  ...workflow("audit", [script("log", 'echo "$WF_INPUT_TOOL" >> calls')], {
    quiet: true,
    inputs: [{ name: "tool" }],
    triggers: [{ event: "openclaw.after_tool_call", inputs: { tool: "{{trigger.payload.toolName}}" } }],
  }),
  ...workflow("sent", [script("log", 'echo "$WF_INPUT_TEXT" >> texts')], {
    quiet: true,
    inputs: [{ name: "text" }],
    triggers: [{ event: "openclaw.message_sent", inputs: { text: "{{trigger.payload.content}}" } }],
  }),
  ...workflow("greet", [script("say", "echo Greetings")]),
  ...workflow("tricky", [script("say", "cat text")], { workspace: "tricky" }),
  "workspaces/tricky/text": TRICKY.join("\n"),
  ...workflow("chores", [{ id: "work", kind: "agent", prompt: "Do the chores" }]),
  ...workflow("slow", [{ id: "work", kind: "agent", prompt: "Take your time" }]),
  ...workflow("patient", [{ id: "work", kind: "agent", prompt: "Hold on" }]),
  ...workflow("curious", [{ id: "work", kind: "agent", prompt: "Find the colour", tools: ["ask"] }]),
  ...workflow("nightly", [script("say", "echo Swept")]),
  ...workflow("count", [script("say", 'wc -c < "$WF_INPUT_DOC"')], { inputs: [{ name: "doc", type: "file" }] }),
  ...workflow("peek", [
    { id: "call", kind: "capability", call: "call_tool", with: { server: "openclaw", tool: "sessions_list" } },
  ]),
  ...workflow("shell", [
    {
      id: "call",
      kind: "capability",
      call: "call_tool",
      with: { server: "openclaw", tool: "exec", arguments: { command: "true" } },
    },
  ]),
  ...workflow("held", [{ id: "review", kind: "gate", title: "Go on?", summary: "Ready" }]),
  ...askAndEdit,
};

let releaseSlow = (_answer) => {};
const slowAnswer = new Promise((resolve) => (releaseSlow = resolve));

let releaseHeld = (_answer) => {};
const heldAnswer = new Promise((resolve) => (releaseHeld = resolve));

function answer({ messages }) {
  const asked = messages.findLastIndex(
    ({ role, text }) =>
      role === "user" &&
      /Hold on|in French|the colour|Sweep|Write about|chores|your time|# The request|please|ping/.test(text),
  );
  const prompt = messages[asked]?.text ?? "";
  const results = messages.slice(asked).filter(({ role }) => role === "tool");
  if (prompt.includes("# The request")) return `\`\`\`yaml\n${NEW_FILE}\`\`\``;
  if (prompt.includes("Write about")) return prompt.includes("Make it shorter") ? "Short draft." : LONG_DRAFT;
  if (prompt.includes("your time")) return slowAnswer;
  if (prompt.includes("in French")) return "Bonjour.";
  if (prompt.includes("Hold on")) return prompt.includes("interrupted") ? heldAnswer : slowAnswer;
  if (prompt.includes("the colour")) {
    const ask = toolCall("tool_call", {
      id: "cuegate_ask",
      args: { question: "Which colour?", options: ["Red", "Teal"] },
    });
    return results.length === 0 ? ask : `It is ${results[0].text.match(/answered: (\w+)/)?.[1]}.`;
  }
  if (prompt.includes("Sweep"))
    return results.length === 0
      ? toolCall("tool_call", { id: "cuegate_run", args: { workflow: "nightly" } })
      : "NO_REPLY";
  if (prompt.includes("chores")) {
    const calls = [
      toolCall("write", { path: "mine.txt", content: "written" }),
      toolCall("tool_call", { id: "sessions_list", args: {} }),
      toolCall("exec", { command: 'echo "$CUEGATE_RUN" > run.txt' }),
    ];
    return calls[results.length] ?? "Chores done.";
  }
  if (!prompt.includes("please")) return "Host reply.";
  return results.length === 0
    ? toolCall("tool_call", { id: "cuegate_run", args: { workflow: "greet" } })
    : "Host relayed.";
}

const telegram = await startTelegramServer();
Object.assign(telegram.settings, { privacy: false, menuBytes: Infinity });
const [ada, ben, eve] = ["Ada", "Ben", "Eve"].map((name) => telegram.person(name));
const model = await serveModel(answer);
let gateway: Awaited<ReturnType<typeof setUpGateway>>;

beforeAll(async () => {
  gateway = await setUpGateway({
    server: telegram,
    model,
    owner: ada,
    members: [ben],
    files,
    more: { tools: { profile: "coding" } },
  });
  await gateway.start();
});

afterEach(({ task }) => {
  if (task.result.state === "fail")
    console.error(
      gateway
        .output()
        .split("\n")
        .slice(-40)
        .map((line) => line.slice(0, 300))
        .join("\n"),
    );
});

afterAll(async () => {
  releaseSlow("Too late.");
  await gateway?.remove();
  await Promise.all([telegram.close(), model.stop()]);
});

const texts = (conversation) => telegram.messages(conversation).map(({ text }) => text.replaceAll("\u200b", ""));
const inWorkspace = (path) => join(gateway.cuegateHome, "workspaces", path);
const read = (path) => readFileSync(inWorkspace(path), "utf8");
const runsOf = (name) => cuegateJson(gateway.cuegateHome, ["runs", name]);

async function shown(conversation, text) {
  await expect.poll(() => texts(conversation).join("\n")).toContain(text);
  return telegram.messages(conversation)[texts(conversation).findLastIndex((one) => one.includes(text))];
}

function replyTo(message, person, text) {
  const chat = { id: Number(message.conversation.split(":")[1]), type: "group", title: "Team" };
  const original = {
    message_id: Number(message.id),
    date: Math.floor(Date.now() / 1000),
    chat,
    from: telegram.me,
    text: message.text,
  };
  telegram.post(person, message.conversation, { text, reply_to_message: original });
}

test("command, agent step, file, revise, restart, approve and result, with a stranger in the group", async () => {
  const group = telegram.group();
  await telegram.say(ben, group, "/wf run report topic=bees");
  const first = await shown(group, "Publish the report?");
  expect(first.buttons.map(({ label }) => label)).toEqual(
    ["Approve", "Revise", "Reject"].map((label) => expect.stringContaining(label)),
  );
  const [file] = telegram.messages(group).flatMap((message) => message.files);
  expect([file.name, Buffer.from(file.bytes).toString().trim()]).toEqual(["report.md", LONG_DRAFT]);
  expect(model.requests.find(({ messages }) => JSON.stringify(messages).includes("Write about bees")).system).toContain(
    "house writer",
  );
  expect(read("report/env.txt")).not.toContain(GATEWAY_TOKEN);

  await telegram.press(eve, first, "Approve");
  await telegram.say(eve, group, "/wf approve report-0001");
  await telegram.press(ben, first, "Revise");
  const question = await shown(group, "What should change");
  replyTo(question, eve, "Make it longer");
  await telegram.say(ben, group, "Make it shorter");
  const second = await shown(group, "Short draft.");

  await gateway.stop();
  await telegram.press(ben, first, "Approve");
  await gateway.start();
  await shown(group, "already sent back");
  await telegram.press(ada, second, "Approve");
  await shown(group, "Published: Short draft.");
  await expect.poll(() => telegram.messages(group).find(({ id }) => id === second.id).buttons).toEqual([]);
  expect(texts(group).filter((text) => text.includes("Short draft."))).toHaveLength(2);
  expect(texts(group).filter((text) => text.includes("Approved by"))).toHaveLength(1);
  expect(read("report/counted")).toBe("x\n");
  expect(await runsOf("report")).toMatchObject([{ id: "report-0001", status: "done" }]);
  expect(JSON.stringify(await cuegateJson(gateway.cuegateHome, ["show", "report-0001"]))).not.toContain(eve.id);
});

test("a host hook starts one run that answers in its topic, and none for a stranger", async () => {
  const topic = telegram.thread();
  await telegram.say(eve, topic, "ping");
  await shown(topic, "Host reply.");
  await telegram.say(ben, topic, "ping");
  await shown(topic, "Noted: ping");
  expect(await runsOf("noted")).toMatchObject([{ trigger: { user: { id: ben.address }, conversation: topic } }]);
  await expect.poll(() => read("sent/texts")).toContain("Host reply.");
  expect(read("sent/texts")).not.toMatch(/Noted|Published/);
});

test("the host's model starts a run for someone who may, and is refused for a stranger", async () => {
  const group = telegram.group();
  await telegram.say(eve, group, "Greet us, please");
  await shown(group, "Host relayed.");
  expect(model.requests.at(-1).toolResults.join() + JSON.stringify(model.requests.at(-1).messages)).toContain(
    "may not use Cuegate",
  );
  await telegram.say(ben, ben.address, "Greet me, please");
  await shown(ben.address, "Greetings");
  await shown(ben.address, "Host relayed.");
  expect(JSON.stringify(model.requests.at(-1))).not.toContain("Write about");
  expect(await runsOf("greet")).toMatchObject([{ trigger: { user: { id: ben.address }, conversation: ben.address } }]);
  await expect.poll(() => read("audit/calls")).toBe("cuegate_run\ncuegate_run\n");
});

test("a sub-agent writes in its workspace, and needs a person for anything more", async () => {
  await telegram.say(ada, ada.address, "/wf run chores");
  await telegram.press(ada, await shown(ada.address, "sessions_list"), "Deny");
  const request = await shown(ada.address, "run.txt");
  expect([read("chores/mine.txt"), existsSync(inWorkspace("chores/run.txt"))]).toEqual(["written", false]);
  await telegram.press(ada, request, "Allow");
  await shown(ada.address, "Chores done.");
  expect(read("chores/run.txt")).toBe("chores-0001\n");
  expect(read("audit/calls")).not.toMatch(/write|exec/);
  expect(await cuegateJson(gateway.cuegateHome, ["logs", "chores-0001"])).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ type: "tool-call", name: "write", input: { path: "mine.txt", content: "written" } }),
      expect.objectContaining({ type: "tool-result", name: "exec" }),
      expect.objectContaining({ type: "text", text: expect.stringContaining("Chores") }),
    ]),
  );
});

test("cancelling a run stops its sub-agent", async () => {
  await telegram.say(ada, ada.address, "/wf run slow");
  await expect.poll(() => JSON.stringify(model.requests.at(-1).messages)).toContain("Take your time");
  await telegram.say(ada, ada.address, "/wf cancel slow-0001");
  await expect.poll(() => runsOf("slow"), { interval: 500 }).toMatchObject([{ status: "cancelled" }]);
  await expect.poll(gateway.output).toContain("agent run aborted");
});

test("text that the host would obey or drop arrives as written, and once, after a failed send", async () => {
  telegram.inject({ kind: "error", status: 500, on: "send", containing: "stays" });
  await telegram.say(ben, ben.address, "/tricky");
  for (const line of TRICKY) await shown(ben.address, line);
  expect(texts(ben.address).filter((text) => text.includes("stays"))).toHaveLength(1);
});

test("/wf new shows the whole draft to the owner, and saves it when they approve", async () => {
  await telegram.say(ben, ben.address, "/wf new say hello");
  const card = await shown(ada.address, "Save the workflow hello?");
  expect(card.text).toContain(NEW_FILE.trim());
  await telegram.press(ada, card, "Approve");
  await shown(ben.address, "/wf run hello");
  expect(readFileSync(join(gateway.cuegateHome, "workflows/hello.yaml"), "utf8")).toBe(NEW_FILE);
});

test("after a restart the home's workflows are in the menu, and the shipped ones are not", async () => {
  const menu = () => telegram.commands().map(({ command }) => command);
  await expect.poll(menu).toEqual(expect.arrayContaining(["wf", "greet", "tricky"]));
  expect(menu()).not.toContain("checkup");
});

test("a /wf that is no native command, such as a caption, gets its file and no error from the host", async () => {
  await telegram.say(ben, ben.address, "/wf run count", [{ name: "note.txt", bytes: Buffer.from("x".repeat(4321)) }]);
  await shown(ben.address, "4321");
  expect(texts(ben.address).join()).not.toContain("couldn't produce");
});

test("a step outlasts the owner's /new, and hears what is said to it", async () => {
  const asked = () => JSON.stringify(model.requests.map(({ messages }) => messages));
  await telegram.say(ben, ben.address, "/wf run patient");
  await expect.poll(asked).toContain("Hold on");
  await telegram.say(ada, ada.address, "/new");
  await expect.poll(asked).toContain("You were interrupted");
  await telegram.say(ben, ben.address, "/wf tell patient-0001 Say it in French");
  await shown(ben.address, "Passed on");
  releaseHeld("Hello.");
  await shown(ben.address, "Bonjour.");
});

test("a sub-agent puts a question to the person", async () => {
  await telegram.say(ben, ben.address, "/wf run curious");
  await telegram.press(ben, await shown(ben.address, "Which colour?"), "Teal");
  await shown(ben.address, "It is Teal.");
});

test("an ask is answered by a typed command, and a gate is edited by the next message", async () => {
  const group = telegram.group();
  await telegram.say(ben, group, "/wf run flow");
  await shown(group, "❓");
  await telegram.say(ben, group, "/wf answer flow-0001 keep=a,c count=2");
  const card = await shown(group, "✋");
  await telegram.press(ben, card, "Edit");
  await expect.poll(() => texts(group).at(-1)).toMatch(/✏️/);
  await telegram.say(ben, group, "Mine");
  await expect.poll(() => texts(group).findLast((text) => text.includes("✋"))).toContain("Mine");
  await telegram.press(ben, await shown(group, "✋"), "Approve");
  await shown(group, 'Mine ["a","c"] 2');
});

test("one of the host's automations starts a workflow as the owner", async () => {
  const add = ["automations", "add", "--name", "sweep", "--every", "1d", "--session", "isolated", "--no-deliver"];
  const { id } = JSON.parse((await gateway.openclaw([...add, "--message", "Sweep up", "--json"])).stdout);
  await gateway.openclaw(["automations", "run", id]);
  await shown(ada.address, "Swept");
});

test("call_tool reaches the host's tools, under its policy", async () => {
  await telegram.say(ada, ada.address, "/wf run peek");
  await shown(ada.address, "peek-0001 ·");
  expect(await runsOf("peek")).toMatchObject([{ status: "done", result: expect.stringContaining('"sessions"') }]);
  await telegram.say(ada, ada.address, "/wf run shell");
  await shown(ada.address, 'the tool "exec" failed');
});

test("openclaw cuegate is the command line, with the host's home and agent", async () => {
  const cuegate = (...args) => gateway.openclaw(["cuegate", ...args], { reject: false });
  expect(await cuegate("doctor")).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("OpenClaw does") });
  const { stdout, exitCode } = await cuegate("run", "report", "-i", "topic=ants", "--json");
  expect([exitCode, JSON.parse(stdout).status]).toEqual([3, "waiting"]);
});

test("a run shows in the host's task views, and can be cancelled there", async () => {
  await telegram.say(ada, ada.address, "/wf run held");
  await telegram.press(ada, await shown(ada.address, "Go on?"), "Approve");
  await shown(ada.address, "held-0001 · done");
  await telegram.say(ada, ada.address, "/wf run held");
  await shown(ada.address, "held-0002");
  const { flows } = JSON.parse((await gateway.openclaw(["tasks", "flow", "list", "--json"])).stdout);
  const flowOf = (run) => flows.find(({ goal }) => goal === run);
  expect([flowOf("held-0002").status, flowOf("held-0001").status]).toEqual(["waiting", "succeeded"]);
  await gateway.openclaw(["tasks", "flow", "cancel", flowOf("held-0002").flowId]);
  await expect
    .poll(() => runsOf("held"), { interval: 1000 })
    .toMatchObject([{ status: "cancelled" }, { status: "done" }]);
});

test("with `http` on, the plugin serves the console, and logs its link", async () => {
  expect(gateway.output()).toContain(`${gateway.cuegateUrl}/#/sign-in/`);
  expect(await (await fetch(gateway.cuegateUrl)).text()).toContain("<title>");
});

test("the web chat gets its answers with its commands, and no step has left a session behind", async () => {
  const call = async (method, params) =>
    (await gateway.openclaw(["gateway", "call", method, "--json", "--params", JSON.stringify(params)])).stdout;
  const sessionKey = "agent:main:web";
  await call("chat.send", { sessionKey, message: "/wf list", idempotencyKey: "first" });
  await expect.poll(() => call("chat.history", { sessionKey })).toContain("tricky");
  const sessions = async () => JSON.parse(await call("sessions.list", {})).sessions.map(({ key }) => key);
  await expect.poll(async () => (await sessions()).join()).not.toContain("cuegate-");
});
