import { basename, extname } from "node:path";

/** What a workflow or a persona is called. */
export interface Named {
  name: string;
  /** Other names that find it, such as its file's. */
  aliases: string[];
}

export interface DefinitionFile {
  path: string;
  shipped: boolean;
  /** The `keyOf` its name without the extension. */
  key: string;
}

/** One of the definitions in a file. */
export interface Located<T> {
  item: T;
  file: DefinitionFile;
  /** Its position in the file. */
  index: number;
  /** Another of the user's files that has the same name, and as good a claim to it. */
  conflictsWith?: string;
}

export const stemOf = (path: string): string => basename(path, extname(path));

/** Names that differ only by case would share a folder on some systems, so they are one name. */
export const keyOf = (name: string): string => name.trim().normalize("NFC").toLowerCase();

/** Every definition that is not shadowed, those that lost their name in a conflict included. */
export function listByName<T extends Named>(
  files: DefinitionFile[],
  itemsIn: (file: DefinitionFile) => T[],
): Located<T>[] {
  const byKey = new Map<string, Located<T>[]>();
  for (const one of locate(files, itemsIn)) {
    const key = keyOf(one.item.name);
    byKey.set(key, [...(byKey.get(key) ?? []), one]);
  }
  return [...byKey].flatMap(([key, claimants]) => rank(key, claimants));
}

/** A user's definition of that name, else one of theirs with that alias, else a shipped one. */
export function findByName<T extends Named>(
  files: DefinitionFile[],
  name: string,
  itemsIn: (file: DefinitionFile) => T[],
): Located<T> | undefined {
  const key = keyOf(name);
  const hasName = ({ item }: Located<T>): boolean => keyOf(item.name) === key;
  const namesakes = files.filter((file) => file.key === key);
  const isOwn = ({ shipped }: DefinitionFile): boolean => !shipped;

  // The file that is called so keeps the name whatever the others say, so they need not be read.
  const [keeper, another] = locate(namesakes.filter(isOwn), itemsIn).filter(hasName);
  if (keeper && !another) return keeper;

  const own = listByName(files.filter(isOwn), itemsIn);
  const hasAlias = ({ item }: Located<T>): boolean => item.aliases.some((alias) => keyOf(alias) === key);
  return own.find(hasName) ?? own.find(hasAlias) ?? locate(namesakes, itemsIn).find(hasName);
}

function locate<T>(files: DefinitionFile[], itemsIn: (file: DefinitionFile) => T[]): Located<T>[] {
  return files.flatMap((file) => itemsIn(file).map((item, index) => ({ item, file, index })));
}

/** The user's shadow the shipped one. Of several of theirs, the file that is called so keeps the name, or none does. */
function rank<T>(key: string, claimants: Located<T>[]): Located<T>[] {
  const own = claimants.filter(({ file }) => !file.shipped);
  if (own.length < 2) return own.length > 0 ? own : claimants;
  const namesakes = own.filter(({ file }) => file.key === key);
  const keeper = namesakes.length === 1 ? namesakes[0] : undefined;
  const losers = own
    .filter((one) => one !== keeper)
    .map((one) => ({ ...one, conflictsWith: (keeper ?? own.find((other) => other !== one))?.file.path }));
  return keeper ? [keeper, ...losers] : losers;
}
