import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { gate, REVIEWED, script } from "../http/server.js";
import { workflow } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { startDiscordServer } from "../support/discord-server.js";
import { makeHome } from "../support/home.js";
import { startModel, toolCall } from "../support/model.js";
import { startTelegramServer } from "../support/telegram-server.js";
import { openConsole } from "./console-browser.js";

const PAY = workflow("pay", [gate({ title: "Pay {{input.sum}}" })], {
  inputs: [{ name: "sum" }],
  concurrency: "parallel",
});
const pay = (api, sum) => api.run("pay", "waiting", { inputs: { sum } });
const cardOf = (page, name) => page.getByRole("article", { name, exact: true });

async function aimAt(button) {
  await button.click({ trial: true });
  const { x, y, height } = await button.boundingBox();
  // At its left end, where no other button of a card is.
  return [x + 20, y + height / 2];
}

test("a gate that someone else decides keeps its place with the outcome, so a click meant for it approves no other", async () => {
  const { page, api, sees } = await openConsole(PAY);
  const small = await pay(api, "10");
  await pay(api, "90000");
  await cardOf(page, "Pay 90000").getByRole("button", { name: "Approve" }).click({ trial: true });
  const spot = await aimAt(cardOf(page, "Pay 10").getByRole("button", { name: "Approve" }));
  const place = await cardOf(page, "Pay 90000").boundingBox();

  await api.post(`/api/runs/${small.id}/decisions`, { choice: "reject", round: 1 });
  await sees("Rejected by the operator", cardOf(page, "Pay 10"));
  await page.mouse.click(...spot);
  expect(await cardOf(page, "Pay 90000").boundingBox()).toEqual(place);
  expect(await api.get("/api/gates")).toMatchObject([{ title: "Pay 90000" }]);
});

test("a second tap decides nothing, and neither does a click on a card that has just moved", async () => {
  const { page, api, button, sees } = await openConsole(PAY, { hasTouch: true, viewport: { width: 390, height: 844 } });
  const decisions = [];
  page.on("request", (request) => request.method() === "POST" && decisions.push(request.url()));
  await pay(api, "10");
  await pay(api, "90000");
  const spot = await aimAt(cardOf(page, "Pay 10").getByRole("button", { name: "Approve" }));
  await page.touchscreen.tap(...spot);
  await sees("Approved by the operator", cardOf(page, "Pay 10"));
  await page.touchscreen.tap(...spot);

  await button("Dismiss").click({ trial: true });
  // In the page itself, so that a busy machine cannot stretch the time between the two clicks.
  await page.evaluate(async () => {
    const named = (text) => [...document.querySelectorAll("button")].find((one) => one.textContent.trim() === text);
    named("Dismiss").click();
    await new Promise(requestAnimationFrame);
    named("Approve").click();
  });
  await button("Approve").click({ trial: true });
  expect(decisions).toEqual([expect.stringContaining("pay-0001")]);
  expect(await api.get("/api/gates")).toMatchObject([{ title: "Pay 90000" }]);
});

test("in a stale tab the refusal and the typed feedback stay on their round, and the next round comes below", async () => {
  const { page, api, context, button, sees } = await openConsole(workflow("post", REVIEWED));
  await page.route("**/api/stream", () => {});
  const { id } = await api.run("post", "waiting");
  await context(`/runs/${id}`);
  await page.reload();
  await button("Revise").click();
  await page.getByLabel("What should change?").fill("half a thought");
  await api.post(`/api/runs/${id}/decisions`, { choice: "revise", round: 1, feedback: "shorter" });
  await api.reach(id, "waiting", 2);

  await button("Send back").click();
  const [first, second] = [0, 1].map((index) => page.getByRole("article").nth(index));
  await second.getByRole("button", { name: "Approve" }).click({ trial: true });
  await sees("Sent back by the operator", first);
  await sees("half a thought", first);
  expect(await first.getByRole("alert").count()).toBe(1);
  page.once("dialog", (warning) => warning.accept());
  await page.reload();
  await sees("half a thought");
  await button("Sign out").click();
  await sees("lose what you typed");
});

