import { existsSync, mkdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseMarkdown } from "../../src/chat/markdown/parse.js";
import { textOf } from "../../src/chat/markdown/span.js";
import { openApp, workflow } from "../support/app.js";
import { makeHome, writeFiles } from "../support/home.js";
import { appOn, branchesOf, COMMIT, DIFF, edit, GATE, gitIn, leftIn, makeRepository, stepOf } from "./repository.js";

test("a run works on its own branch with history and tags, copies no object, and leaves the person's work alone", async () => {
  const repository = await makeRepository();
  await repository.git("tag", "-a", "v1", "-m", "One");
  writeFiles(repository.folder, { "README.md": "Half done.\n", "notes.txt": "Mine.\n" });
  const stamps = () =>
    ["index", "config", "HEAD"].map((name) => statSync(join(repository.folder, ".git", name)).ctimeMs);
  const before = stamps();
  const look =
    edit(`git branch --show-current; git log --format=%s main; git describe; cat README.md; git status --short
    git count-objects; echo "$WF_REPO_NAME $WF_REPO_BASE $WF_REPO_TEST"`);
  const gate = { id: "accept", kind: "gate", title: "{{repo.branch}}: {{repo.test}}" };
  const { run } = await appOn(repository, [look, gate], { settings: { test: "make check" } });

  const waiting = await run();
  expect(stepOf(waiting, "edit").result.split("\n")).toEqual([
    ...["cuegate/w-0001", "Begin", "v1", "A tiny project."],
    ...["0 objects, 0 kilobytes", "app main make check"],
  ]);
  expect(waiting.gates[0].title).toBe("cuegate/w-0001: make check");
  expect(waiting.checkout.notes).toEqual([expect.stringContaining("uncommitted work in 2 files")]);
  expect(stamps()).toEqual(before);
  expect(await branchesOf(repository)).toEqual(["main"]);
});

test("a checkout's notes reach a chat as they are written", async () => {
  const repository = await makeRepository();
  writeFiles(repository.folder, { "notes.txt": "Mine.\n" });
  const { app } = await appOn(repository, [{ id: "accept", kind: "gate" }]);
  const { id, checkout } = await app.run("w", {}, { conversation: "telegram:1" });
  const { notice } = (await app.store.outbox({ run: id })).find((row) => row.notice.kind === "message");
  expect(textOf(parseMarkdown(notice.text))).toBe(`ℹ️ ${checkout.notes[0]}`);
});

test("a checkout stays while its run can be resumed, and goes when it is done or rejected", async () => {
  const repository = await makeRepository();
  const { app, home, run, decide, resume } = await appOn(repository, [edit("echo x > a"), DIFF, GATE, COMMIT]);
  const [approved, rejected, cancelled] = [await run(), await run(), await run()];
  await app.engine.send({ type: "cancel", run: cancelled.id, by: { id: "operator", operator: true } });
  await decide(approved, "approve");
  await decide(rejected, "reject");
  await expect.poll(() => leftIn(home)).toEqual([cancelled.id, cancelled.id]);
  expect(await branchesOf(repository)).toEqual(["cuegate/w-0001", "main"]);
  expect(await resume(approved, "edit")).toMatchObject({ message: expect.stringContaining("its checkout is gone") });
  expect(await decide(await resume(cancelled), "approve")).toMatchObject({ status: "done" });
  await expect.poll(() => leftIn(home)).toEqual([]);
});

test("the next bot removes a checkout that a crash left behind", async () => {
  const { app, home, run } = await appOn(await makeRepository(), [edit("true")]);
  const { id, workspace } = await run();
  await app.close();
  writeFiles(workspace, { left: "" });
  mkdirSync(join(home, "workspaces/.checkouts", id), { recursive: true });
  await openApp({}, { home });
  await expect.poll(() => leftIn(home)).toEqual([]);
});

