import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { script } from "../http/server.js";
import { workflow } from "../support/app.js";
import { writeFiles } from "../support/home.js";
import { startModel } from "../support/model.js";
import { openConsole } from "./console-browser.js";

const FILE = "workflows/hello.yaml";
const SOURCE = "# Why this exists.\r\nname: hello\r\nsteps:\r\n  - { id: say, kind: script, run: echo hi }  # kept\r\n";

async function openEditor(files) {
  const opened = await openConsole(files);
  const { page, home } = opened;
  const editor = page.getByRole("textbox", { name: "Source" });
  async function append(text) {
    await editor.click();
    await page.keyboard.press("Control+End");
    await page.keyboard.insertText(text);
  }
  return { ...opened, editor, append, read: (name = FILE) => readFileSync(join(home, name), "utf8") };
}

test("problems and the graph follow the typing, an invalid edit is kept but not saved, and a valid one keeps comments", async () => {
  const { page, editor, append, read, button, sees, reaches, requests, violations } = await openEditor({
    [FILE]: SOURCE,
  });
  const hasEditorCode = () => requests.some((url) => url.includes("code-mirror"));
  await sees("hello");
  expect(hasEditorCode()).toBe(false);
  await page.getByRole("link", { name: "Edit hello" }).click();
  await sees("No problems");

  await append("  - id: next\n    kind: script\n    run: date\n    dependsOn: sa");
  expect(hasEditorCode()).toBe(true);
  await sees('did you mean "say"?');
  await page.locator(".cm-lintRange-error").waitFor();
  await button("Save").click();
  await sees("Nothing was saved");
  expect(read()).toBe(SOURCE);
  page.once("dialog", (warning) => warning.accept());
  await page.reload();
  await sees("dependsOn: sa", editor);

  await append("y\n");
  await sees("next", page.getByRole("region", { name: "Graph" }));
  await page.keyboard.press("Control+s");
  await reaches("Saved");
  expect(read()).toBe(`${SOURCE}  - id: next\r\n    kind: script\r\n    run: date\r\n    dependsOn: say\r\n`);
  await append("# again");
  await button("Save").click();
  await expect.poll(read).toContain("# again");
  expect(violations).toEqual([]);
});

test("a change on disk shows in a clean editor, and is never overwritten without a choice", async () => {
  const { page, home, editor, append, read, context, button, sees, reaches } = await openEditor({ [FILE]: SOURCE });
  await context("/workflows/hello");
  await sees("# kept", editor);
  writeFiles(home, { [FILE]: `${SOURCE}# first` });
  await sees("# first", editor);

  await append(" mine");
  writeFiles(home, { [FILE]: `${SOURCE}# theirs` });
  await sees("has changed on disk");
  const [refused] = await Promise.all([
    page.waitForResponse((reply) => reply.request().method() === "PUT"),
    button("Save").click(),
  ]);
  expect(refused.status()).toBe(409);
  expect(read()).toBe(`${SOURCE}# theirs`);
  await button("Keep my text").click();
  await button("Save").click();
  await reaches("Saved");
  expect(read()).toBe(`${SOURCE}# first mine`);

  await append(" more");
  writeFiles(home, { [FILE]: `${SOURCE}# theirs again` });
  await button("Use the text on disk").click();
  await sees("# theirs again", editor);

  await append(" rescued");
  rmSync(join(home, FILE));
  await sees("no longer on disk");
  await button("Save").click();
  await reaches("Saved");
  expect(read()).toContain("# theirs again rescued");
});

test("a workflow and a persona are made from their starting texts, run, and deleted", async () => {
  const { page, home, append, read, context, button, sees, confirm, reaches } = await openEditor({});
  await page.getByRole("link", { name: "New workflow" }).click();
  await sees("No problems");
  await button("Save").click();
  await button("Run").click();
  await page.getByLabel("topic").fill("otters");
  await button("Start").click();
  await sees("Notes on otters");
  await button("Approve").click();
  await sees("Kept as my-workflow-0001.md");

  await context("/workflows/my-workflow");
  await button("Delete").click();
  await confirm("Delete");
  await sees("Built in");
  expect(existsSync(join(home, "workflows/my-workflow.yaml"))).toBe(false);

  await context("/new/persona");
  await append("Be brief.");
  await button("Save").click();
  await page.getByRole("heading", { name: "my-persona" }).waitFor();
  expect(read("personas/my-persona.md")).toMatch(/Be brief\.$/);
  await context("/personas/writer");
  await append("Rhyme.");
  await button("Save").click();
  await reaches("Saved");
  expect(read("personas/writer.md")).toMatch(/Rhyme\.$/);
});

