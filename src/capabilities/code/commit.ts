import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Success } from "../../core/task.js";
import { convertInput } from "../../definition/inputs.js";
import { warningMessages } from "../../steps/warnings.js";
import { redact } from "../../system/redact.js";
import type { CheckoutRun } from "../../workspace/git/checkout.js";
import { baseTree, changedFiles, patchBetween, withoutFiles } from "../../workspace/git/difference.js";
import { askGit, counted, type GitAccess, GitProblem, inRepository } from "../../workspace/git/git.js";
import { commitTree, pushBranch, storeAsRepository, storeBranch, type Tip } from "../../workspace/git/publish.js";
import { pullRequestLink } from "../../workspace/git/pull-request-link.js";
import { recordTree } from "../../workspace/git/working-tree.js";
import { requiredText } from "../arguments.js";
import type { Call } from "../built-in.js";
import { checkoutOf, gatesWithDiffs } from "./checkout-call.js";

type Result = Omit<Success, "ok">;

const NOTHING = { branch: "", commit: "", pushed: false, url: "" };
const LISTED_FILES = 5;

export async function commit(call: Call): Promise<Result> {
  const { run, access } = checkoutOf(call);
  const { path } = run.checkout;
  const pushes = convertInput({ type: "bool" }, call.args.push || false);
  if (pushes === undefined) throw new Error('"push" must be true or false');
  const remote = pushes ? run.checkout.remote : undefined;
  const message = redact(requiredText(call, "message"), call.services.config.secrets).replaceAll("\0", "");
  const approved = await approvedTree(call);
  const tree = approved ?? (await recordTree(run, access)).tree;
  const warnings = approved ? await leftOut(run, approved, access) : [];
  const told = { notes: warnings, messages: warningMessages(call, warnings) };

  const tip = await commitTree(run, { tree, message, remote }, access);
  if (!tip) return { ...told, result: "No file was changed, so there is nothing to commit.", outputs: NOTHING };
  if (path === undefined) {
    const made = await keepNewProject(call, tip);
    return { ...told, ...made, messages: [...(told.messages ?? []), ...(made.messages ?? [])] };
  }
  await storeBranch(run, path, tip, access);
  if (remote) await pushBranch(path, remote, tip, access);
  const url = remote && (await linkFor(run, path, remote, tip, access));
  const where = remote ? `pushed to ${remote}` : "in the repository";
  const lines = [`The branch \`${tip.branch}\` is ${where}, at \`${tip.commit.slice(0, 10)}\`.`];
  if (url) lines.push(`Open a pull request: <${url}>`);
  const outputs = { branch: tip.branch, commit: tip.commit, pushed: remote !== undefined, url: url ?? "" };
  return { ...told, result: lines.join("\n\n"), outputs };
}

/** The files as they were in the diff that a gate last asked about. Undefined if no gate has asked about one. */
async function approvedTree(call: Call): Promise<string | undefined> {
  const gate = (await gatesWithDiffs(call)).at(-1);
  if (!gate || gate.decision?.choice === "approve") return gate?.diff?.tree;
  throw new Error(`the change was not approved at "${gate.title}", so it is not committed`);
}

async function leftOut(run: CheckoutRun, approved: string, access: GitAccess): Promise<string[]> {
  const warning = (what: string): string[] => [`The commit leaves out what changed after the approved diff: ${what}`];
  try {
    const files = await changedFiles(withoutFiles(run, access), approved, (await recordTree(run, access)).tree);
    const names = files.slice(0, LISTED_FILES).map(({ path }) => path);
    if (files.length > names.length) names.push(`and ${counted(files.length - names.length, "more file")}`);
    return files.length > 0 ? warning(names.join(", ")) : [];
  } catch (error) {
    // Whatever has become of the files since, the approved ones are recorded and can be committed.
    if (error instanceof GitProblem) return warning("files that cannot be listed");
    throw error;
  }
}

async function linkFor(
  { checkout: { base = "" } }: CheckoutRun,
  path: string,
  remote: string,
  { branch }: Tip,
  access: GitAccess,
): Promise<string | undefined> {
  const repository = inRepository(path, access);
  const target = base.startsWith(`${remote}/`) ? base.slice(remote.length + 1) : base;
  const [written, expanded, isThere] = await Promise.all([
    askGit(repository, ["config", "--get", `remote.${remote}.url`]),
    // The address may be written with a short name that `insteadOf` expands.
    askGit(repository, ["remote", "get-url", "--", remote]),
    askGit(repository, ["rev-parse", "--verify", "--quiet", `refs/remotes/${remote}/${target}`]),
  ]);
  const links = [written, expanded].map((address) => pullRequestLink(address ?? "", branch, isThere && target));
  return links.find(Boolean);
}

/** The checkout goes when the run ends, so a project that began with no repository is given one. */
async function keepNewProject(call: Call, tip: Tip): Promise<Result> {
  const { run, access } = checkoutOf(call);
  const projects = join(call.services.workspaces.root, "projects");
  mkdirSync(projects, { recursive: true });
  const folder = join(projects, run.id);
  await storeAsRepository(run, folder, tip, access);
  const place = withoutFiles(run, access);
  const patch = await patchBetween(place, await baseTree(run, place), tip.tree, { withBinaries: true });
  const isInChat = run.audience.length > 0;
  return {
    result: `The project is in a new repository: \`${folder}\``,
    outputs: { ...NOTHING, branch: tip.branch, commit: tip.commit },
    messages: patch && isInChat ? [{ text: "", files: [call.context.keep(`${run.id}.patch`, patch)] }] : [],
  };
}
