import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { THE_OPERATOR } from "../../src/operations/caller.js";
import { openApp, workflow } from "../support/app.js";
import { cuegate } from "../support/command.js";
import { makeHome } from "../support/home.js";
import { fileIn, gate, script } from "../support/steps.js";

/** Nothing in its name says that it is a secret. Only the step that lists it does. */
const ACCOUNT = "acct-93847561xyz";
const home = (...steps) => ({
  ".env": `ERP_ACCOUNT=${ACCOUNT}\n`,
  ...workflow("w", [script("link", 'echo "at $ERP_ACCOUNT now"', { secrets: ["ERP_ACCOUNT"] }), ...steps]),
});
const keep = (text) => script("keep", "cat > kept.txt", { stdin: text });

test("a secret that only a workflow names outlasts a restart, even without that file, and stays blanked", async () => {
  const first = await openApp(
    home(gate("review", { summary: "{{steps.link.result}}" }), keep("{{steps.link.result}}")),
  );
  const run = await first.run("w");
  await first.close();
  rmSync(join(first.config.home, "workflows/w.yaml"));

  const app = await openApp({}, { home: first.config.home, start: false });
  const operator = app.operations.as(THE_OPERATOR);
  expect((await operator.view(run.id)).gates[0].summary).toBe("at [redacted] now");
  await operator.send({ type: "decide", gate: { run: run.id }, choice: "approve" });
  await operator.follow(run.id);
  expect(fileIn(run, "kept.txt")).toBe(`at ${ACCOUNT} now`);
});

test("a secret is blanked before the label of a map's item is cut", async () => {
  const over = [`${"x".repeat(185)} ${ACCOUNT}`];
  const app = await openApp(home({ id: "each", kind: "map", over, do: [script("one", "true")] }));
  const run = await app.run("w");
  const page = await app.operations.as(THE_OPERATOR).innerSteps(run.id, { under: "each", offset: 0, limit: 1 });
  expect(page.steps[0].label).toMatch(/x \[redacted\]$/);
});

test("a command menu is given no secret that a workflow's file spells out", async () => {
  const fields = { description: `Books to ${ACCOUNT}`, inputs: [{ name: "account", default: ACCOUNT }] };
  const app = await openApp({ ...home(), ...workflow("book", [script("a", "true")], fields) });
  await app.run("w");
  const entries = await new Promise((resolve) => app.chat.watchMenu(resolve));
  expect(entries).toContainEqual(expect.objectContaining({ description: "Books to [redacted]" }));
  expect(JSON.stringify(entries)).not.toContain(ACCOUNT);
});

test("an edit never puts the blank in a secret's place", async () => {
  const app = await openApp(home(gate("review", { edit: ["link"] }), keep("{{steps.link.result}}")));
  const run = await app.run("w");
  const operator = app.operations.as(THE_OPERATOR);
  const approve = (link) =>
    operator.send({ type: "decide", gate: { run: run.id }, choice: "approve", values: { link } });
  expect(await approve("at [redacted] later")).toMatchObject({ refused: "bad-answer", problems: [{ input: "link" }] });
  expect((await approve("at [redacted] now")).refused).toBeUndefined();
  await operator.follow(run.id);
  expect(fileIn(run, "kept.txt")).toBe(`at ${ACCOUNT} now`);
});

test("an option that was shown with a blank can be chosen, and is the real one", async () => {
  const fields = [{ name: "which", type: "list", enum: "{{steps.link.result}}" }];
  const app = await openApp(home({ id: "pick", kind: "ask", fields }, keep("{{steps.pick.which}}")));
  const run = await app.run("w");
  const operator = app.operations.as(THE_OPERATOR);
  const values = { which: (await operator.view(run.id)).gates[0].asks[0].options };
  await operator.send({ type: "decide", gate: { run: run.id }, choice: "answer", values });
  await operator.follow(run.id);
  expect(fileIn(run, "kept.txt")).toContain(`at ${ACCOUNT} now`);
});

test("an event that is stored while the config is broken keeps its secrets out of the store", async () => {
  const folder = makeHome({ ".env": `ERP_TOKEN=${ACCOUNT}\n`, "cuegate.yaml": "maxAgents: many\n" });
  const { exitCode } = await cuegate(folder, ["hook", "deployed"], { input: JSON.stringify({ with: ACCOUNT }) });
  const stored = readFileSync(join(folder, "cuegate.db"));
  expect([exitCode, stored.includes("deployed"), stored.includes(ACCOUNT)]).toEqual([0, true, false]);
});
