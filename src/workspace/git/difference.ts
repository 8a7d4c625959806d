import { randomUUID } from "node:crypto";
import { readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { ownGitFolder } from "../checkout-folders.js";
import type { CheckoutRun } from "./checkout.js";
import { type GitAccess, type GitPlace, git, inOwnFolder } from "./git.js";

export const MAX_PATCH_BYTES = 16 * 1024 * 1024;

export type ChangedFile = {
  path: string;
  status: "added" | "changed" | "deleted" | "renamed";
  /** The name that it had, if it was renamed. */
  from?: string;
  added: number;
  removed: number;
  binary: boolean;
};

const STATUSES: Record<string, ChangedFile["status"]> = { A: "added", D: "deleted", R: "renamed" };
const COMPARE = ["diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv"];

/** With no working tree git reads no `.gitattributes`, in which a change could mark its own files as not to be shown. */
export function withoutFiles({ workspace }: CheckoutRun, access: GitAccess): GitPlace {
  const place = inOwnFolder(ownGitFolder(workspace), access);
  return { ...place, settings: [...place.settings, "core.quotePath=false"] };
}

/** The tree that the run began with. */
export function baseTree({ checkout: { commit } }: CheckoutRun, place: GitPlace): Promise<string> {
  return commit ? git(place, ["rev-parse", `${commit}^{tree}`]) : git(place, ["mktree"], "");
}

export async function changedFiles(place: GitPlace, from: string, to: string): Promise<ChangedFile[]> {
  const fields = (await git(place, [...COMPARE, "--raw", "--numstat", "-z", from, to])).split("\0").reverse();
  const next = (): string => fields.pop() ?? "";
  const files: ChangedFile[] = [];
  // First each file's `:MODES IDS STATUS` and its names, and then in the same order `ADDED\tREMOVED\tNAME`.
  while (fields.at(-1)?.startsWith(":")) {
    const status = STATUSES[next().split(" ")[4]?.[0] ?? ""] ?? "changed";
    const renamed = status === "renamed" ? { from: next() } : {};
    files.push({ path: next(), status, ...renamed, added: 0, removed: 0, binary: false });
  }
  for (const file of files) {
    const [added, removed] = next().split("\t");
    if (file.status === "renamed") fields.length -= 2;
    Object.assign(file, added === "-" ? { binary: true } : { added: Number(added), removed: Number(removed) });
  }
  return files;
}

/** As bytes, since the files need not be UTF-8. Undefined if it is over the limit. */
export async function patchBetween(
  place: GitPlace,
  from: string,
  to: string,
  { withBinaries = false } = {},
): Promise<Buffer | undefined> {
  const file = join(place.cwd, `patch-${randomUUID()}`);
  try {
    await git(place, [...COMPARE, "--patch", ...(withBinaries ? ["--binary"] : []), `--output=${file}`, from, to]);
    return statSync(file).size > MAX_PATCH_BYTES ? undefined : readFileSync(file);
  } finally {
    rmSync(file, { force: true });
  }
}