test("a checkout that was deleted at its gate is made again on resume, and what was approved is committed", async () => {
  const repository = await makeRepository();
  const { run, decide, resume } = await appOn(repository, [edit("echo x > a"), DIFF, GATE, COMMIT]);
  const waiting = await run();
  rmSync(waiting.workspace, { recursive: true });
  expect((await decide(waiting, "approve")).error).toContain("was deleted during the run");
  expect(await resume(waiting)).toMatchObject({ status: "done" });
  expect(await repository.git("diff", "--name-status", "main", "cuegate/w-0001")).toBe("A\ta");
});

test("what is wrong with a repository is said before there is a run", async () => {
  const repository = await makeRepository({ "src/a.js": "" });
  const refusal = async (settings, options) => {
    const { app, run } = await appOn(repository, [edit("true")], { settings, ...options });
    const error = await run().catch((refused) => refused);
    expect(await app.store.runs({ limit: 1 })).toEqual([]);
    return error.message;
  };
  expect(await refusal({}, { env: { PATH: makeHome() } })).toContain("git is not installed");
  expect(await refusal({ path: "/no/such/folder" })).toContain("there is no folder at /no/such/folder");
  expect(await refusal({ path: makeHome() })).toContain("is not a git repository");
  expect(await refusal({ path: join(repository.folder, "src") })).toContain(
    `inside the repository ${repository.folder}`,
  );
  expect(await refusal({ base: "trunk" })).toMatch(/no branch or commit called "trunk".*such as main/);
  expect(await refusal({ base: "--all" })).toContain('no branch or commit called "--all"');
  expect(await refusal({ remote: "origin" })).toContain('has no remote called "origin"');
});

const copyOf =
  (...options) =>
  async () => {
    const { folder, git } = await makeRepository();
    await git("commit", "--allow-empty", "-m", "More");
    const copy = join(makeHome(), "项目 one");
    await git("clone", ...options, `file://${folder}`, copy);
    return { folder: copy, git: gitIn(copy) };
  };

test.for([
  ["no commits", () => makeRepository({})],
  ["SHA-256", () => makeRepository(undefined, { init: ["--object-format=sha256"] })],
  ["no working tree", copyOf("--bare")],
  ["a shallow history", copyOf("--depth=1")],
  [
    "a linked worktree on no branch",
    async () => {
      const { git } = await makeRepository();
      const folder = join(makeHome(), "linked");
      await git("worktree", "add", "--detach", folder);
      return { folder, git };
    },
  ],
])("a repository with %s gets its branch", async ([, make]) => {
  const repository = await make();
  const { run } = await appOn(repository, [edit("git log --all; echo x > a"), COMMIT]);
  expect((await run()).error).toBeUndefined();
  expect(await repository.git("show", "--format=%s", "--name-status", "cuegate/w-0001")).toBe("Go\n\nA\ta");
  await repository.git("fsck", "--strict");
});

test("the run starts from `base`, and is told of commits that a push would publish with it", async () => {
  const repository = await makeRepository(undefined, { remote: true });
  await repository.git("commit", "--allow-empty", "-m", "Private");
  await repository.git("switch", "--quiet", "-c", "other", "HEAD~1");
  const { run } = await appOn(repository, [edit("git log -1 --format=%s")], {
    settings: { base: "main", remote: "origin" },
  });
  const { result, checkout } = await run();
  expect([result, ...checkout.notes]).toEqual([
    "Private",
    expect.stringContaining("main has 1 commit that origin lacks"),
  ]);
});

test("with no author set up, the commit is Cuegate's and the person is told", async () => {
  const repository = await makeRepository();
  await repository.git("config", "--remove-section", "user");
  const { run } = await appOn(repository, [edit("echo x > a"), COMMIT]);
  expect((await run()).checkout.notes).toEqual([expect.stringContaining("no user.name")]);
  expect(await repository.git("log", "-1", "--format=%an", "cuegate/w-0001")).toBe("Cuegate");
});

