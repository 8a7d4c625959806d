import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { makeHome } from "../support/home.js";
import {
  agent,
  call,
  decide,
  fileIn,
  gate,
  map,
  operator,
  script,
  scriptedAgent,
  sendAndFollow,
  stepOf,
} from "../support/steps.js";

const inWorkspace = (files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`workspaces/flow/${name}`, text]));
const open = (steps, { files = {}, answer = () => "the answer", ...fields } = {}) =>
  openApp(
    { ...workflow("flow", steps, fields), ...inWorkspace(files) },
    { agents: { default: scriptedAgent(answer) }, capabilities: { echo: ({ value }) => value } },
  );

test("a glob gives sorted files with their parts, and ** also matches no folder", async () => {
  const files = { "src/b.md": "", "src/a/z.tar.md": "", "src/.hidden.md": "", "src/c.txt": "" };
  const app = await open(
    [map("m", "src/**/*.md", [call("c", "echo", { value: "{{item}} {{item.name}} {{item.stem}} {{item.relative}}" })])],
    { files },
  );
  expect((await app.run("flow")).steps[0].outputs).toEqual([
    "src/a/z.tar.md z.tar.md z.tar a/z.tar.md",
    "src/b.md b.md b b.md",
  ]);
});

test.each([`it's $(x) "y".md`, "{{input.z}}.md", "a[1]{b,c}*.md", "-rf !(x)+.md", "周 报.md"])(
  "the name %s stays data in commands, paths and globs",
  async (name) => {
    const body = [
      script("read", 'cat "./$WF_ITEM"'),
      agent("write", "Do {{item}}", { out: "out/{{item.name}}" }),
      call(
        "file",
        "ingest_to_collection",
        { collection: "c", path: "out/{{item.name}}" },
        { check: { collection_has: { collection: "c", path: "out/{{item.name}}" } } },
      ),
    ];
    const steps = [map("m", "{{input.folder}}/*.md", body)];
    const app = await open(steps, {
      inputs: ["folder"],
      files: { [`${name}/${name}`]: "text", "out/a1b.md": "decoy" },
      answer: (prompt) => prompt,
    });
    const run = await app.run("flow", { folder: name });
    expect(run).toMatchObject({ status: "done", steps: [{ outputs: [`out/${name}`] }] });
    expect(fileIn(run, `out/${name}`)).toContain(`Do ${name}/${name}`);
    expect(await app.knowledge.collections()).toMatchObject([{ documents: 1 }]);
  },
);

const usesOfAPath = {
  out: agent("a", "x", { out: "{{input.p}}" }),
  over: map("a", "{{input.p}}", [script("b")]),
  summaryFrom: gate("a", { summaryFrom: "./{{input.p}}" }),
  check: script("a", "true", { check: { file_nonempty: { path: "{{input.p}}" } } }),
  ingest: call("a", "ingest_to_collection", { collection: "c", path: "{{input.p}}" }),
  send: call("a", "send_message", { files: "{{input.p}}" }),
};

test.each(Object.keys(usesOfAPath))("a path in %s cannot leave the workspace by dots or by a link", async (use) => {
  const app = await open([usesOfAPath[use]], { inputs: ["p"], files: { keep: "" } });
  const { home } = app.config;
  writeFileSync(join(home, "secret"), "private");
  symlinkSync(home, join(home, "workspaces/flow/folder"));
  symlinkSync(join(home, "secret"), join(home, "workspaces/flow/file"));
  symlinkSync(join(home, "absent"), join(home, "workspaces/flow/dangling"));
  for (const p of ["../../secret", "folder/secret", "file", "dangling"])
    expect((await app.run("flow", { p })).error, p).toContain("outside the workspace");
  expect(existsSync(join(home, "absent"))).toBe(false);
});

test("a path input may be mapped over and never written", async () => {
  const outside = makeHome({ "a.md": "A" });
  const body = [script("read", 'cat "$WF_ITEM"'), agent("write", "x", { out: "{{item}}.new" })];
  const app = await open([map("m", "{{input.docs}}/*.md", body)], { inputs: [{ name: "docs", type: "path" }] });
  const run = await app.run("flow", { docs: outside });
  expect(run.failures).toEqual([
    { step: "m", key: join(outside, "a.md"), error: expect.stringContaining("may only be read") },
  ]);
  expect(readdirSync(outside)).toEqual(["a.md"]);
});

