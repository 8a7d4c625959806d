import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { inProcess } from "./support/fresh.mjs";
import { envOf, median, withFolder } from "./support/measure.mjs";

const FILES = 20_000;
const COMMITS = 10_000;
const ROUNDS = 5;

/** For `git fast-import`: a first commit with every file, and then commits that each change one. */
function history() {
  const file = (at, version) => {
    const text = `// File ${at}, version ${version}\n${`export const value${at} = ${at};\n`.repeat(30)}`;
    return `M 100644 inline src/${at % 400}/${at}.js\ndata ${text.length}\n${text}`;
  };
  const commit = (at, changes) =>
    `commit refs/heads/main\ncommitter A <a@example.com> ${1_600_000_000 + at} +0000\ndata 6\nChange\n${changes}\n`;
  const all = Array.from({ length: FILES }, (_, at) => file(at, 0)).join("");
  return Array.from({ length: COMMITS }, (_, at) => commit(at, at === 0 ? all : file((at * 7) % FILES, at))).join("");
}

/** A run's checkout beside `git worktree add`, by turns, on one large repository. */
export default function checkout(cuegate) {
  const files = {
    "app/.keep": "",
    "home/cuegate.yaml": { repos: { app: { path: "../app" } } },
    "home/workflows/flow.yaml": {
      checkout: "app",
      sequential: true,
      steps: [
        { id: "first", kind: "capability", call: "run_setup" },
        { id: "hold", kind: "gate" },
        { id: "diff", kind: "capability", call: "diff_changes" },
        { id: "keep", kind: "gate" },
      ],
    },
  };
  return withFolder(files, async (folder) => {
    const git = (cwd, args, input) => execFileSync("git", args, { cwd, input, env: envOf(folder), encoding: "utf8" });
    const [app, home] = [join(folder, "app"), join(folder, "home")];
    git(app, ["init", "--quiet", "--initial-branch=main"]);
    git(app, ["fast-import", "--quiet"], history());
    git(app, ["reset", "--quiet", "--hard"]);
    // Git reads again each file that is as new as the index, which in a repository that is in use is hardly any.
    await sleep(1000);
    git(app, ["status"]);
    const ours = await inProcess(cuegate, home, "checkout.mjs", "checkOut", app, ROUNDS);
    const theirs = ours.map((one) => one.worktreeMs);
    const copied = ["flow/flow-0001/.git", ".checkouts/flow-0001"].flatMap((path) =>
      git(join(home, "workspaces", path), ["count-objects", "-v"]).match(/(?<=^(count|in-pack): )\d+/gm),
    );
    const checkoutMs = median(ours.map((one) => one.checkoutMs));
    return [
      { name: "`git worktree add`, 20,000 files and 10,000 commits", value: median(theirs), unit: "ms" },
      { name: "A run's start and checkout, up to its first gate", value: checkoutMs, unit: "ms" },
      { name: "The two compared", value: checkoutMs / median(theirs), unit: "times", target: "at most 1.5" },
      { name: "Objects copied", value: copied.reduce((sum, count) => sum + Number(count), 0), unit: "", target: "0" },
      { name: "`diff_changes` there", value: median(ours.map((one) => one.diffMs)), unit: "ms" },
    ];
  });
}