test("an ask is answered with a file, a gate is edited, and approvals so far and waits are shown", async () => {
  const fields = [
    { name: "category", enum: ["travel", "meals"], required: true },
    { name: "tags", type: "list", enum: ["a, b", "c"] },
    { name: "receipt", type: "file" },
  ];
  const steps = [
    { id: "details", kind: "ask", title: "How is it booked?", fields },
    script("draft", "echo 'Twelve euros'"),
    gate({ summary: "{{steps.details.tags}} {{steps.draft.result}}", edit: ["draft"] }),
    { id: "ci", kind: "wait", event: "ci.finished", match: { branch: "main" }, timeout: "2h" },
    gate({ id: "both", title: "Two must agree", approvals: 2 }),
  ];
  const { page, api, context, button, sees } = await openConsole(
    workflow("book", steps, { sequential: true, title: "Expense" }),
  );
  const { id } = await api.run("book", "waiting");
  await context(`/runs/${id}`);
  await page.getByRole("heading", { name: "Expense" }).waitFor();
  await page.getByLabel("category").selectOption("meals");
  await page.getByRole("checkbox", { name: "a, b" }).check();
  await page
    .getByLabel("receipt")
    .setInputFiles({ name: "r.png", mimeType: "image/png", buffer: Buffer.alloc(900_000 * 2) });
  await button("Answer").click();
  await sees("Answered by the operator");

  await button("Edit").click();
  await page.getByRole("textbox", { name: /^draft/ }).fill("Twenty euros");
  await button("Save edits").click();
  await sees("Edited by the operator: draft");
  await button("Approve").click();
  await sees(/waits for the event ci\.finished.*main.*until/);
  const { steps: done } = await api.get(`/api/runs/${id}`);
  expect(done.slice(0, 2)).toMatchObject([
    { outputs: { category: "meals", tags: ["a, b"], receipt: expect.stringMatching(/r\.png$/) } },
    { result: "Twenty euros" },
  ]);

  await api.post("/api/events", { name: "ci.finished", payload: { branch: "main" } });
  await sees("Approvals: 0 of 2");
  await button("Approve").click();
  await sees("Approvals: 1 of 2");
  expect(await button("Approve").count()).toBe(0);
});

test("rejecting inside a map says that only the item stops, and takes a reason", async () => {
  const each = { id: "each", kind: "map", over: { range: 2 }, do: [gate({ title: "Item {{item}}" })] };
  const { page, api, confirm, sees } = await openConsole(workflow("batch", [each]));
  const { id } = await api.run("batch", "waiting");
  await page.getByRole("button", { name: "Reject" }).first().click();
  await sees("Only each[0] stops here");
  await page.getByLabel("Reason").fill("Too dull");
  await confirm("Reject");
  await sees("Too dull", page.getByRole("article").first());
  await api.reach(id, "waiting");
});

test("an agent is watched, steered, answered and allowed a command", async () => {
  let release = () => {};
  const held = new Promise((resolve) => (release = resolve));
  const model = await startModel(async ({ messages }) => {
    const results = messages.filter(({ role }) => role === "tool").length;
    if (results === 0) return toolCall("ask", { question: "Which colour?", options: ["red", "blue"] });
    if (results === 1) return toolCall("bash", { command: "echo ran $((6 * 7))" });
    await held;
    return "All done";
  });
  const steps = [{ id: "fix", kind: "agent", title: "Painter", prompt: "Paint", tools: ["ask", "Bash(git status)"] }];
  const config = { agents: { default: model.agent }, sandbox: "none" };
  const { page, api, button, sees, reaches } = await openConsole(workflow("paint", steps), { config });
  await api.post("/api/workflows/paint/execute");
  await sees("Which colour?", cardOf(page, "Painter has a question"));
  await button("blue").click();
  await sees("No sandbox would hold this");
  await page.getByRole("article").last().getByRole("link", { name: "paint-0001" }).click();
  await page.getByLabel("Tell the agent something").waitFor();
  await button("Allow").click();
  await sees("ran 42", page.getByRole("list", { name: "Activity" }));
  await page.getByLabel("Tell the agent something").fill("Use gloss");
  await button("Send").click();
  await sees("Use gloss", page.getByRole("list", { name: "Activity" }));
  release();
  await reaches("Done");
  await sees("Allowed by the operator", page.locator(".decisions"));
  const heard = model.requests.at(-1).messages.map(({ text }) => text);
  expect(heard).toEqual(
    expect.arrayContaining([expect.stringContaining("blue"), expect.stringContaining("Use gloss")]),
  );
});