test("out holds the answer, unless the agent wrote that file in this attempt", async () => {
  const answer = (prompt, { workspace }) =>
    prompt.includes("yourself!") ? (writeFileSync(join(workspace, "own.md"), "by the agent") ?? "Done.") : "the answer";
  const app = await open([agent("a", "x", { out: "deep/old.md" }), agent("b", "yourself!", { out: "own.md" })], {
    answer,
    files: { "deep/old.md": "stale" },
  });
  const run = await app.run("flow");
  expect([fileIn(run, "deep/old.md"), fileIn(run, "own.md")]).toEqual(["the answer", "by the agent"]);
});

test("an observation is a snapshot, and a missing file is mentioned without failing the step", async () => {
  const steps = [
    script("a", "echo one > f.html", {
      observe: { label: "Page {{run.id}}", from: { file: "f.html" }, as: "artifact" },
    }),
    script("b", "echo two | tee f.html", { dependsOn: "a", observe: { label: "Text" } }),
    script("c", "true", { observe: { from: { file: "gone" } } }),
  ];
  const app = await open(steps);
  const run = await app.run("flow");
  const [a, b, c] = run.steps.map(({ observation }) => observation);
  expect(a.label).toBe("Page flow-0001");
  expect(Buffer.from(await app.store.blob(run.id, a.file.hash)).toString()).toBe("one\n");
  expect([run.status, b.text, c.problem]).toEqual(["done", "two", "there is no file at gone"]);
});

test("a rejected run's files move to where no later glob finds them", async () => {
  const app = await open(
    [map("before", "**/*.md", [script("s")]), agent("a", "x", { out: "out/r.md" }), gate("g"), script("publish")],
    { sequential: true },
  );
  const run = await decide(app, await app.run("flow"), "reject");
  expect(run).toMatchObject({ status: "rejected", result: null });
  expect(fileIn(run, ".rejected/flow-0001/out/r.md")).toBe("the answer");
  expect(stepOf(await app.run("flow"), "before").count.total).toBe(0);
});

test("uploads holds this run's attachments and no earlier run's", async () => {
  const app = await open([script("a", "ls uploads 2>/dev/null; true")]);
  const start = (...names) =>
    sendAndFollow(app, {
      type: "start",
      workflow: "flow",
      inputs: {},
      trigger: { source: "library" },
      attachments: names.map((name) => ({ name, bytes: Buffer.from(name) })),
    });
  expect((await start("a.txt", "../../b.txt")).result).toBe("a.txt\nb.txt");
  expect((await start("c.txt")).result).toBe("c.txt");
  const last = await start();
  expect(last.result).toBe("");
  expect(readdirSync(last.workspace, { recursive: true }).filter((name) => name.endsWith(".txt"))).toEqual([]);
});

test("an approval does not go on in a workspace that was deleted, and a resume redoes the work", async () => {
  const app = await open([
    script("build", "echo v1 > site"),
    gate("g", { summaryFrom: "site" }),
    script("publish", "ls"),
  ]);
  const run = await app.run("flow");
  rmSync(run.workspace, { recursive: true });
  const approval = { type: "decide", gate: { run: run.id }, choice: "approve", by: operator };
  expect(await app.engine.send(approval)).toMatchObject({ refused: "changed" });
  expect((await app.engine.follow(run.id)).error).toMatch(/g: the workspace .* was deleted/);
  expect((await sendAndFollow(app, { type: "resume", run: run.id, from: "build" })).status).toBe("waiting");
  expect((await decide(app, run, "approve")).result).toBe("site");
});

test("a resume asks again when the approved files have changed", async () => {
  const app = await open([
    script("build", "echo v1 > site"),
    gate("g", { summaryFrom: "site" }),
    script("publish", "test -d ready"),
  ]);
  const run = await decide(app, await app.run("flow"), "approve");
  mkdirSync(join(run.workspace, "ready"));
  writeFileSync(join(run.workspace, "site"), "unreviewed");
  expect(await sendAndFollow(app, { type: "resume", run: run.id })).toMatchObject({
    status: "waiting",
    gates: [{ round: 2 }],
  });
});

