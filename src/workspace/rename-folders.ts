import { existsSync, lstatSync, readdirSync, readlinkSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { safeName } from "../system/safe-name.js";

export type Move = [from: string, to: string];

/** A workflow's own folder and its conversations', each with its path under another name. Some may have moved already. */
export function foldersToMove(root: string, from: string, to: string): Move[] {
  const [before, after] = [safeName(from), safeName(to)];
  const names = existsSync(root) ? readdirSync(root) : [];
  const endingsOf = (stem: string): string[] =>
    names.filter((name) => name === stem || name.startsWith(`${stem}@`)).map((name) => name.slice(stem.length));
  const endings = new Set(["", ...endingsOf(before), ...endingsOf(after)]);
  return [...endings].map((ending) => [join(root, before + ending), join(root, after + ending)]);
}

export function moveFolders(moves: Move[]): void {
  for (const [from, to] of moves) {
    const stats = lstatSync(from, { throwIfNoEntry: false });
    // The folder of a group that got a new address is a link to a neighbour, which is moving too.
    const neighbour = stats?.isSymbolicLink() && moves.find(([one]) => one === join(dirname(from), readlinkSync(from)));
    if (neighbour) {
      symlinkSync(basename(neighbour[1]), to, "junction");
      rmSync(from);
    } else if (stats) {
      renameSync(from, to);
    }
  }
}