test("a workflow of the most steps allowed opens, as a list", async () => {
  const steps = Array.from({ length: 2000 }, (_, index) => script(`step${index}`, "true"));
  const { page, context } = await openEditor(workflow("long", steps, { sequential: true }));
  await context("/workflows/long");
  await expect.poll(() => page.locator(".node").count()).toBe(2000);
});

test("a conversation workflow is made from its starting text, and run with a message", async () => {
  const model = await startModel(({ prompt }) => (prompt.includes("buy milk") ? "Added to the list" : "Pardon?"));
  const { page, context, button, sees } = await openConsole({}, { config: { agents: { default: model.agent } } });
  await context("/new/workflow");
  await button("Conversation").click();
  await button("Save").click();
  await button("Run").click();
  await page.getByLabel("Message").fill("buy milk");
  await button("Start").click();
  await sees("Added to the list");
  expect(model.requests[0].system).toContain("to-do list");
});

test("fields, their values and references are completed", async () => {
  const { page, editor, append, context, sees } = await openEditor({ [FILE]: SOURCE });
  await context("/workflows/hello");
  await sees("No problems");
  async function complete(typed, offered) {
    await page.keyboard.type(typed);
    await page.getByRole("option", { name: offered, exact: true }).click();
  }
  await append("  - id: check\n    ");
  await complete("ki", "kind");
  await complete("ga", "gate");
  await append("\n    ");
  await page.keyboard.type("r");
  await page.getByRole("option", { name: "reviseTo" }).waitFor();
  expect(await page.getByRole("option", { name: "run", exact: true }).count()).toBe(0);
  await page.keyboard.press("Backspace");
  await complete("summ", "summary");
  await complete("Was {{steps.s", "steps.say.result");
  await sees("summary: Was {{steps.say.result}}", editor);
  await sees("No problems");
});

test("text typed during the first save is kept, and a check that fails does not say that there are no problems", async () => {
  const { page, editor, append, context, button, sees, reaches } = await openEditor({});
  await context("/new/workflow");
  await sees("No problems");
  await page.route("**/api/workflows", (route) => append("# meanwhile").then(() => route.continue()), { times: 1 });
  await button("Save").click();
  await page.getByRole("heading", { name: "my-workflow" }).waitFor();
  await sees("# meanwhile", editor);
  await reaches("Unsaved");

  await page.route("**/api/checks/*", (route) => route.abort());
  await append(" more");
  await sees("has not been checked");
  expect(await page.getByText("No problems").count()).toBe(0);
});

test("deleting a child warns of the workflows that call it", async () => {
  const parent = workflow("parent", [{ id: "call", kind: "workflow", call: "hello" }]);
  const { page, context, button, sees } = await openEditor({ [FILE]: SOURCE, ...parent });
  await context("/workflows/hello");
  await button("Delete").click();
  await sees(/may stop loading: parent/, page.getByRole("dialog"));
});

test("tests run on the text as it is typed, and a new name is confirmed before the workflow is renamed", async () => {
  const cases = [
    { name: "it ends", expect: { status: "done", ran: ["say"] } },
    { name: "it never speaks", expect: { skipped: ["say"] } },
  ];
  const { page, api, editor, context, button, confirm, sees } = await openEditor({
    [FILE]: SOURCE,
    "tests/hello.yaml": { workflow: "hello", cases },
  });
  await api.run("hello");
  await context("/workflows/hello");
  await button("Run tests").click();
  await sees("1 of 2 passed");
  await editor.fill("name: greet\nsteps: [{ id: say, kind: script, run: echo hi }]\n");
  await button("Save").click();
  await confirm("Rename and save");
  await page.getByRole("heading", { name: "greet", exact: true }).waitFor();
  expect(await api.get("/api/runs?workflow=greet")).toHaveLength(1);
});
