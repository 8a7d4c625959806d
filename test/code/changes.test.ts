import { chmodSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pullRequestLink } from "../../src/workspace/git/pull-request-link.js";
import { makeHome, writeFiles } from "../support/home.js";
import { appOn, branchesOf, COMMIT, DIFF, edit, GATE, makeRepository, stepOf } from "./repository.js";

const PUSHED = { settings: { remote: "origin" } };
const BRANCH = "cuegate/w-0001";
const changesOn = ({ git }, branch = BRANCH) =>
  git("-c", "core.quotePath=false", "diff", "--name-status", "main", branch);

function hook(folder, name, body) {
  writeFiles(folder, { [name]: `#!/bin/sh\n${body}\n` });
  chmodSync(join(folder, name), 0o755);
  return join(folder, name);
}

test("every kind of change is counted, and arrives on the remote as one commit by the person", async () => {
  const files = {
    ".gitignore": "*.log\n",
    "kept.log": "1\n",
    "old.txt": "a\nb\nc\n",
    gone: "x\n",
    "was/file": "y\n",
    tool: "z\n",
  };
  const repository = await makeRepository({ ...files, "becomes-folder": "f\n" }, { remote: true });
  const work = edit(`echo 2 >> kept.log; echo junk > new.log; mv old.txt "新 name.txt"; rm gone; chmod +x tool
    rm -r was; ln -s README was; printf '\\0\\1' > image.png; rm becomes-folder; mkdir becomes-folder uploads
    echo in > becomes-folder/a; echo up > uploads/a; git add tool; git commit -qm "The agent's own"; seq 2000`);
  const { run, decide } = await appOn(repository, [work, DIFF, GATE, COMMIT], PUSHED);
  const waiting = await run();
  expect(stepOf(waiting, "diff").outputs.stat.split("\n")).toEqual([
    "10 files changed, +4 -3",
    ...["becomes-folder (deleted) +0 -1", "becomes-folder/a (new) +1 -0", "gone (deleted) +0 -1"],
    ...["image.png (new) binary", "kept.log +1 -0", "tool +0 -0", "uploads/a (new) +1 -0", "was (new) +1 -0"],
    ...["was/file (deleted) +0 -1", "old.txt → 新 name.txt +0 -0"],
  ]);

  const done = await decide(waiting, "approve");
  const { remote } = repository;
  const commit = await remote.git("rev-parse", BRANCH);
  expect(stepOf(done, "commit").outputs).toEqual({ branch: BRANCH, commit, pushed: true, url: "" });
  expect(await repository.git("rev-parse", BRANCH)).toBe(commit);
  expect(await remote.git("log", "--format=%an: %s", `main..${BRANCH}`)).toBe("Dana Dev: Go");
  expect(await remote.git("-c", "core.quotePath=false", "diff", "main", BRANCH)).toBe(
    stepOf(waiting, "diff").result.trimEnd(),
  );
});

test("a name that is not UTF-8, or holds a line break or a quote, is committed as it is", async () => {
  const repository = await makeRepository();
  const latin = process.platform === "darwin" ? "" : `echo 1 > "$(printf 'caf\\351')";`;
  const { run } = await appOn(repository, [edit(`${latin} echo 2 > 'a\nb'; echo 3 > '"q" :(x)'`), DIFF, COMMIT]);
  expect(stepOf(await run(), "diff").outputs.stat).toContain('"a\\nb" (new)');
  const names = await repository.git("diff", "--name-only", "main", BRANCH);
  expect(names.split("\n")).toEqual(['"\\"q\\" :(x)"', '"a\\nb"', ...(latin ? ['"caf\\351"'] : [])]);
});

