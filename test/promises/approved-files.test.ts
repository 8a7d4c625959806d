import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openPlatform } from "../chat/bare-platform.js";
import { openApp, workflow } from "../support/app.js";
import { agent, call, decide, gate, map, script, scriptedAgent, sendAndFollow } from "../support/steps.js";

const draft = script("draft", "mkdir -p site; echo approved > site/a; echo too > site/b");
const review = gate("review", { title: "Publish?", summaryFrom: "site" });
const publish = script("publish", "cat site/*");
const open = (steps, options = {}) => openApp(workflow("flow", steps, { sequential: true }), options);
const resume = (app, { id }) => sendAndFollow(app, { type: "resume", run: id });

const CHANGES = {
  altered: (site) => writeFileSync(join(site, "a"), "unseen\n"),
  added: (site) => writeFileSync(join(site, "c"), "unseen\n"),
  removed: (site) => rmSync(join(site, "b")),
};

test.each(Object.keys(CHANGES))(
  "a file that is %s during a later gate is not used, and is shown again",
  async (how) => {
    const app = await open([draft, review, gate("go"), publish]);
    const run = await decide(app, await app.run("flow"), "approve");
    CHANGES[how](join(run.workspace, "site"));
    expect((await decide(app, run, "approve")).error).toMatch(/^publish: .* site\/. changed after "Publish\?"/);
    expect((await resume(app, run)).gates).toMatchObject([{ step: "review", round: 2 }]);
    await decide(app, run, "approve");
    expect((await decide(app, run, "approve")).status).toBe("done");
  },
);

test("nor is one that changes while the run waits for an event", async () => {
  const app = await open([draft, review, { id: "pause", kind: "wait", event: "go" }, publish]);
  const run = await decide(app, await app.run("flow"), "approve");
  CHANGES.altered(join(run.workspace, "site"));
  await app.emit("go", {});
  await expect.poll(async () => (await app.engine.view(run.id)).error).toContain("site/a changed");
});

test("nor one that changes while a step waits for an agent's slot", async () => {
  let release: (answer: string) => void;
  const agents = {
    default: scriptedAgent((prompt) => (prompt.includes("Hold") ? new Promise((go) => (release = go)) : "x")),
  };
  const files = {
    "cuegate.yaml": { maxAgents: 1 },
    ...workflow("hold", [agent("hold", "Hold")]),
    ...workflow("flow", [draft, review, agent("use")]),
  };
  const app = await openApp(files, { agents });
  const [holding, run] = [app.run("hold"), await app.run("flow")];
  await expect.poll(() => release).toBeDefined();
  const approving = decide(app, run, "approve");
  await expect.poll(async () => (await app.engine.view(run.id)).steps[2].waits?.[0].kind).toBe("slot");
  CHANGES.altered(join(run.workspace, "site"));
  release("done");
  await holding;
  expect((await approving).error).toContain("site/a changed");
});

test("the run's own steps may change approved files, across a later gate, a restart and a resume", async () => {
  const stamp = script("stamp", "echo stamped >> site/a; rm site/b");
  const first = await open([draft, review, stamp, gate("go"), script("publish", "test -e ready; cat site/*")]);
  const run = await decide(first, await first.run("flow"), "approve");
  await first.close();
  const app = await openApp({}, { home: first.config.home });
  expect((await decide(app, run, "approve")).error).toContain("the script exited");
  writeFileSync(join(run.workspace, "ready"), "");
  expect((await resume(app, run)).result).toBe("approved\nstamped");
});

test("items that take turns with one file, or are rejected at a second gate, do not stop what follows", async () => {
  const one = [
    script("write", 'echo "$WF_INPUT_N" > turn'),
    agent("own", "x", { out: "{{run.key}}.md" }),
    gate("turn", { summaryFrom: "turn" }),
    gate("first", { summaryFrom: "{{run.key}}.md" }),
    gate("second"),
  ];
  const each = map("each", [1, 2], [{ id: "one", kind: "workflow", call: "one", with: { n: "{{item}}" } }], {
    concurrency: 1,
  });
  const files = { ...workflow("one", one, { inputs: ["n"] }), ...workflow("flow", [each, script("after", "echo ok")]) };
  const app = await openApp(files, { agents: { default: scriptedAgent(() => "text") } });
  let run = await app.run("flow");
  for (const choice of ["approve", "approve", "reject", "approve", "approve", "approve"])
    run = await decide(app, run, choice);
  expect(run).toMatchObject({ status: "done", result: "ok" });
});

test("a card says so when what follows it is filed for everyone, also by a child workflow", async () => {
  const filing = workflow("filing", [call("file", "ingest_to_collection", { collection: "c", path: "site" })]);
  const steps = [draft, review, { id: "child", kind: "workflow", call: "filing" }, gate("last", { title: "Done?" })];
  const { say, sees } = await openPlatform({ ...filing, ...workflow("flow", steps) });
  await say("/flow");
  expect((await sees("Publish?")).text).toContain("can be read by everyone who may use this bot");
  await say("/wf approve");
  expect((await sees("Done?")).text).not.toContain("everyone");
});
