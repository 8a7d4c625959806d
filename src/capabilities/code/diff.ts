import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Success } from "../../core/task.js";
import { redact } from "../../system/redact.js";
import {
  baseTree,
  type ChangedFile,
  changedFiles,
  patchBetween,
  withoutFiles,
} from "../../workspace/git/difference.js";
import { recordTree } from "../../workspace/git/working-tree.js";
import type { Call } from "../built-in.js";
import { checkoutOf, gatesWithDiffs } from "./checkout-call.js";
import { DIFF_WORDS, type DiffWords } from "./diff-words.js";

/** With more, a card on a phone would have no room for anything else. */
const LISTED_FILES = 15;

export async function diff(call: Call): Promise<Omit<Success, "ok">> {
  const { run, access } = checkoutOf(call);
  const place = withoutFiles(run, access);
  const [{ tree, filledSubmodules }, base] = await Promise.all([recordTree(run, access), baseTree(run, place)]);
  const before = (await gatesWithDiffs(call)).findLast(({ decision }) => decision)?.diff?.tree;
  const [files, patch, since] = await Promise.all([
    changedFiles(place, base, tree),
    patchBetween(place, base, tree),
    before === undefined ? undefined : patchBetween(place, before, tree),
  ]);
  if (!patch) {
    const { path } = files.reduce((one, other) => (linesIn(other) > linesIn(one) ? other : one));
    throw new Error(
      `the patch is over the limit of 16 MiB, and the file with the most changed lines is ${path}. Undo what does not belong in the change, and resume the run`,
    );
  }
  const { keep } = call.context;
  const { language, secrets } = call.services.config;
  const words = DIFF_WORDS[language];
  const text = patch.toString();
  const remarks = filledSubmodules.map((path) => words.submodule(shownName(path)));
  // The person sees the patch with its secrets blanked, and the commit would have them.
  const holdsSecret = (added: string): boolean => redact(added, secrets) !== added;
  // Git ends a line only at a line feed.
  const addedLines = text.match(/(?<=\n\+)[^\n]*/g)?.join("\n") ?? "";
  const binaries = files.filter(({ binary, status }) => binary && status !== "deleted");
  if (holdsSecret(addedLines) || binaries.some(({ path }) => holdsSecret(contentOf(join(run.workspace, path)))))
    remarks.push(words.holdsSecret);
  return {
    result: text,
    exact: true,
    outputs: { files, stat: [...statOf(files, words), ...remarks].join("\n"), ...totalsOf(files) },
    diff: { tree, patch: keep(`${run.id}.diff`, patch), sinceLastRound: since && keep(`${run.id}-since.diff`, since) },
  };
}

/** Of a file that the patch leaves out. A name that is not UTF-8 cannot be found again from the list. */
const contentOf = (file: string): string =>
  lstatSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, "utf8") : "";

const linesIn = ({ added, removed }: ChangedFile): number => added + removed;

function totalsOf(files: ChangedFile[]): { added: number; removed: number } {
  const sum = (field: "added" | "removed"): number => files.reduce((total, file) => total + file[field], 0);
  return { added: sum("added"), removed: sum("removed") };
}

function statOf(files: ChangedFile[], words: DiffWords): string[] {
  if (files.length === 0) return [words.unchanged];
  const { added, removed } = totalsOf(files);
  // A binary file is not in the patch, so this list is the only place where it can be seen.
  const weight = (file: ChangedFile): number => (file.binary ? Number.MAX_SAFE_INTEGER : linesIn(file));
  const listed = new Set(files.toSorted((one, other) => weight(other) - weight(one)).slice(0, LISTED_FILES));
  return [
    words.changed(files.length, `+${added} -${removed}`),
    ...files.filter((file) => listed.has(file)).map((file) => lineFor(file, words)),
    ...(files.length > listed.size ? [words.more(files.length - listed.size)] : []),
  ];
}

function lineFor({ path, status, from, added, removed, binary }: ChangedFile, words: DiffWords): string {
  const name = from === undefined ? shownName(path) : `${shownName(from)} → ${shownName(path)}`;
  const mark = status === "added" || status === "deleted" ? ` (${words[status]})` : "";
  return `${name}${mark} ${binary ? words.binary : `+${added} -${removed}`}`;
}

/** A name with a line break in it could pass for two files. */
const shownName = (path: string): string => (/\p{Cc}/u.test(path) ? JSON.stringify(path) : path);
