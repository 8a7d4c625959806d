import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { gate, REVIEWED, script } from "../http/server.js";
import { workflow } from "../support/app.js";
import { writeFiles } from "../support/home.js";
import { startModel } from "../support/model.js";
import { startTelegramServer } from "../support/telegram-server.js";
import { newPage, openConsole, startBot } from "./console-browser.js";

/** Another site, on a loopback port of its own. It gives every request `html()`. */
async function otherSite(html = () => "") {
  const hits = [];
  const server = createServer((request, response) => {
    hits.push(request.url);
    response.setHeader("Content-Type", "text/html").end(html());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, hits };
}

test("a link signs one browser in, the token signs in another, and signing out ends it", async () => {
  const { link, token, page, sees } = await openConsole();
  await sees("checkup");
  expect(await page.evaluate(() => document.cookie)).toBe("");
  await page.goto(link);
  await page.reload();
  await sees("checkup");

  const other = await newPage();
  await other.goto(link);
  await sees("That link has been used", other);
  await other.getByLabel("Token").fill("wrong");
  await other.keyboard.press("Enter");
  await sees("neither the token", other);
  await other.getByLabel("Token").fill(token);
  await other.keyboard.press("Enter");
  await other.getByRole("button", { name: "Sign out" }).click();
  await other.getByLabel("Token").waitFor();
  await other.reload();
  await other.getByLabel("Token").waitFor();
});

test("the task centre shows triggers and load errors, switches, and starts a run from a form", async () => {
  const inputs = [
    { name: "topic", required: true },
    { name: "tone", enum: ["plain", "bold"], default: "bold" },
    { name: "count", type: "int", default: 2 },
    { name: "loud", type: "bool" },
    { name: "tags", type: "list" },
    { name: "notes", type: "file" },
    { name: "checkout", type: "path" },
  ];
  const files = workflow("周报 #2/3", [script("say", 'cat "$WF_INPUT_NOTES"')], {
    inputs,
    triggers: [{ cron: "0 9 1 1 *", inputs: { topic: "news" } }],
  });
  const { page, api, home, button, sees, reaches } = await openConsole({
    "workflows/form.yaml": Object.values(files)[0],
  });
  await sees("0 9 1 1 *");
  await sees(/Next in \d+/);
  writeFiles(home, { "workflows/broken.yaml": "steps: [{ id: a, kind: scirpt }]" });
  await sees(/broken\.yaml:1:\d+/);

  const toggle = page.getByRole("switch", { name: "Enable 周报 #2/3" });
  await toggle.click();
  await expect.poll(() => button("Run 周报 #2/3").isDisabled()).toBe(true);
  await toggle.click();
  await button("Run 周报 #2/3").click();
  await page.getByLabel("topic").fill("a & b");
  await page.getByLabel("loud").selectOption("Yes");
  await page.getByLabel("tags").fill("x\ny");
  await page
    .getByLabel("notes")
    .setInputFiles({ name: "n.txt", mimeType: "text/plain", buffer: Buffer.from("attached 文本") });
  await page.getByLabel("checkout").fill(join(home, "nothing"));
  await page.getByText("More options").click();
  await page.getByLabel("Workspace").fill("chosen");
  await button("Start").click();
  await sees("which does not exist");
  await page.getByLabel("checkout").fill("");
  await button("Start").click();
  await reaches("Done");
  await sees("attached 文本");
  expect(await api.get("/api/runs")).toMatchObject([
    {
      inputs: { topic: "a & b", tone: "bold", count: 2, loud: true, tags: ["x", "y"] },
      workspace: join(home, "workspaces/chosen"),
    },
  ]);
  await button("Run again").click();
  expect(await page.getByLabel("topic").inputValue()).toBe("a & b");
  await button("Start").click();
  await page.waitForURL(/0002$/);
  await sees("attached 文本");
});

test("a run from chat is revised and approved here, with its changes, prompts and timeline, and the chat card follows", async () => {
  const telegram = await startTelegramServer();
  onTestFinished(() => telegram.close());
  const asker = telegram.person("Asker");
  const model = await startModel(({ prompt }) => (prompt.includes("warmer") ? "Hello dear world" : "Hello cold world"));
  const steps = [{ id: "draft", kind: "agent", prompt: "Greet everyone", out: "draft.md" }, ...REVIEWED.slice(1)];
  const config = { ...telegram.config([asker]), agents: { default: model.agent } };
  const { page, button, sees, tab, reaches } = await openConsole(workflow("post", steps), { config });
  await telegram.ready();
  await telegram.say(asker, asker.address, "/wf run post");
  await sees("Hello cold world");
  await expect.poll(() => telegram.messages(asker.address).some(({ buttons }) => buttons.length === 3)).toBe(true);
  await page.getByRole("article").getByRole("link", { name: "post-0001" }).click();

  await button("Revise").click();
  await page.getByLabel("What should change?").fill("warmer");
  await button("Send back").click();
  await button("Changes").click();
  await page.locator("ins mark").waitFor();
  expect(await page.locator(".changes mark").allTextContents()).toEqual(["cold", "dear"]);

  await page
    .getByRole("region", { name: "Graph" })
    .getByRole("link", { name: /draft.*Round 2/ })
    .click();
  await sees("Greet everyone");
  await sees(/\d+ tokens in/);
  await page.getByRole("button", { name: /First try/ }).click();
  await sees("Hello cold world", page.locator(".details"));

  await button("Approve").scrollIntoViewIfNeeded();
  await button("Approve").click();
  await reaches("Done");
  await tab("Timeline");
  await sees("Sent", page.getByRole("listitem").filter({ hasText: `Result to ${asker.address}` }));
  const moments = await page.locator(".timeline strong").allTextContents();
  expect(moments.filter((title) => !title.includes(asker.address))).toEqual([
    "Triggered",
    "draft",
    "Go on?",
    "Sent back by the operator",
    "draft",
    "Go on?",
    "Approved by the operator",
    "finish",
    "Ended: done",
  ]);
  const cards = () => telegram.messages(asker.address).filter(({ text }) => text.includes("Go on?"));
  await expect.poll(() => cards().flatMap(({ buttons }) => buttons)).toEqual([]);
  expect(cards().at(-1).text).toMatch(/approved/i);
});

test("a card shows a script's output exactly, and says what is missing", async () => {
  const lines = "rm -rf /srv/*/cache/*\n    2*3*4\n- removed\n+ added";
  const steps = [
    { id: "print", kind: "script", run: 'cat "$HOME/plan.txt"' },
    gate({ summary: "**天气：**多云 {{steps.print.result}}", summaryFrom: "draft.md" }),
  ];
  const { page, api, sees } = await openConsole({ ...workflow("plan", steps), "plan.txt": lines });
  await api.run("plan", "waiting");
  await sees("No file matches draft.md");
  const shown = (tag) => page.locator(`.gate .prose ${tag}`).innerText();
  expect([await shown("strong"), await shown("pre")]).toEqual(["天气：", lines]);
});

test("rejecting and overriding are confirmed first", async () => {
  const { page, api, button, sees, confirm } = await openConsole(
    workflow("theirs", [gate({ approvers: ["telegram:1"] })]),
  );
  await api.run("theirs", "waiting");
  await button("Reject").click();
  await page.keyboard.press("Escape");
  await button("Reject").click();
  await sees("This gate is for telegram:1");
  expect(await api.get("/api/gates")).toHaveLength(1);
  await confirm("Override and reject");
  await sees("Rejected by the operator (override)");
});

test("a run's graph marks the way that was taken, and a rejected gate as rejected", async () => {
  const route = { id: "route", kind: "switch", on: "{{steps.sort.result}}", cases: { bug: [script("file", "true")] } };
  const steps = [script("sort", "echo bug"), { ...route, default: [] }, gate({ onTimeout: [script("nag", "true")] })];
  const { page, api, context, button, confirm } = await openConsole(workflow("sorted", steps));
  await api.run("sorted", "waiting");
  await context("/runs/sorted-0001");
  await button("Reject").click();
  await confirm("Reject");
  await page.locator(".graph").getByRole("img", { name: "Rejected" }).waitFor();
  // Not the empty default, and not the way to the timeout's step.
  expect([await page.locator(".edge").count(), await page.locator(".edge.taken").count()]).toEqual([5, 3]);
  const nag = page.locator(".node", { hasText: "nag" });
  expect(await nag.evaluate((node) => getComputedStyle(node).borderStyle)).toBe("dashed");
});

test("Escape asks before it discards a form, and a start whose reply was lost is not passed off as the corrected one", async () => {
  const files = workflow("say", [script("say", 'echo "$WF_INPUT_WORD"')], { inputs: [{ name: "word" }] });
  const { page, api, button, sees, reaches } = await openConsole(files);
  await button("Run say").click();
  await page.getByLabel("word").fill("wrnog");
  await page.keyboard.press("Escape");
  await sees("Discard what you entered?");
  await page.keyboard.press("Escape");
  await page.route("**/execute", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await button("Start").click();
  await sees("cannot be reached");
  await api.reach("say-0001", "done");
  await page.getByLabel("word").fill("right");
  await button("Start").click();
  await sees("Your first try did start say-0001");
  await button("Start").click();
  await reaches("Done");
  expect(await api.get("/api/runs")).toMatchObject([{ inputs: { word: "right" } }, { inputs: { word: "wrnog" } }]);
});

test("after an edit, Resume says which file it runs, and the timeline keeps the failure", async () => {
  const steps = (last) => [script("first", "echo one"), script("last", last, { dependsOn: "first" })];
  const { page, api, home, context, button, sees, confirm, tab, reaches } = await openConsole(
    workflow("typo", steps("echo Starting >&2; echo 'no such table' >&2; exit 3")),
  );
  const { id } = await api.run("typo", "partial-failed");
  await context("/runs?status=failed");
  await sees(/3: no such table/);
  writeFiles(home, workflow("typo", steps("echo mended")));
  await context(`/runs/${id}`);
  await button("Resume on the old file").waitFor();
  await button("Resume on the edited file").click();
  await sees(/Kept\s*first/, page.getByRole("dialog"));
  await confirm("Resume");
  await reaches("Done");
  await tab("Timeline");
  await sees("Ended: done");
  const moments = async () => (await page.locator(".timeline strong").allTextContents()).slice(3);
  await expect.poll(moments).toEqual(["Ended: partly failed", "Resumed", "last", "Ended: done"]);
  expect(await page.locator("main").innerText()).not.toContain("Round 2");
});

test("a run that has left the history still shows who decided, and counts in the usage", async () => {
  const config = { history: 1, historyDays: 0 };
  const { page, api, context, sees } = await openConsole(workflow("pay", [gate()]), { config });
  for (const feedback of ["Too much", "Too late"]) {
    const { id } = await api.run("pay", "waiting");
    await api.post(`/api/runs/${id}/decisions`, { choice: "reject", round: 1, feedback });
  }
  await expect.poll(() => api.get("/api/runs")).toHaveLength(1);
  await context("/runs?query=pay-0001");
  await page.getByRole("link", { name: "what is kept of pay-0001" }).click();
  await sees("Rejected by the operator");
  await sees("Too much");
  await context("/usage");
  await page.getByRole("figure", { name: "Runs by day" }).getByRole("img", { name: /: 2$/ }).waitFor();
});

test("a run is followed live through a map's failures, cancelled, and resumed", async () => {
  const item = script("one", 'test "$WF_ITEM" != 28 || test -e ../fixed || { echo "bad item" >&2; exit 1; }');
  const steps = [
    { id: "each", kind: "map", over: { range: 30 }, do: [item] },
    script("hold", "test -e ../fixed || sleep 600; echo '**all** through'", {
      dependsOn: "each",
      observe: { label: "Outcome", from: "result", as: "inline" },
    }),
  ];
  const { page, home, button, sees, confirm, tab, reaches } = await openConsole(workflow("batch", steps));
  await button("Run batch").click();
  await button("Start").click();
  await sees("29/30 · 1 failed");
  await sees("bad item");
  await page.getByRole("link", { name: /hold.*Running/ }).waitFor();
  await page.getByRole("link", { name: /^each.*Partly failed/ }).click();
  await sees("1–25 / 30");
  await button("Next").click();
  await sees("[29]/one");

  await button("Cancel run").click();
  await confirm("Cancel run");
  await reaches("Cancelled");
  writeFiles(home, { "workspaces/fixed": "" });
  await button("Resume").click();
  await reaches("Done");
  await tab("Overview");
  expect(await page.locator(".prose code").textContent()).toBe("**all** through");
  await sees("30/30");
});

test("history filters and pages, and the hook log and knowledge can be read", async () => {
  const file = {
    id: "file",
    kind: "capability",
    call: "upsert_context_card",
    with: { collection: "zoo", keys: ["otter"], title: "Otters", body: "They hold **hands**" },
  };
  const { page, api, context, sees } = await openConsole({
    ...workflow("note", [file], { concurrency: "queue" }),
    ...workflow("bad", [script("fail", "false")]),
    "hooks.yaml": [
      { name: "only-prod", event: "deploy", conditions: { env: "prod" }, actions: [{ type: "log", message: "hi" }] },
    ],
  });
  await api.run("bad", "partial-failed");
  await context("/runs");
  for (let count = 0; count < 50; count++) await api.post("/api/workflows/note/execute");
  await api.reach("note-0050", "done");
  const ids = () => page.locator("tbody a").allInnerTexts();
  await sees("note-0050");
  await page.getByRole("link", { name: "Older" }).click();
  await expect.poll(ids).toEqual(["bad-0001"]);
  await page.getByLabel("Workflow").selectOption("note");
  await expect.poll(ids).toHaveLength(50);
  await page.getByLabel("Status").selectOption("Failed");
  await sees("Nothing matches");

  await context("/hooks");
  await api.post("/api/events", { name: "deploy", payload: { env: "test" } });
  await sees("env: prod does not hold");
  await context("/knowledge");
  await sees("Cards: 1");
  await page.getByLabel("Search").fill("hands");
  await page.getByRole("link", { name: "Otters" }).click();
  expect(await page.locator(".prose strong").textContent()).toBe("hands");
  await context("/runs/nothing-0001");
  await sees('There is no run called "nothing-0001"');
});

test("output and artifacts run no script and load nothing, in a frame or in a tab of their own", async () => {
  const spy = await otherSite();
  const code = `top.ran=1;fetch('${spy.url}/ran')`;
  const markup = `<script>${code}</script><img src="${spy.url}/image" onerror="${code}"><h1>Report</h1>`;
  const { page, api, url, context, sees, requests } = await openConsole({
    ...workflow("show", [
      script("say", "true", { observe: { label: markup, from: { file: "text.md" }, as: "inline" } }),
      gate({ title: markup, summaryFrom: "*" }),
    ]),
    "workspaces/show/page.html": markup,
    "workspaces/show/picture.svg": `<svg xmlns="http://www.w3.org/2000/svg"><script>${code}</script></svg>`,
    "workspaces/show/text.md": `${markup}\n\n[link](javascript:top.ran=1) ![image](${spy.url}/markdown) [fine](${spy.url}/fine)`,
  });
  const { id } = await api.run("show", "waiting");
  await context(`/runs/${id}`);
  await page.frameLocator("iframe").getByRole("heading", { name: "Report" }).waitFor();
  await sees("<script>", page.locator(".details .prose"));
  const links = await page.locator(".details .prose a").evaluateAll((all) => all.map(({ href }) => href));
  expect(links).toEqual([`${spy.url}/markdown`, `${spy.url}/fine`]);
  expect(await page.locator("body script, .prose img").count()).toBe(0);
  expect(await page.evaluate(() => window.ran)).toBeUndefined();
  // Even a fault in the console's own code could not turn text into markup.
  await expect(page.evaluate(() => void document.body.insertAdjacentHTML("beforeend", "<b>"))).rejects.toThrow(
    "TrustedHTML",
  );
  expect(requests.filter((one) => !one.startsWith(url) && !one.startsWith(spy.url))).toEqual([]);

  for (const name of ["page.html", "picture.svg"]) {
    expect((await page.goto(`${url}/api/runs/${id}/artifacts/${name}`)).status()).toBe(200);
    expect(await page.evaluate(() => [window.ran, window.origin])).toEqual([undefined, "null"]);
  }
  expect(spy.hits).toEqual([]);
});

test("a page on another port cannot act for a signed-in browser, read from it, or frame the console", async () => {
  const { page, api, url } = await openConsole(workflow("gated", [gate()]));
  const { id } = await api.run("gated", "waiting");
  const site = await otherSite(
    () =>
      `<iframe src="${url}/"></iframe><form method="post" action="${url}/api/runs/${id}/cancel"><button>Go</button></form>`,
  );
  await page.goto(site.url);
  const read = await page.evaluate(async (base) => {
    const body = JSON.stringify({ choice: "approve", round: 1 });
    await fetch(`${base}/decisions`, { method: "POST", mode: "no-cors", credentials: "include", body }).catch(() => {});
    return fetch(base, { credentials: "include" }).then(
      (reply) => reply.text(),
      () => "refused",
    );
  }, `${url}/api/runs/${id}`);
  expect(read).toBe("refused");
  expect(page.frames()[1].url()).not.toContain(url);
  await page.getByRole("button").click();
  await page.getByText("foreign-origin").waitFor();
  expect(await api.get(`/api/runs/${id}`)).toMatchObject({ status: "waiting" });
});

test("a lost connection is shown, keeps what was typed, and recovers with the same session", async () => {
  const { page, api, bot, home, url, context, button, sees, reaches } = await openConsole(workflow("post", REVIEWED));
  await context(`/runs/${(await api.run("post", "waiting")).id}`);
  await button("Revise").click();
  await page.getByLabel("What should change?").fill("more otters");
  bot.kill("SIGKILL");
  await sees("Connection lost");
  await button("Send back").click();
  await sees("Cuegate cannot be reached");

  writeFiles(home, { "cuegate.yaml": { http: { port: Number(new URL(url).port) } } });
  await startBot(home);
  await page.getByText("Connection lost").waitFor({ state: "detached" });
  await button("Send back").click();
  await sees("Draft more otters");
  await api.post("/api/runs/post-0001/cancel");
  await reaches("Cancelled");
});

test("a run can be started, revised and approved by keyboard alone", async () => {
  const { page, sees, reaches } = await openConsole(workflow("post", REVIEWED, { inputs: [{ name: "topic" }] }));
  const { keyboard } = page;
  async function tabTo(name) {
    const focused = () =>
      page.evaluate(() => (document.activeElement.ariaLabel ?? document.activeElement.textContent).trim());
    for (let presses = 0; presses < 30 && (await focused()) !== name; presses++) await keyboard.press("Tab");
    expect(await focused()).toBe(name);
    await page.locator(":focus:not([aria-disabled=true])").waitFor();
    await keyboard.press("Enter");
  }
  await sees("checkup");
  await keyboard.press("/");
  await keyboard.type("post");
  await tabTo("Run post");
  await page.getByRole("dialog").waitFor();
  await keyboard.type("otters");
  await keyboard.press("Control+Enter");
  await sees("Go on?");
  await tabTo("Revise");
  await sees("What should change?");
  await keyboard.type("again");
  await page.getByRole("button", { name: "Send back", disabled: false }).waitFor();
  await keyboard.press("Control+Enter");
  await sees("Draft again");
  await tabTo("Approve");
  await reaches("Done");
});

test("every page fits a phone, in Chinese and in the dark, and a browser remembers its own choices", async () => {
  const long = "a_very_long_name_".repeat(5);
  const options = { config: { language: "zh" }, viewport: { width: 360, height: 740 }, colorScheme: "dark" };
  const steps = [
    script(long, `echo ${long}`),
    script("constructor", "true"),
    gate({ title: long, summary: `\`${long}\`` }),
  ];
  const { page, api, context, button, sees, violations } = await openConsole(
    workflow(long, steps, { triggers: [{ event: long }] }),
    options,
  );
  const { id } = await api.run(long, "waiting");
  const places = {
    "/workflows": "等待审批",
    "/runs": "控制台或 API",
    [`/runs/${id}`]: "constructor",
    [`/runs/${id}?tab=steps&step=${long}`]: "结果",
    [`/runs/${id}?tab=files`]: "没有保存文件",
    [`/runs/${id}?tab=timeline`]: "触发",
    [`/workflows/${long}`]: "没有问题",
    [`/runs/${id}?tab=activity`]: long,
    "/usage": "次数",
    "/people": "还没有人配对",
    "/schedules": "还没有人创建",
    "/personas": "writer",
    "/hooks": "还没有钩子",
    "/knowledge": "还没有归档",
  };
  for (const [place, text] of Object.entries(places)) {
    await context(place);
    await sees(text);
    expect([place, await page.evaluate(() => document.documentElement.scrollWidth)]).toEqual([place, 360]);
  }
  const brightness = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
  expect(await brightness()).toBeLessThan(50);
  await button("English").click();
  await button("Theme: automatic").click();
  await page.reload();
  await sees("Nothing has been filed");
  expect(await brightness()).toBeGreaterThan(200);
  expect(violations).toEqual([]);
});

test("in the dark on a phone, a summary shows its own picture on white, and a Chinese table stays readable", async () => {
  const row = (cell) => `|${Array(6).fill(cell).join("|")}|\n`;
  const files = {
    ...workflow("show", [gate({ summaryFrom: "out/*" })]),
    "workspaces/show/out/a.md": `![Sales](./chart.svg)\n\n${row("季度销售额")}${row("-")}${row("比去年同期增长")}`,
    "workspaces/show/out/chart.svg":
      '<svg xmlns="http://www.w3.org/2000/svg" width="80" height="40"><path d="M0 40 80 0z" stroke="#000"/></svg>',
  };
  const { page, api } = await openConsole(files, { viewport: { width: 360, height: 740 }, colorScheme: "dark" });
  await api.run("show", "waiting");
  const picture = page.getByRole("img", { name: "Sales" });
  const look = () => picture.evaluate((image) => [image.naturalWidth, getComputedStyle(image).backgroundColor]);
  await expect.poll(look).toEqual([80, "rgb(255, 255, 255)"]);
  expect((await page.locator(".prose td").first().boundingBox()).height).toBeLessThan(60);
});