test("a checkout's diff is shown file by file, with what changed since the last round", async () => {
  const repo = makeHome({ "a.txt": "one\n", "说明.md": "旧\n" });
  const git = execa({ cwd: repo });
  await git`git init -q`;
  await git`git add .`;
  await git`git -c user.name=Test -c user.email=test@example.com commit -qm Start`;
  const steps = [
    script("fix", `echo 新 > 说明.md; printf 'diff --git a/x b/x\\n%s\\n' "$WF_STEP_REVIEW_FEEDBACK" > a.txt`),
    { id: "diff", kind: "capability", call: "diff_changes" },
    gate({ summaryFrom: "{{steps.diff.result}}", reviseTo: "fix" }),
  ];
  const files = workflow("mend", steps, { checkout: "app", sequential: true });
  const { page, api, button, sees } = await openConsole(files, { config: { repos: { app: { path: repo } } } });
  await api.run("mend", "waiting");
  const names = () => page.getByRole("article").last().locator(".patch .name").allTextContents();
  await expect.poll(names).toEqual(["a.txt", "说明.md"]);
  await button("Revise").click();
  await page.getByLabel("What should change?").fill("louder");
  await button("Send back").click();
  await button("Changes").click();
  await expect.poll(names).toEqual(["a.txt"]);
  await sees("louder", page.getByRole("article").last().locator("ins"));
});

test.each([
  ["Telegram", startTelegramServer],
  ["Discord", startDiscordServer],
])("a decision in the console rewrites the card on %s", async (_, startServer) => {
  const chat = await startServer();
  onTestFinished(() => chat.close());
  const asker = chat.person("Asker");
  const { button } = await openConsole(workflow("post", REVIEWED), { config: chat.config([asker]) });
  await chat.ready();
  const group = chat.group();
  await chat.say(asker, group, "/wf run post");
  const isCard = ({ buttons }) => buttons.some(({ label }) => label.includes("Approve"));
  const { id } = await until(() => chat.messages(group).find(isCard), "the card");
  await button("Approve").click();
  await expect
    .poll(() => chat.messages(group).find((message) => message.id === id))
    .toMatchObject({ buttons: [], text: expect.stringMatching(/approved/i) });
});

test("a person and the reminder that they made are listed, and the reminder is removed", async () => {
  const chat = await startTelegramServer();
  onTestFinished(() => chat.close());
  const asker = chat.person("Asker");
  const { api, context, button, confirm, sees } = await openConsole({}, { config: chat.config([asker]) });
  await chat.ready();
  await chat.say(asker, asker.address, "/wf remind tomorrow at 9am water the plants");
  const isAnswer = ({ text }) => text.includes("water the plants");
  const answer = await until(() => chat.messages(asker.address).find(isAnswer), "the answer");
  if (answer.buttons.length > 1) await chat.press(asker, answer, answer.buttons[0].label);
  await context("/people");
  await sees("Asker");
  await context("/schedules");
  await sees("water the plants");
  await button("Remove").click();
  await confirm("Remove");
  await sees("Nobody has made one");
  expect(await api.get("/api/schedules")).toEqual([]);
});