test("files that a revision drops are no longer shown, wherever they were written", async () => {
  const writing = (id, out) => agent(id, "x", { out: `out/${out}.md` });
  const steps = [
    script("pick", 'if [ -n "$WF_STEP_G_FEEDBACK" ]; then echo a; else printf "a\\nb"; fi'),
    map("each", "{{steps.pick.result}}", [writing("item", "{{item}}")]),
    {
      id: "s",
      kind: "switch",
      on: "{{steps.g.feedback}}",
      cases: { "": [writing("long", "long")] },
      default: [writing("short", "short")],
    },
    writing("named", "named-{{steps.g.feedback}}"),
    gate("g", { reviseTo: "pick", summaryFrom: "out/*.md" }),
  ];
  const app = await open(steps, { sequential: true });
  const run = await decide(app, await app.run("flow"), "revise", { feedback: "less" });
  expect(run.gates[0].files.map(({ name }) => name)).toEqual(["out/a.md", "out/named-less.md", "out/short.md"]);
  expect(readdirSync(join(run.workspace, ".rejected/flow-0001/out"))).toEqual(["a.md", "b.md", "long.md", "named-.md"]);
});

test.each([
  ["docs/**/*.md", "the items docs/a/x.md and docs/b/x.md would both write out/x.md"],
  ["dcos", 'there is no file or folder called "dcos"'],
])("a map over %s fails before any agent is asked", async (over, error) => {
  const app = await open([map("m", over, [agent("a", "x", { out: "out/{{item.name}}" })])], {
    files: { "docs/a/x.md": "", "docs/b/x.md": "" },
    answer: () => expect.unreachable(),
  });
  expect((await app.run("flow")).error).toContain(`m: ${error}`);
});

test("someone's own files in uploads stay where they are", async () => {
  const app = await open([script("a", "ls uploads")], { files: { "uploads/mine.txt": "" } });
  const attachments = [{ name: "sent.txt", bytes: Buffer.from("x") }];
  await sendAndFollow(app, {
    type: "start",
    workflow: "flow",
    inputs: {},
    trigger: { source: "library" },
    attachments,
  });
  expect((await app.run("flow")).result).toBe("mine.txt");
});

test("a resume never goes on with what a later run left in the workspace", async () => {
  const steps = [
    script("build", "echo $WF_INPUT_V > app; yes $WF_INPUT_V | head -3000"),
    gate("g"),
    script("deploy", "test -e ready && cat app && head -1 .results/build.txt"),
  ];
  const app = await open(steps, { inputs: ["v"] });
  const first = await decide(app, await app.run("flow", { v: "v1" }), "approve");
  await decide(app, await app.run("flow", { v: "v2" }), "reject");
  writeFileSync(join(first.workspace, "ready"), "");
  expect(await app.engine.send({ type: "resume", run: first.id, by: operator })).toMatchObject({
    refused: "not-resumable",
    message: expect.stringContaining("flow-0002 has used"),
  });
  const partWay = { type: "resume", run: first.id, from: "deploy", by: operator };
  expect(await app.engine.send(partWay)).toMatchObject({ refused: "not-resumable" });
  expect((await sendAndFollow(app, { type: "resume", run: first.id, from: "build" })).status).toBe("waiting");
  expect((await decide(app, first, "approve")).result).toBe("v1\nv1");
});

test("a revision or a rejection puts back the files that were edited in place", async () => {
  const answer = (_, { workspace }) => `${readFileSync(join(workspace, "docs/a.md"))} edited`;
  const body = [agent("fix", "x", { out: "{{item}}" }), agent("polish", "x", { out: "{{item}}" })];
  const app = await open([map("m", "docs/*.md", body), gate("g", { reviseTo: "m" })], {
    files: { "docs/a.md": "mine" },
    answer,
  });
  const run = await decide(app, await app.run("flow"), "revise", { feedback: "again" });
  expect(fileIn(run, "docs/a.md")).toBe("mine edited edited");
  await decide(app, run, "reject");
  expect(fileIn(run, "docs/a.md")).toBe("mine");
});

