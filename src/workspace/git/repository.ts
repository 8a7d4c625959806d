import { realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Checkout, Repository } from "../../core/state.js";
import {
  askGit,
  complaintOf,
  counted,
  type GitAccess,
  type GitPlace,
  GitProblem,
  git,
  inRepository,
  linesOf,
  tryGit,
} from "./git.js";

export interface Identity {
  name: string;
  email: string;
}

export const FALLBACK_IDENTITY: Identity = { name: "Cuegate", email: "cuegate@localhost" };

/** Finds where a run would start in a repository, and what its person should know first. It changes nothing. */
export async function inspectRepository(repository: Repository | undefined, access: GitAccess): Promise<Checkout> {
  if (!repository) {
    await git(inRepository("/", access), ["version"]);
    return { notes: [] };
  }
  const { path, remote } = repository;
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw new GitProblem(`there is no folder at ${path}`);
  const place = inRepository(realpathSync.native(path), access);
  const { gitFolder, isBare } = await locate(place);
  const [{ base, commit }, remotes, identity, uncommitted] = await Promise.all([
    findBase(place, repository),
    remote && git(place, ["remote"]),
    identityIn(place),
    isBare ? undefined : askGit(place, ["status", "--porcelain", "--ignore-submodules=all", "--no-renames"]),
  ]);
  if (remote && !linesOf(remotes ?? "").includes(remote)) {
    const known = remotes ? `Its remotes are ${linesOf(remotes).join(", ")}` : "It has none";
    throw new GitProblem(`${path} has no remote called "${remote}". ${known}`);
  }
  const [unpushed, submodules] = await Promise.all([
    remote && commit ? countUnpushed(place, remote, commit) : 0,
    commit && askGit(place, ["ls-tree", commit, ".gitmodules"]),
  ]);
  const notes = [
    uncommitted &&
      `The repository has uncommitted work in ${counted(linesOf(uncommitted).length, "file")}, which this run does not see.`,
    unpushed > 0 && `${base} has ${counted(unpushed, "commit")} that ${remote} lacks. A push publishes that work too.`,
    submodules && "The repository's submodules are left empty, and no change inside one is committed.",
    !identity && `Git has no user.name and user.email there, so the author of a commit is ${FALLBACK_IDENTITY.name}.`,
  ];
  return { ...repository, path: place.cwd, gitFolder, base, commit, notes: notes.flatMap((note) => note || []) };
}

async function locate(place: GitPlace): Promise<{ gitFolder: string; isBare: boolean }> {
  const path = place.cwd;
  const found = await tryGit(place, ["rev-parse", "--is-bare-repository", "--git-common-dir", "--show-cdup"]);
  if (/not a git repository/i.test(found.stderr)) {
    throw new GitProblem(`${path} is not a git repository. To make it one, run git init there and commit its files`);
  }
  if (found.failure) throw new GitProblem(`git cannot read ${path}: ${complaintOf(found)}`);
  const [bare, common = "", wayUp] = found.stdout.split("\n");
  const gitFolder = realpathSync.native(resolve(path, common));
  // Git looks upwards, and could hand over a far larger repository than was meant, such as one of the user's home.
  const top = bare === "true" ? gitFolder : resolve(path, wayUp ?? "");
  if (top !== path) throw new GitProblem(`${path} is a folder inside the repository ${top}. Name that instead`);
  return { gitFolder, isBare: bare === "true" };
}

async function findBase(place: GitPlace, { path, base }: Repository): Promise<Pick<Checkout, "base" | "commit">> {
  const [commit, current] = await Promise.all([
    askGit(place, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${base ?? "HEAD"}^{commit}`]),
    base ?? askGit(place, ["symbolic-ref", "--quiet", "--short", "HEAD"]),
  ]);
  if (commit) return { base: current ?? commit, commit };
  const branches = await git(place, ["for-each-ref", "--count=10", "--format=%(refname:short)", "refs/heads"]);
  // With no commit at all, the run makes the first.
  if (branches === "") return { base: current };
  const known = linesOf(branches).join(", ");
  throw new GitProblem(
    `${path} has no branch or commit called "${current}". Set its \`base\` to one, such as ${known}`,
  );
}

/** Nothing is known of a remote that has never been fetched from or pushed to. */
async function countUnpushed(place: GitPlace, remote: string, commit: string): Promise<number> {
  if (!(await askGit(place, ["for-each-ref", "--count=1", `refs/remotes/${remote}`]))) return 0;
  return Number(await git(place, ["rev-list", "--count", commit, "--not", `--remotes=${remote}`]));
}

/** Who commits in a repository. Left to itself, git would make an address up from the machine's name. */
export async function identityIn(place: GitPlace): Promise<Identity | undefined> {
  const strict = { ...place, settings: [...place.settings, "user.useConfigOnly=true"] };
  const [, name, email] = /^(.+) <(.+)>/.exec((await askGit(strict, ["var", "GIT_AUTHOR_IDENT"])) ?? "") ?? [];
  return name && email ? { name, email } : undefined;
}
