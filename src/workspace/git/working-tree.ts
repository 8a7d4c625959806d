import { randomUUID } from "node:crypto";
import { cpSync, existsSync, lstatSync, readdirSync, rmSync, type Stats } from "node:fs";
import { join } from "node:path";
import { ownGitFolder } from "../checkout-folders.js";
import type { CheckoutRun } from "./checkout.js";
import { counted, type GitAccess, type GitPlace, GitProblem, git, inOwnFolder, linesOf } from "./git.js";

const MAX_NEW_FILES = 5000;
/** GitHub refuses a file of more than this, and the limit is for all of them together. */
const MAX_CHANGED_BYTES = 100 * 1024 * 1024;
const WHAT_TO_DO = "Delete what does not belong in the repository, or list it in .gitignore, and resume the run";
const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

export interface RecordedTree {
  /** The id of a git tree with the checkout's files as they are now. */
  tree: string;
  /** The submodules whose folders have something in them, none of which is in the tree. */
  filledSubmodules: string[];
}

/**
 * Records a checkout's files in our own git folder. This is not `git add`, which runs `git status` inside any
 * repository that it finds among the files, and so obeys a config that an agent wrote.
 *
 * Paths stay in git's quoted form from one command to the next, since a name need not be UTF-8.
 */
export async function recordTree({ workspace }: CheckoutRun, access: GitAccess): Promise<RecordedTree> {
  const own = ownGitFolder(workspace);
  // Each reading starts from the base's index, so none depends on another, and a kill leaves no lock in the way.
  const index = join(own, `index-${randomUUID()}`);
  cpSync(join(own, "index"), index, { preserveTimestamps: true });
  const place = inOwnFolder(own, access, { GIT_WORK_TREE: workspace, GIT_INDEX_FILE: index });
  const update = async (options: string[], paths: string[]): Promise<void> => {
    if (paths.length > 0) await git(place, ["update-index", ...options, "--stdin"], `${paths.join("\n")}\n`);
  };
  try {
    const touched = linesOf(await git(place, ["diff-files", "--name-status", "--ignore-submodules=all"]));
    const isGone = (line: string): boolean => line.startsWith("D") || !isFileOrLink(workspace, line.slice(2));
    const pathsOf = (lines: string[]): string[] => lines.map((line) => line.slice(2));
    await update(["--force-remove"], pathsOf(touched.filter(isGone)));
    const modified = pathsOf(touched.filter((line) => !isGone(line)));
    const added = await listNewFiles(place, update);
    refuseIfHuge(workspace, added, modified);
    await update(["--add", "--replace"], [...modified, ...added]);
    return { tree: await git(place, ["write-tree"]), filledSubmodules: await filledSubmodules(place) };
  } finally {
    rmSync(index, { force: true });
  }
}

/**
 * Git lists a repository among the files, such as one that a project generator made, as a folder and looks no further.
 * It does look into a folder that the index has an entry in, so each is given one for a moment.
 */
async function listNewFiles(
  place: GitPlace,
  update: (options: string[], paths: string[]) => Promise<void>,
): Promise<string[]> {
  const placeholders: string[] = [];
  const name = randomUUID();
  for (;;) {
    const found = linesOf(await git(place, ["ls-files", "--others", "--exclude-standard"]));
    const inner = found.filter((path) => /\/"?$/.test(path)).map((path) => path.replace(/\/("?)$/, `/${name}$1`));
    if (inner.length === 0 || found.length > MAX_NEW_FILES) {
      await update(["--force-remove"], placeholders);
      return found;
    }
    const empty = await git(place, ["hash-object", "--stdin"], "");
    await git(place, ["update-index", "--index-info"], inner.map((path) => `100644 ${empty}\t${path}\n`).join(""));
    placeholders.push(...inner);
  }
}

/** Before any file is read, so that the refusal is quick. */
function refuseIfHuge(workspace: string, added: string[], modified: string[]): void {
  if (added.length > MAX_NEW_FILES) {
    const counts = new Map<string, number>();
    for (const path of added) {
      const folder = /^.*?\//.exec(unquote(path).toString())?.[0] ?? "the top folder";
      counts.set(folder, (counts.get(folder) ?? 0) + 1);
    }
    const [folder, count = 0] = [...counts].sort(([, a], [, b]) => b - a)[0] ?? [];
    throw new GitProblem(
      `the change adds ${counted(added.length, "file")}, ${count.toLocaleString("en")} of them in ${folder}, and the limit is ${counted(MAX_NEW_FILES, "file")}. ${WHAT_TO_DO}`,
    );
  }
  const files = [...added, ...modified].map((path) => ({ path, size: statOf(workspace, path).size }));
  if (files.reduce((sum, { size }) => sum + size, 0) <= MAX_CHANGED_BYTES) return;
  const { path, size } = files.reduce((one, other) => (other.size > one.size ? other : one));
  throw new GitProblem(
    `the changed files are over the limit of 100 MiB in all. The largest is ${unquote(path)}, with ${Math.ceil(size / 2 ** 20)} MiB. ${WHAT_TO_DO}`,
  );
}

async function filledSubmodules(place: GitPlace): Promise<string[]> {
  if (!existsSync(join(place.cwd, ".gitmodules"))) return [];
  const entries = (await git(place, ["ls-files", "--stage", "-z"])).split("\0");
  return entries
    .filter((entry) => entry.startsWith("160000 "))
    .map((entry) => entry.slice(entry.indexOf("\t") + 1))
    .filter((path) => lstatSync(join(place.cwd, path), { throwIfNoEntry: false })?.isDirectory())
    .filter((path) => readdirSync(join(place.cwd, path)).length > 0);
}

function statOf(workspace: string, quoted: string): Stats {
  return lstatSync(Buffer.concat([Buffer.from(`${workspace}/`), unquote(quoted)]));
}

function isFileOrLink(workspace: string, quoted: string): boolean {
  const stats = statOf(workspace, quoted);
  return stats.isFile() || stats.isSymbolicLink();
}

/** Git writes a name with anything but plain ASCII in it as a C string. */
function unquote(path: string): Buffer {
  if (!path.startsWith('"')) return Buffer.from(path);
  const bytes = path
    .slice(1, -1)
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
  return Buffer.from(bytes, "latin1");
}
