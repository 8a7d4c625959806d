import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { branchOf } from "../../core/state.js";
import { ownGitFolder } from "../checkout-folders.js";
import type { CheckoutRun } from "./checkout.js";
import { baseTree, withoutFiles } from "./difference.js";
import {
  askGit,
  complaintOf,
  type GitAccess,
  type GitPlace,
  GitProblem,
  git,
  inRepository,
  linesOf,
  tryGit,
} from "./git.js";
import { FALLBACK_IDENTITY, identityIn } from "./repository.js";

/** The run's last commit, and the branch that it goes on. */
export interface Tip {
  branch: string;
  commit: string;
  tree: string;
}

const TIP_FILE = "tip.json";

/**
 * Commits a tree in our own git folder, on top of the run's last commit or else its base. The tip is saved before
 * anyone else sees it, so a repeat after a crash or a failed push finds the same commit and the same branch.
 * Undefined when the tree is the base's, and so there is nothing to commit.
 */
export async function commitTree(
  run: CheckoutRun,
  { tree, message, remote }: { tree: string; message: string; remote?: string },
  access: GitAccess,
): Promise<Tip | undefined> {
  const { path, commit: base } = run.checkout;
  const own = withoutFiles(run, access);
  const file = join(own.cwd, TIP_FILE);
  const last: Tip | undefined = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
  if (tree === (last?.tree ?? (await baseTree(run, own)))) return last;

  const repository = path === undefined ? undefined : inRepository(path, access);
  const { name, email } = (repository && (await identityIn(repository))) ?? FALLBACK_IDENTITY;
  const signed = { ...own, settings: [...own.settings, `user.name=${name}`, `user.email=${email}`] };
  const parent = last?.commit ?? base;
  const commit = await git(signed, ["commit-tree", ...(parent ? ["-p", parent] : []), tree], `${message}\n`);
  const branch = last?.branch ?? (repository ? await freeBranch(repository, branchOf(run), remote) : "main");
  const tip = { branch, commit, tree };
  writeFileSync(`${file}.new`, JSON.stringify(tip), { flush: true });
  renameSync(`${file}.new`, file);
  return tip;
}

/** Runs are numbered in each home, so another home's run, or one from before a reinstall, may have had the name. */
async function freeBranch(repository: GitPlace, wanted: string, remote: string | undefined): Promise<string> {
  const pattern = `refs/heads/${wanted}*`;
  const lists = await Promise.all([
    git(repository, ["for-each-ref", "--format=%(refname)", pattern, `refs/remotes/*/${wanted}*`]),
    remote && branchesOn(repository, remote, pattern),
  ]);
  const taken = linesOf(lists.join("\n"));
  let branch = wanted;
  for (let copy = 2; taken.some((ref) => ref.endsWith(`/${branch}`)); copy++) branch = `${wanted}-${copy}`;
  return branch;
}

const REMOTE_PATIENCE_MS = 20_000;

/** A remote that does not answer must not keep the work out of the person's repository. The push will say why. */
function branchesOn(repository: GitPlace, remote: string, pattern: string): Promise<string | undefined> {
  const signal = AbortSignal.any([repository.signal, AbortSignal.timeout(REMOTE_PATIENCE_MS)]);
  return askGit({ ...repository, signal }, ["ls-remote", "--heads", "--", remote, pattern]).catch(() => undefined);
}

/** Brings the commit and its branch into the person's repository. Git moves a branch only forwards. */
export async function storeBranch(run: CheckoutRun, path: string, tip: Tip, access: GitAccess): Promise<void> {
  const repository = inRepository(path, access);
  const ref = `refs/heads/${tip.branch}`;
  // After a failed push, the person may have built on the branch.
  if (!(await tryGit(repository, ["merge-base", "--is-ancestor", tip.commit, ref])).failure) return;
  const settings = [...repository.settings, "protocol.file.allow=always", "fetch.writeCommitGraph=false"];
  const options = ["--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--recurse-submodules=no"];
  const source = offer(run, tip);
  const fetched = await tryGit({ ...repository, settings }, ["fetch", ...options, "--", source, `${ref}:${ref}`]);
  if (!fetched.failure) return;
  const why = fetched.stderr ? complaintOf(fetched) : "the branch has other commits by now";
  throw new GitProblem(
    `${tip.branch} could not be put in ${path}: ${why}. The work is kept: mend that, and resume the run`,
  );
}

/** Makes a repository of a project that began with none. */
export async function storeAsRepository(run: CheckoutRun, folder: string, tip: Tip, access: GitAccess): Promise<void> {
  if (existsSync(folder)) {
    await git(inRepository(folder, access), ["pull", "--quiet", "--ff-only", offer(run, tip), tip.branch]);
    return;
  }
  const own = withoutFiles(run, access);
  const draft = `${folder}.new`;
  rmSync(draft, { recursive: true, force: true });
  await git(own, ["clone", "--quiet", "--no-local", "--template=", `--branch=${tip.branch}`, offer(run, tip), draft]);
  await git(inRepository(draft, access), ["remote", "remove", "origin"]);
  renameSync(draft, folder);
}

/** Names the commit in our own git folder, and gives that folder to fetch from. */
function offer({ workspace }: CheckoutRun, { branch, commit }: Tip): string {
  const file = join(ownGitFolder(workspace), "refs/heads", branch);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `${commit}\n`);
  return ownGitFolder(workspace);
}

/** Pushes the one commit to the one branch, whatever the repository's config would add, and never by force. */
export async function pushBranch(path: string, remote: string, tip: Tip, access: GitAccess): Promise<void> {
  const repository = inRepository(path, access);
  const settings = [...repository.settings, `remote.${remote}.mirror=false`];
  const options = ["--no-verify", "--no-follow-tags", "--recurse-submodules=no"];
  const refspec = `${tip.commit}:refs/heads/${tip.branch}`;
  const pushed = await tryGit({ ...repository, settings }, ["push", ...options, "--", remote, refspec]);
  if (!pushed.failure) return;
  throw new GitProblem(
    `the work is safe on the branch ${tip.branch} in the repository, but the push to ${remote} failed. Resume the run to push again. Git said: ${complaintOf(pushed)}`,
  );
}
