import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { branchOf, type Checkout, type Run } from "../../core/state.js";
import { ownGitFolder, PROTECTED_FILE } from "../checkout-folders.js";
import { REJECTED_FOLDER } from "../files.js";
import { RESULTS } from "../leftovers.js";
import { UPLOAD_RECORDS } from "../uploads.js";
import { ORIGINALS } from "../writing.js";
import { askGit, type GitAccess, git, inOwnFolder, inRepository } from "./git.js";
import { FALLBACK_IDENTITY, type Identity, identityIn } from "./repository.js";

export type CheckoutRun = Run & { checkout: Checkout };

/** What a checkout takes over from its repository, beside the files. */
interface Inheritance {
  identity: Identity;
  /** As the lines of a `packed-refs` file. Builds often take their version from a tag. */
  tags: string;
  /** The folder of a remote that is on this machine. */
  localRemote?: string;
}

/**
 * Makes a run's checkout, unless it is there. It has two git folders, which both borrow the repository's objects: the
 * agents' `.git`, and our own. A worktree would be simpler, but shares the person's config, hooks and branches.
 * `others` are more repositories to protect.
 */
export async function ensureCheckout(run: CheckoutRun, access: GitAccess, others: string[]): Promise<void> {
  const { workspace, checkout } = run;
  const own = ownGitFolder(workspace);
  const mark = join(own, PROTECTED_FILE);
  if (existsSync(mark) && existsSync(workspace) && readdirSync(workspace).length > 0) return;
  // A crash has left half of it, or someone has deleted it. Our folder keeps its objects, which may be approved work.
  for (const path of [mark, join(own, "index"), join(own, "index.lock"), workspace]) {
    rmSync(path, { recursive: true, force: true });
  }
  mkdirSync(workspace, { recursive: true });
  const ignored = await usersIgnoreList(checkout, access);
  writeGitFolder(own, run, { isBare: true, ignored });
  const place = inOwnFolder(own, access, { GIT_WORK_TREE: workspace });
  const [inherited] = await Promise.all([
    inheritanceOf(checkout, access),
    git(place, checkout.commit ? ["read-tree", "--reset", "-u", checkout.commit] : ["read-tree", "--empty"]),
  ]);
  writeAgentsFolder(run, inherited, ignored);
  const paths = [checkout.path, checkout.gitFolder, inherited.localRemote, ...others].filter(Boolean);
  writeFileSync(`${mark}.new`, JSON.stringify(paths), { flush: true });
  renameSync(`${mark}.new`, mark);
}

async function inheritanceOf({ path, remote }: Checkout, access: GitAccess): Promise<Inheritance> {
  if (path === undefined) return { identity: FALLBACK_IDENTITY, tags: "" };
  const place = inRepository(path, access);
  const [identity = FALLBACK_IDENTITY, tags = "", address = ""] = await Promise.all([
    identityIn(place),
    askGit(place, ["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"]),
    remote && askGit(place, ["remote", "get-url", "--push", "--", remote]),
  ]);
  const folder = address.startsWith("file:///") ? fileURLToPath(address) : address;
  const isLocal = isAbsolute(folder) || (folder !== "" && !folder.includes(":"));
  return { identity, tags, localRemote: isLocal ? resolve(path, folder) : undefined };
}

/** What the user has git ignore in every repository. Our git reads no config, and so would not find it. */
async function usersIgnoreList({ path = "/" }: Checkout, access: GitAccess): Promise<string> {
  const { XDG_CONFIG_HOME, HOME } = access.env;
  const folder = XDG_CONFIG_HOME || (HOME && join(HOME, ".config"));
  const named = await askGit(inRepository(path, access), ["config", "--path", "--get", "core.excludesFile"]);
  const file = named ? resolve(path, named) : folder && join(folder, "git/ignore");
  return file ? ignoreListIn(file) : "";
}

/** Git passes over a byte-order mark only at the start of a file, and these lists are joined. */
const ignoreListIn = (file: string): string =>
  statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, "utf8").replace(/^\uFEFF/, "") : "";

/** By hand and not by `git init`, which would copy in the user's template, hooks and all. */
function writeGitFolder(
  folder: string,
  run: CheckoutRun,
  { isBare, ignored }: { isBare: boolean; ignored: string },
  moreConfig = "",
): void {
  const { gitFolder, commit = "" } = run.checkout;
  const isSha256 = commit.length === 64;
  const isWindows = process.platform === "win32";
  const config = [
    `[core]\nrepositoryformatversion = ${Number(isSha256)}\nbare = ${isBare}`,
    `filemode = ${!isWindows}\nsymlinks = ${!isWindows}`,
    // A Mac's disk ignores case, and respells accents.
    `ignorecase = ${isWindows || process.platform === "darwin"}\nprecomposeunicode = true`,
    isSha256 ? "[extensions]\nobjectformat = sha256" : "",
    moreConfig,
  ];
  for (const name of ["objects/info", "refs/heads", "hooks"]) mkdirSync(join(folder, name), { recursive: true });
  write(folder, "HEAD", `ref: refs/heads/${branchOf(run)}\n`);
  write(folder, "config", `${config.filter(Boolean).join("\n")}\n`);
  write(folder, "info/exclude", excludesOf(run, ignored));
  if (gitFolder === undefined) return;
  write(folder, "objects/info/alternates", `${join(gitFolder, "objects")}\n`);
  // A shallow clone's history ends where this file says.
  if (existsSync(join(gitFolder, "shallow"))) cpSync(join(gitFolder, "shallow"), join(folder, "shallow"));
}

function writeAgentsFolder(run: CheckoutRun, { identity, tags }: Inheritance, ignored: string): void {
  const { commit, base = "" } = run.checkout;
  const folder = join(run.workspace, ".git");
  const user = `[user]\nname = ${JSON.stringify(identity.name)}\nemail = ${JSON.stringify(identity.email)}`;
  writeGitFolder(folder, run, { isBare: false, ignored }, user);
  // Git compares the index's own time with those of the files.
  cpSync(join(ownGitFolder(run.workspace), "index"), join(folder, "index"), { preserveTimestamps: true });
  if (commit === undefined) return;
  // So that `git diff main` works. A base may also be a tag, a commit or an expression.
  const isBranch = /^[\w-]+([/.][\w-]+)*$/.test(base) && base !== commit && !`${tags}\n`.includes(`/tags/${base}\n`);
  const branches = new Set([branchOf(run), ...(isBranch && base !== "HEAD" ? [base] : [])]);
  const refs = [...[...branches].map((branch) => `${commit} refs/heads/${branch}`), tags];
  write(folder, "packed-refs", `${refs.filter(Boolean).join("\n")}\n`);
}

/** The person's own lists, the weaker first, and then what Cuegate and the agents keep in a working folder for themselves. */
function excludesOf({ checkout: { gitFolder }, attachments }: CheckoutRun, ignored: string): string {
  // A project may well have an `uploads` folder of its own, so only the attachments in it are named.
  const ours = [UPLOAD_RECORDS, RESULTS, ORIGINALS, REJECTED_FOLDER, ...attachments.map(({ name }) => name)];
  return [
    ignored,
    gitFolder ? ignoreListIn(join(gitFolder, "info/exclude")) : "",
    ...[...ours, ".observe", ".claude/settings.local.json"].map((path) => `/${path.replace(/[\\*?[ ]/g, "\\$&")}`),
    "",
  ].join("\n");
}

function write(folder: string, name: string, text: string): void {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), text);
}