test("only what the gate showed is committed, and the rest is mentioned", async () => {
  const repository = await makeRepository();
  const { run, decide } = await appOn(repository, [
    edit("echo shown > a"),
    DIFF,
    GATE,
    { ...DIFF, id: "later" },
    COMMIT,
  ]);
  const waiting = await run();
  writeFiles(waiting.workspace, { a: "unseen\n", b: "unseen\n" });
  const done = await decide(waiting, "approve");
  expect([await changesOn(repository), await repository.git("show", `${BRANCH}:a`)]).toEqual(["A\ta", "shown"]);
  expect(stepOf(done, "commit").notes).toEqual([expect.stringMatching(/leaves out .*: a, b$/)]);
});

test("a rejected change is not committed, even by a step under onReject", async () => {
  const repository = await makeRepository();
  const { run, decide } = await appOn(repository, [edit("echo x > a"), DIFF, { ...GATE, onReject: [COMMIT] }]);
  expect(await decide(await run(), "reject")).toMatchObject({ status: "rejected" });
  expect(await branchesOf(repository)).toEqual(["main"]);
});

test("a gate carries the patch and what changed since its last round, and keeps every revision", async () => {
  const work = edit('echo "$WF_STEP_ACCEPT_REVISIONS" > "round-$(ls | wc -l | tr -d " ")"');
  const { run, decide, text } = await appOn(await makeRepository(), [work, DIFF, GATE]);
  const first = await run();
  expect(first.gates[0].diff.sinceLastRound).toBeUndefined();
  await decide(first, "revise", "shorter");
  const third = await decide(first, "revise", "kinder");
  const [{ diff, files, summary }] = third.gates;
  expect([files, summary]).toEqual([[diff.patch], ""]);
  expect((await text(third, diff.patch)).match(/^\+\+\+ .*/gm)).toHaveLength(3);
  expect((await text(third, diff.sinceLastRound)).match(/^\+.*/gm)).toEqual(["+++ b/round-3", '+["shorter","kinder"]']);
});

test("nothing in the checkout, and no hook of the repository, is run by a diff, a commit or a push", async () => {
  const scratch = makeHome();
  const marker = hook(scratch, "mark", `touch ${scratch}/ran; cat`);
  const repository = await makeRepository(undefined, { remote: true });
  for (const name of ["pre-push", "reference-transaction", "post-checkout", "pre-commit"])
    hook(repository.folder, `.git/hooks/${name}`, marker);
  const settings = `[core]\nfsmonitor = ${marker}\n[filter "x"]\nclean = ${marker}\n[diff "x"]\ntextconv = ${marker}\n`;
  const work = edit(`git init -q inner; echo kept > inner/file; git init -q inner/deeper; echo too > inner/deeper/file
    for config in .git/config inner/.git/config; do cat "$HOME/.gitconfig.next" >> $config; done
    mv "$HOME/.gitconfig.next" "$HOME/.gitconfig"; printf '* filter=x diff=x\\nhidden -diff\\n' > .gitattributes; echo seen > hidden`);
  const files = { ".gitconfig.next": settings };
  const done = await (await appOn(repository, [work, DIFF, COMMIT], { ...PUSHED, files })).run();
  expect(done.error).toBeUndefined();
  expect(existsSync(join(scratch, "ran"))).toBe(false);
  expect(stepOf(done, "diff").result).toContain("+seen");
  expect(await changesOn(repository.remote)).toBe("A\t.gitattributes\nA\thidden\nA\tinner/deeper/file\nA\tinner/file");
});

test("a submodule stays as it was, and the person is told of work inside it", async () => {
  const [repository, library] = [await makeRepository(), await makeRepository()];
  await repository.git("-c", "protocol.file.allow=always", "submodule", "add", library.folder, "lib");
  await repository.git("commit", "-m", "Add lib");
  const done = await (await appOn(repository, [edit("echo x > a; echo y > lib/b"), DIFF, COMMIT])).run();
  expect(done.checkout.notes).toEqual([expect.stringContaining("submodules are left empty")]);
  expect(stepOf(done, "diff").outputs.stat).toContain("Left out: any change in the submodule lib");
  expect(await changesOn(repository)).toBe("A\ta");
});

