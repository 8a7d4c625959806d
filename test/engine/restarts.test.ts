import { copyFileSync, cpSync, existsSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { makeHome } from "../support/home.js";
import { call, decide, gate, script } from "../support/steps.js";
import { restartContract } from "./restart-contract.js";

restartContract("on SQLite", async () => ({}));

test.each([
  ["copied", (from, to) => cpSync(from, to, { recursive: true })],
  ["moved", renameSync],
])("a home that is %s goes on in its own folders", async (_, transfer) => {
  const steps = [script("a", "echo draft > d.md"), gate("g", { summaryFrom: "d.md" }), script("b", "cp d.md out.md")];
  const before = await openApp(workflow("flow", steps, { sequential: true }));
  const run = await before.run("flow");
  await before.close();
  const home = join(makeHome(), "elsewhere");
  transfer(before.config.home, home);
  const app = await openApp({}, { home });
  await expect(app.run("flow")).rejects.toThrow(run.id);
  expect((await decide(app, run, "approve")).status).toBe("done");
  const written = [join(home, "workspaces/flow"), run.workspace].map((folder) => existsSync(join(folder, "out.md")));
  expect(written).toEqual([true, false]);
});

test("after a restore, new runs overwrite nothing that is named after a forgotten one", async () => {
  const before = await openApp(workflow("flow", [script("a", 'echo once >> "$WF_RUN_ID.md"')]));
  const { home } = before.config;
  await before.run("flow");
  await before.store.backup(join(home, "backup.db"));
  const forgotten = await before.run("flow");
  await before.close();
  copyFileSync(join(home, "backup.db"), join(home, "cuegate.db"));
  const app = await openApp({}, { home });
  expect([await app.engine.view(forgotten.id), (await app.run("flow")).id]).toEqual([undefined, "flow-0003"]);
  expect(readFileSync(join(forgotten.workspace, "flow-0002.md"), "utf8")).toBe("once\n");
});

test.each([
  ["the chat that asked", { source: "chat", conversation: "test:1" }, {}, {}, "test:1"],
  ["the parent's notify", { source: "library" }, { notify: ["test:2"] }, {}, "test:2"],
  ["its own notify", { source: "library" }, {}, { notify: ["test:3"] }, "test:3"],
  ["the admins, when nobody asked", { source: "cron" }, {}, {}, "test:9"],
  ["the caller, when there is no chat", { source: "library" }, {}, {}, undefined],
])("a child's send_message reaches %s", async (_, trigger, parent, child, conversation) => {
  const files = {
    ...workflow("flow", [{ id: "w", kind: "workflow", call: "inner" }], parent),
    ...workflow("inner", [call("say", "send_message", { text: "Hello" })], child),
    "cuegate.yaml": { admins: ["test:9"] },
  };
  const app = await openApp(files, { start: false });
  const { run } = await app.engine.send({ type: "start", workflow: "flow", inputs: {}, trigger });
  const { result } = await app.engine.follow(run.id);
  const sent = (await app.store.outbox({ run: run.id })).filter(({ notice }) => notice.text === "Hello");
  expect(sent.map((entry) => entry.conversation)).toEqual(conversation ? [conversation] : []);
  if (!conversation) expect(result).toBe("Hello");
});
