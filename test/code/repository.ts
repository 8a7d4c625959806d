// Real git repositories, and an app with workflows that check them out.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { openApp, workflow } from "../support/app.js";
import { cleanEnv, makeHome } from "../support/home.js";

export function gitIn(folder) {
  return async (...args) => (await execa("git", args, { cwd: folder, env: cleanEnv(folder), extendEnv: false })).stdout;
}

/** With `remote`, it has a bare `origin` that holds its `main`. With no files, it has no commit. */
export async function makeRepository(files = { "README.md": "A tiny project.\n" }, { remote = false, init = [] } = {}) {
  const folder = makeHome(files);
  const git = gitIn(folder);
  await git("init", "--initial-branch=main", ...init);
  await git("config", "user.name", "Dana Dev");
  await git("config", "user.email", "dana@example.com");
  await git("add", "--all", "--force");
  if (Object.keys(files).length > 0) await git("commit", "--message", "Begin");
  const bare = makeHome();
  if (remote) {
    await gitIn(bare)("init", "--bare", "--initial-branch=main");
    await git("remote", "add", "origin", bare);
    await git("push", "origin", "main");
  }
  const read = (name) => readFileSync(join(folder, name), "utf8");
  return { folder, git, read, remote: { folder: bare, git: gitIn(bare) } };
}

export const branchesOf = async ({ git }) =>
  (await git("for-each-ref", "--format=%(refname:short)", "refs/heads")).split("\n").filter(Boolean);

/** What is on disk for the runs of a workflow. */
export const leftIn = (home, name = "w") =>
  [name, ".checkouts"].flatMap((folder) => {
    const path = join(home, "workspaces", folder);
    return existsSync(path) ? readdirSync(path) : [];
  });

export const edit = (run, id = "edit") => ({ id, kind: "script", run });
export const DIFF = { id: "diff", kind: "capability", call: "diff_changes" };
export const GATE = { id: "accept", kind: "gate", summaryFrom: "{{steps.diff.result}}", reviseTo: "edit" };
export const COMMIT = { id: "commit", kind: "capability", call: "commit_changes", with: { message: "Go", push: true } };
export const CHECKOUT = { inputs: [{ name: "repo", type: "repo" }], checkout: "{{input.repo}}", sequential: true };

/** An app whose workflow `w` runs these steps in a checkout of the repository `app`. */
export async function appOn(repository, steps, { settings = {}, config = {}, files = {}, ...options } = {}) {
  const repos = { app: { path: repository.folder, ...settings } };
  const home = makeHome({
    "cuegate.yaml": { sandbox: "none", repos, ...config },
    ...workflow("w", steps, CHECKOUT),
    ...files,
  });
  const app = await openApp({}, { home, ...options });
  const by = { id: "operator", operator: true };
  const send = async (run, command) => {
    const answer = await app.engine.send({ by, ...command });
    return answer.refused ? answer : app.engine.follow(run);
  };
  return {
    app,
    home,
    run: (inputs) => app.run("w", inputs),
    decide: ({ id }, choice, feedback) => send(id, { type: "decide", gate: { run: id }, choice, feedback }),
    resume: ({ id }, from) => send(id, { type: "resume", run: id, from }),
    text: async ({ id }, { hash }) => Buffer.from(await app.store.blob(id, hash)).toString(),
  };
}

export const stepOf = ({ steps }, id) => steps.find((step) => step.id === id);