test.each([
  ["its config names", { ".gitconfig": "[core]\nexcludesFile = ~/ignored\n", ignored: "*.local\r\n" }],
  ["is in its usual place", { ".config/git/ignore": "*.local" }],
])("what the user has git ignore everywhere, in a list that %s, is not committed", async (_, files) => {
  const repository = await makeRepository({ ".gitignore": "!kept.local\n" });
  const work = edit("echo private > .env.local; echo x > kept.local; git status --porcelain");
  const done = await (await appOn(repository, [work, DIFF, COMMIT], { files })).run();
  expect(await changesOn(repository)).toBe("A\tkept.local");
  expect(stepOf(done, "edit").result).toBe("?? kept.local");
});

test.each([
  ["in a text file", 'cp "$HOME/.env" a'],
  ["in a binary file", `(printf 'SQLite\\0'; cat "$HOME/.env") > a`],
  ["after a carriage return", `(printf '50%%\\r'; cat "$HOME/.env") > a`],
])("a change that adds a secret %s says so, since the patch does not show it", async (_, command) => {
  const files = { ".env": "ERP_TOKEN=tok-4f9a77c21be0\n" };
  const done = await (await appOn(await makeRepository(), [edit(command), DIFF], { files })).run();
  expect(stepOf(done, "diff").outputs.stat).toContain("adds one of this bot's secrets");
  expect(done.result).not.toContain("4f9a77");
});

test("an empty change makes no branch", async () => {
  const repository = await makeRepository(undefined, { remote: true });
  const { run, decide } = await appOn(repository, [edit("touch README.md"), DIFF, GATE, COMMIT], PUSHED);
  const waiting = await run();
  expect(stepOf(waiting, "diff").outputs).toMatchObject({ files: [], stat: "No file was changed." });
  expect(await decide(waiting, "approve")).toMatchObject({
    status: "done",
    result: expect.stringContaining("nothing to commit"),
  });
  expect([await branchesOf(repository), await branchesOf(repository.remote)]).toEqual([["main"], ["main"]]);
});

