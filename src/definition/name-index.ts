import { readFileSync, writeFileSync } from "node:fs";
import type { Named } from "./names.js";

/** What has to be known of every definition, even by a command that runs only one. */
export interface Declaration extends Named {
  /** The `${NAME}`s of its webhooks' and its steps' secrets. A secret that is written out is never kept here. */
  secretVariables?: string[];
}

type Entries = Map<string, { stamp: string; declarations: Declaration[] }>;

/**
 * What each file declares, kept in the home between commands. Without it, running one workflow would parse them all:
 * any may shadow a shipped name, or name a secret that scripts must not inherit. Deleting its file loses nothing.
 */
export class NameIndex {
  private entries?: Entries;
  private isChanged = false;

  constructor(
    private readonly file: string,
    /** Tells one installation from another, which may read the same text differently. */
    private readonly reader: string,
  ) {}

  get(key: string, stamp: string, parse: () => Declaration[]): Declaration[] {
    this.entries ??= this.load();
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
    try {
      writeFileSync(this.file, JSON.stringify({ reader: this.reader, entries: [...this.entries] }));
    } catch {
      // In a home that cannot be written, the next command parses the files again.
    }
  }

  private load(): Entries {
    try {
      const { reader, entries } = JSON.parse(readFileSync(this.file, "utf8"));
      return new Map(reader === this.reader ? entries : []);
    } catch {
      // It is not there yet, or another process is halfway through writing it.
      return new Map();
    }
  }
}