test("a revision does not set aside what the new round wrote", async () => {
  const cases = { "": [agent("first", "x", { out: "r.md" })] };
  const app = await open([
    { id: "s", kind: "switch", on: "{{steps.g.feedback}}", cases, default: [script("second", "echo fresh > r.md")] },
    gate("g", { reviseTo: "s" }),
  ]);
  expect(fileIn(await decide(app, await app.run("flow"), "revise", { feedback: "other" }), "r.md")).toBe("fresh\n");
});

test.each([
  ["* (final).md", ["a (final).md"]],
  ["*(1).md", ["c(1).md"]],
  ["old (2026)/*", ["old (2026)/d.md"]],
  ["*/*({{input.n}}).md", ["e/f(2).md"]],
  ["c*.@(md|txt)", ["c(1).md", "c1.md"]],
  ["c1.(md|txt)*", ["c1.md"]],
  ["* (a (b)).md", ["g (a (b)).md"]],
  ["*((1)).md", ["h((1)).md"]],
  ["* (a (b|c)).md", ["g (a b).md"]],
  ["* (a @(b|c)).md", ["g (a b).md"]],
  ["@(c(1)|c1)*", ["c(1).md", "c1.md"]],
  ["*(open*", ["i(open.md"]],
  ["1) *", ["1) j.md"]],
  ["k|c*", ["k|c.md"]],
])("the glob %s, with its parentheses, matches %j", async (over, names) => {
  const all = ["a (final).md", "b final.md", "c(1).md", "c1.md", "old (2026)/d.md", "e/f(2).md"];
  all.push("g (a (b)).md", "g (a b).md", "g a (b).md", "h((1)).md", "i(open.md", "1) j.md", "k|c.md");
  const app = await open([map("m", over, script("a", 'echo "$WF_ITEM"'))], {
    files: Object.fromEntries(all.map((name) => [name, ""])),
    inputs: [{ name: "n", default: "2" }],
  });
  expect(stepOf(await app.run("flow"), "m").outputs).toEqual(names);
});

const sendFile = (app) =>
  sendAndFollow(app, {
    type: "start",
    workflow: "flow",
    inputs: {},
    trigger: { source: "library" },
    attachments: [{ name: "sent.txt", bytes: Buffer.from("x") }],
  });
const copyAndList = script("a", "cp uploads/sent.txt uploads/made.txt 2>/dev/null || ls uploads");

test("a file that is put in uploads after a run has ended stays, and what the run made there does not", async () => {
  const app = await open([copyAndList]);
  const { workspace, finishedAt } = await sendFile(app);
  const mine = join(workspace, "uploads/mine.txt");
  const write = () => {
    writeFileSync(mine, "mine");
    return statSync(mine).ctimeMs;
  };
  await expect.poll(write).toBeGreaterThan(finishedAt + 1);
  expect((await app.run("flow")).result).toBe("mine.txt");
});

test("pruning a run deletes its attachments, and nothing else that was in uploads", async () => {
  const app = await openApp({ ...workflow("flow", [copyAndList]), "cuegate.yaml": { history: 1, historyDays: 0 } });
  await sendFile(app);
  await app.run("flow");
  const left = () => readdirSync(join(app.config.home, "workspaces"), { recursive: true });
  await expect.poll(() => left().filter((name) => name.endsWith(".txt"))).toEqual([".uploads/flow-0001/made.txt"]);
});

test("a relative path that is typed starts where it was typed, even if it is spelt as the default is", async () => {
  const app = await open([script("a", "true")], { inputs: [{ name: "dir", type: "path", default: "." }] });
  const cwd = realpathSync(makeHome());
  const start = { type: "start", workflow: "flow", trigger: { source: "cli" }, cwd };
  const dirOf = async (inputs, trusted) => (await sendAndFollow(app, { ...start, inputs, trusted })).inputs.dir;
  expect([await dirOf({ dir: "." }, true), await dirOf({}, true), await dirOf({ dir: "." }, false)]).toEqual([
    cwd,
    ".",
    ".",
  ]);
});
