import type { HomeIndex } from "./home-index.js";
import type { Named } from "./names.js";

/** What has to be known of every definition, even by a command that runs only one. */
export interface Declaration extends Named {
  /** The `${NAME}`s of its webhooks' and its steps' secrets. A secret that is written out is never kept here. */
  secretVariables?: string[];
}

type Entry = { stamp: string; declarations: Declaration[] };

/**
 * What each file declares, kept in the home between commands. Without it, running one workflow would parse them all:
 * any may shadow a shipped name, or name a secret that scripts must not inherit.
 */
export class NameIndex {
  private entries?: Map<string, Entry>;
  private isChanged = false;

  constructor(private readonly file: HomeIndex<[string, Entry][]>) {}

  get(key: string, stamp: string, parse: () => Declaration[]): Declaration[] {
    this.entries ??= new Map(this.file.read());
    const known = this.entries.get(key);
    if (known?.stamp === stamp) return known.declarations;
    const declarations = parse();
    this.entries.set(key, { stamp, declarations });
    this.isChanged = true;
    return declarations;
  }

  /** Saves what is new, and forgets the files that are no longer among `keys`. */
  save(keys: () => string[]): void {
    if (!this.isChanged || !this.entries) return;
    this.isChanged = false;
    const present = new Set(keys());
    this.entries = new Map([...this.entries].filter(([key]) => present.has(key)));
    this.file.write([...this.entries]);
  }
}