test.for([
  ["many files", "mkdir big; cd big; seq 5001 | xargs touch", /adds 5,002 files, 5,001 of them in big\//],
  ["a large file", "dd if=/dev/null of=big bs=1048576 seek=101 2>/dev/null", /largest is big, with 101 MiB/],
  ["a long patch", `yes ${"x".repeat(999)} | head -n 17000 > big`, /over the limit of 16 MiB.* is big\./],
])("a change with %s is refused with its cause, and goes on once that is ignored", async ([, command, message]) => {
  const repository = await makeRepository();
  const { run, resume } = await appOn(repository, [edit(`echo x > a; ${command}`), DIFF, COMMIT]);
  const failed = await run();
  expect(failed.error).toMatch(message);
  writeFiles(failed.workspace, { ".gitignore": "big\n" });
  await resume(failed);
  expect(await changesOn(repository)).toBe("A\t.gitignore\nA\ta");
});

test("after a refused push the branch is in the repository, and a resume pushes that same commit", async () => {
  const repository = await makeRepository(undefined, { remote: true });
  const refusing = hook(repository.remote.folder, "hooks/pre-receive", "echo Closed for the weekend >&2; exit 1");
  const { run, decide, resume } = await appOn(repository, [edit("echo x > a"), DIFF, GATE, COMMIT], PUSHED);
  const failed = await decide(await run(), "approve");
  expect(failed.error).toMatch(/safe on the branch cuegate\/w-0001.*Resume.*Closed for the weekend/s);
  const commit = await repository.git("rev-parse", BRANCH);
  rmSync(refusing);
  expect(await resume(failed)).toMatchObject({ status: "done" });
  expect(await repository.remote.git("rev-parse", BRANCH)).toBe(commit);
  expect(await branchesOf(repository)).toEqual([BRANCH, "main"]);
});

test("a branch of the same name is never moved, and the config can add nothing to a push", async () => {
  const repository = await makeRepository(undefined, { remote: true });
  const { git, remote } = repository;
  await git("branch", BRANCH);
  await remote.git("branch", `${BRANCH}-2`);
  await git("commit", "--allow-empty", "-m", "Not pushed");
  await git("tag", "-a", "private", "-m", "Private");
  await git("config", "push.followTags", "true");
  await git("config", "remote.origin.mirror", "true");
  const begun = await remote.git("rev-parse", "main");
  await (await appOn(repository, [edit("echo x > a"), COMMIT], PUSHED)).run();
  expect((await remote.git("for-each-ref", "--format=%(refname:short) %(subject)")).split("\n")).toEqual([
    ...[`${BRANCH}-2 Begin`, `${BRANCH}-3 Go`, "main Begin"],
  ]);
  expect(await git("rev-parse", BRANCH)).toBe(begun);
});

test("committing again changes nothing, and new work goes on top", async () => {
  const repository = await makeRepository(undefined, { remote: true });
  const steps = [
    edit("echo x > a"),
    COMMIT,
    { ...COMMIT, id: "again" },
    edit("echo y > b", "more"),
    { ...COMMIT, id: "top" },
  ];
  const done = await (await appOn(repository, steps, PUSHED)).run();
  expect(stepOf(done, "again").outputs).toEqual(stepOf(done, "commit").outputs);
  expect(await repository.remote.git("rev-list", "--count", `main..${BRANCH}`)).toBe("2");
});

test("the answer links to a pull request against the base", async () => {
  const repository = await makeRepository(undefined, { remote: true });
  await repository.git("remote", "set-url", "origin", "git@github.com:acme/app.git");
  await repository.git("config", `url.${repository.remote.folder}.insteadOf`, "git@github.com:acme/app.git");
  const { result } = await (await appOn(repository, [edit("echo x > a"), COMMIT], PUSHED)).run();
  expect(result).toContain("https://github.com/acme/app/compare/main...cuegate/w-0001?expand=1");
});

test.for([
  ["https://me:token@github.com/acme/app.git", "https://github.com/acme/app/compare/main...a/%23b?expand=1"],
  ["ssh://git@ssh.github.com:443/acme/app", "https://github.com/acme/app/compare/main...a/%23b?expand=1"],
  [
    "git@gitlab.example.com:group/sub/app.git",
    "https://gitlab.example.com/group/sub/app/-/merge_requests/new?merge_request%5Bsource_branch%5D=a%2F%23b&merge_request%5Btarget_branch%5D=main",
  ],
  ["git@bitbucket.org:acme/app.git", "https://bitbucket.org/acme/app/pull-requests/new?source=a%2F%23b&dest=main"],
  ["https://codeberg.org/acme/app/", "https://codeberg.org/acme/app/compare/main...a/%23b"],
  ["/srv/github.com/app.git", undefined],
  ["me@server:app.git", undefined],
])("the remote %s gives its link, or none", ([address, link]) => {
  expect(pullRequestLink(address, "a/#b", "main")).toBe(link);
});

test("a diff's summary and the tests' verdict are in the config's language", async () => {
  const repository = await makeRepository({ gone: "x\n" });
  const work = edit(`rm gone; printf '\\0\\1' > image.png; echo plum-4711-jam > key; touch $(seq -f z%02g 14)`);
  const options = { config: { language: "zh" }, files: { ".env": "ERP_TOKEN=plum-4711-jam" } };
  const { run } = await appOn(repository, [work, { id: "test", kind: "capability", call: "run_tests" }, DIFF], options);
  const done = await run();
  expect(stepOf(done, "test").outputs.verdict).toBe("⚠️ 未测试：这个仓库没有测试命令");
  const lines = stepOf(done, "diff").outputs.stat.split("\n");
  expect([...lines.slice(0, 4), ...lines.slice(-2)]).toEqual([
    "17 个文件有改动，+1 -1",
    ...["gone (已删除) +0 -1", "image.png (新增) 二进制", "key (新增) +1 -0"],
    "另有 2 个文件",
    "⚠️ 这次改动加入了本机器人的一个密钥。它在这里已被隐去，但会被提交。",
  ]);
});
