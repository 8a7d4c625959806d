import { extname, join } from "node:path";
import { declarationsIn } from "./dialects/workflow-file.js";
import type { Source } from "./document/source.js";
import { FileCache } from "./file-cache.js";
import { HomeIndex } from "./home-index.js";
import { type Declaration, NameIndex } from "./name-index.js";
import { type DefinitionFile, findByName, keyOf, type Located, stemOf } from "./names.js";
import { personasIn } from "./personas.js";
import type { SavedSummaries } from "./summaries.js";

export type Kind = "workflows" | "personas";

export interface Folders {
  home: string;
  shippedRoot: string;
  /** Read at each use, as they follow the config. */
  readonly workflowDirs: string[];
  readonly personaDirs: string[];
}

const KINDS: Record<Kind, { extensions: string[]; declarationsIn(source: Source): Declaration[] }> = {
  workflows: { extensions: [".md", ".yaml", ".yml", ".json"], declarationsIn },
  personas: {
    extensions: [".md", ".yaml", ".yml"],
    declarationsIn: (source) => personasIn(source).map(({ name, aliases }) => ({ name, aliases })),
  },
};
/** Editors' drafts and locks, and a folder's own notes. */
const NOT_A_DEFINITION = /^[.~#]|^readme\.md$/i;

/** The files that hold definitions, and the names in them. */
export class DefinitionFiles {
  readonly cache = new FileCache();
  private readonly index: NameIndex;
  private readonly installation: string;
  private searched = "";

  constructor(private readonly folders: Folders) {
    this.installation = this.cache.stat(join(folders.shippedRoot, "package.json")).stamp;
    this.index = new NameIndex(new HomeIndex(join(folders.home, ".names.json"), this.installation));
  }

  /** For use within a query. What a workflow compiles to depends on which folders are searched. */
  summaryIndex(): HomeIndex<SavedSummaries> {
    return new HomeIndex(join(this.folders.home, ".summaries.json"), `${this.installation} ${this.searched}`);
  }

  /** Answers a question from the files as they are now. */
  query<T>(answer: () => T): T {
    const searched = JSON.stringify([this.folders.workflowDirs, this.folders.personaDirs]);
    // A folder that the config has gained can change what any name stands for.
    if (searched !== this.searched) this.cache.clear();
    this.searched = searched;
    this.cache.beginQuery();
    const result = answer();
    const keysOf = (kind: Kind): string[] => this.all(kind).map(({ path }) => `${kind} ${path}`);
    this.index.save(() => [...keysOf("workflows"), ...keysOf("personas")]);
    return result;
  }

  /** The user's folders, in which a file shadows a shipped one. */
  ownFolders(kind: Kind): string[] {
    const { home, workflowDirs, personaDirs } = this.folders;
    return [...new Set([join(home, kind), ...(kind === "workflows" ? workflowDirs : personaDirs)])];
  }

  all(kind: Kind): DefinitionFile[] {
    return this.cache.get(kind, () => [
      ...this.ownFolders(kind).flatMap((folder) => this.filesIn(kind, folder, false)),
      ...this.filesIn(kind, join(this.folders.shippedRoot, kind), true),
    ]);
  }

  find(kind: Kind, name: string, files = this.all(kind)): Located<Declaration> | undefined {
    return findByName(files, name, (file) => this.declarationsIn(kind, file));
  }

  declarationsIn(kind: Kind, { path }: DefinitionFile): Declaration[] {
    const { type, stamp } = this.cache.stat(path);
    if (type !== "file") return [];
    return this.index.get(`${kind} ${path}`, stamp, () => KINDS[kind].declarationsIn(this.cache.read(path)));
  }

  /** A file's definitions as `read` gives them, which is called again only when something that it read has changed. */
  load<T>(kind: Kind, { path }: DefinitionFile, read: (source: Source) => T[]): T[] {
    return this.cache.get(`${kind} ${path}`, () =>
      this.cache.stat(path).type === "file" ? read(this.cache.read(path)) : [],
    );
  }

  private filesIn(kind: Kind, folder: string, shipped: boolean): DefinitionFile[] {
    return this.cache
      .list(folder)
      .filter((name) => KINDS[kind].extensions.includes(extname(name).toLowerCase()) && !NOT_A_DEFINITION.test(name))
      .map((name) => ({ path: join(folder, name), shipped, key: keyOf(stemOf(name)) }));
  }
}
