import { basename, extname, join } from "node:path";
import type { Disk, DiskFile } from "./disk.js";

/** An edit that only gives some other file this name is noticed within this time. */
const RESCAN_MS = 1000;
/** Editors' drafts and locks, and a folder's own notes. */
const NOT_A_DEFINITION = /^[.~#]|^readme\.md$/i;

export interface Named {
  name: string;
  aliases: string[];
}

export interface Shelved<T> {
  item: T;
  file: DiskFile;
  shipped: boolean;
  /** Another file of the user's that has the same name, and as good a claim to it. */
  rival?: string;
}

export const stemOf = (path: string): string => basename(path, extname(path));

/** Names that differ only by case would share a folder on some systems, so they are one name. */
const keyOf = (name: string): string => name.trim().normalize("NFC").toLowerCase();

/** The definitions of one kind, by name. The user's shadow the shipped ones. Files are parsed only when it matters. */
export class Shelf<T extends Named> {
  private listings: (string[] | undefined)[] = [];
  private files: { file: DiskFile; shipped: boolean }[] = [];
  private scanned = { at: 0, look: -1 };
  private readonly parsed = new WeakMap<DiskFile, T[]>();
  private found = new Map<string, Shelved<T>>();

  constructor(
    private readonly disk: Disk,
    /** The shipped folder comes last. */
    private readonly folders: () => string[],
    private readonly extensions: string[],
    private readonly parse: (file: DiskFile) => T[],
  ) {}

  find(name: string): Shelved<T> | undefined {
    const key = keyOf(name);
    const known = this.found.get(key);
    const isRecent = performance.now() - this.scanned.at < RESCAN_MS;
    const isCurrent = known && !known.rival && isRecent && this.disk.file(known.file.path) === known.file;
    if (!isCurrent || this.folders().some((folder, at) => this.disk.folder(folder) !== this.listings[at])) this.scan();
    const match = this.found.get(key) ?? this.search(key) ?? this.search(key, true);
    if (match) this.found.set(key, match);
    return match;
  }

  /** Every definition that is not shadowed, those that lost their name to a rival included. */
  list(): Shelved<T>[] {
    this.scan();
    const byName = new Map<string, Shelved<T>[]>();
    for (const one of this.itemsIn(this.files))
      byName.set(keyOf(one.item.name), [...(byName.get(keyOf(one.item.name)) ?? []), one]);
    return [...byName].flatMap(([key, claimants]) => {
      const ranked = rank(key, claimants);
      if (ranked[0]) this.found.set(key, ranked[0]);
      return ranked;
    });
  }

  mentioning(word: string): Shelved<T>[] {
    this.scan();
    return this.itemsIn(
      this.files.filter(({ file, shipped }) => !shipped && String(file.content).toLowerCase().includes(word)),
    );
  }

  private scan(): void {
    if (this.scanned.look === this.disk.look) return;
    const folders = this.folders();
    this.listings = folders.map((folder) => this.disk.folder(folder));
    const files = folders.flatMap((folder, at) =>
      (this.listings[at] ?? [])
        .filter((name) => this.extensions.includes(extname(name).toLowerCase()) && !NOT_A_DEFINITION.test(name))
        .flatMap((name) => this.disk.file(join(folder, name)) ?? [])
        .map((file) => ({ file, shipped: at === folders.length - 1 })),
    );
    if (files.length !== this.files.length || files.some(({ file }, at) => file !== this.files[at]?.file))
      this.found = new Map();
    this.files = files;
    this.scanned = { at: performance.now(), look: this.disk.look };
  }

  private search(key: string, isThorough = false): Shelved<T> | undefined {
    const likely = (name: string): Shelved<T>[] => this.itemsIn(isThorough ? this.files : this.filesThatMayHold(name));
    const claiming = (name: string): Shelved<T>[] =>
      rank(
        name,
        likely(name).filter(({ item }) => keyOf(item.name) === name),
      );
    const [named] = claiming(key);
    if (named && !named.shipped) return named;
    const aliased = likely(key).find(
      ({ item, shipped }) => !shipped && item.aliases.some((alias) => keyOf(alias) === key),
    );
    // Its own name may be in dispute.
    return aliased ? claiming(keyOf(aliased.item.name)).find(({ item }) => item === aliased.item) : named;
  }

  /** A name is the file's own, or stands after `name` or `id`, or is a key. This spares parsing the other files. */
  private filesThatMayHold(key: string): Shelf<T>["files"] {
    const name = key.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    const pattern = new RegExp(`(name|id)[\\s:"'>|-]*${name}|${name}["']?\\s*:|\\\\u`, "i");
    return this.files.filter(({ file, shipped }) => {
      if (this.parsed.has(file) || keyOf(stemOf(file.path)) === key) return true;
      return !shipped && pattern.test(String(file.content).normalize("NFC"));
    });
  }

  private itemsIn(files: Shelf<T>["files"]): Shelved<T>[] {
    return files.flatMap(({ file, shipped }) => {
      const items = this.parsed.get(file) ?? this.parse(file);
      this.parsed.set(file, items);
      return items.map((item) => ({ item, file, shipped }));
    });
  }
}

/** Of several with one name, the file that is called so keeps it. If none is, none does. */
function rank<T>(key: string, claimants: Shelved<T>[]): Shelved<T>[] {
  const own = claimants.filter(({ shipped }) => !shipped);
  if (own.length < 2) return own.length > 0 ? own : claimants;
  const namesakes = own.filter(({ file }) => keyOf(stemOf(file.path)) === key);
  const keeper = namesakes.length === 1 ? namesakes[0] : undefined;
  const losers = own
    .filter((one) => one !== keeper)
    .map((one) => ({ ...one, rival: (keeper ?? own.find((other) => other !== one))?.file.path }));
  return keeper ? [keeper, ...losers] : losers;
}