test("git's variables in the bot's own environment redirect nothing", async () => {
  const [repository, other] = [await makeRepository(), await makeRepository()];
  const env = { GIT_DIR: join(other.folder, ".git"), GIT_INDEX_FILE: join(other.folder, "index") };
  expect(await (await appOn(repository, [edit("echo x > a"), COMMIT], { env })).run()).toMatchObject({
    status: "done",
  });
  expect([await branchesOf(repository), await branchesOf(other)]).toEqual([["cuegate/w-0001", "main"], ["main"]]);
  expect(existsSync(env.GIT_INDEX_FILE)).toBe(false);
});

test("a child works in its parent's checkout, also after a wait", async () => {
  const repository = await makeRepository();
  const files = workflow("child", [edit("echo x > a"), COMMIT], { checkout: "app", sequential: true });
  const steps = [
    { id: "pause", kind: "wait", until: "2020-01-01T00:00:00Z" },
    { id: "call", kind: "workflow", call: "child" },
  ];
  const { app } = await appOn(repository, [edit("true")], {
    files: { ...files, ...workflow("parent", steps, { checkout: "app", sequential: true }) },
  });
  expect((await app.run("parent")).error).toBeUndefined();
  expect(await repository.git("show", "cuegate/parent-0001:a")).toBe("x");
});

test("a workflow's mistakes about its checkout are found at load, each with its fix", async () => {
  const { catalog } = await openApp(workflow("child", [DIFF], { checkout: "other" }));
  const problems = (fields, step = edit("true")) =>
    catalog
      .check(JSON.stringify({ steps: [step], ...fields }), "w.yaml")[0]
      .diagnostics.map(({ message, hint }) => `${message}; ${hint}`);
  const once = (pattern) => [expect.stringMatching(pattern)];
  const titled = (title) => ({ id: "g", kind: "gate", title });
  expect(problems({}, DIFF)).toEqual(once(/diff_changes needs a checkout; .*type repo/));
  expect(problems({}, titled("{{repo.test}}"))).toEqual(once(/needs a checkout/));
  expect(problems({ checkout: "app" }, titled("{{repo.tset}}"))).toEqual(once(/no "tset".*"test"/));
  expect(problems({ checkout: "app" }, edit("{{repo.test}}"))).toEqual(once(/\$WF_REPO_TEST/));
  expect(problems({ inputs: ["repo"], checkout: "{{input.repo}}" }, DIFF)).toEqual(once(/type: repo/));
  expect(problems({ checkout: "app", workspace: "here" })).toEqual(once(/does not go with/));
  expect(problems({ checkout: "app", concurrency: "queue" })).toEqual(once(/remove "concurrency"/));
  expect(problems({ checkout: "app" }, { ...COMMIT, with: { message: "x", push: "origin" } })).toEqual(once(/true or/));
  const call = { id: "c", kind: "workflow", call: "child" };
  expect(problems({}, call)).toEqual(once(/child needs a checkout/));
  expect(problems({ checkout: "app" }, call)).toEqual(once(/cannot have another repository/));
});

test("a setup that fails stops the run with what it printed", async () => {
  const setup = { id: "setup", kind: "capability", call: "run_setup" };
  const { run } = await appOn(await makeRepository(), [setup], {
    settings: { setup: "echo No lock file >&2; exit 3" },
  });
  expect((await run()).error).toMatch(/exited with status 3: No lock file$/);
});

test("with no sandbox, a repository's tests are not run", async () => {
  const { folder } = await makeRepository();
  const bin = makeHome();
  const git = process.env.PATH.split(":").find((path) => existsSync(join(path, "git")));
  symlinkSync(join(git, "git"), join(bin, "git"));
  const options = { settings: { test: "echo ran > ran" }, config: { sandbox: "auto" }, env: { PATH: bin } };
  const { run } = await appOn({ folder }, [{ id: "test", kind: "capability", call: "run_tests" }], options);
  const { error, workspace } = await run();
  // A Mac always has a sandbox.
  expect(existsSync(join(workspace, "ran")) || error === undefined).toBe(process.platform === "darwin");
  if (error) expect(error).toContain("need a sandbox");
});
