import { isUtf8 } from "node:buffer";
import * as fs from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import type { z } from "@hono/zod-openapi";
import type { Diagnostic } from "../../src/definition/catalog-port.js";
import { hasErrors } from "../../src/definition/diagnostics.js";
import { contentHash } from "../../src/system/content-hash.js";
import { safeName } from "../../src/system/safe-name.js";
import { writeAtomically } from "../../src/system/write-atomically.js";
import type { formatSchema } from "./definition-schemas.js";
import { isProblem, type Problem, problem } from "./problem.js";
import type { Site } from "./site.js";

type Format = z.output<typeof formatSchema>;

export interface Entry {
  name: string;
  file: string;
  shipped: boolean;
  diagnostics: Diagnostic[];
}

/** A new file's text. The name counts only when the text gives none. */
export interface NewFile {
  source: string;
  name?: string;
  format?: Format;
}

export interface Kind<Found extends Entry> {
  noun: "workflow" | "persona";
  list(): Found[];
  check(source: string, file: string): Found[];
  /** Moves its file and all else that is kept under its name, and gives the file. Without this, only the file moves. */
  rename?(from: string, to: string): Promise<{ file: string } | Problem>;
}

/** Stands in for a draft's file name until its text gives one. */
const UNNAMED = "untitled";

/**
 * Reads and writes the files of one kind of definition. Text is saved as given, so comments stay. A path comes from
 * the catalog or from `safeName`, never from a request. But for a rename, writes are synchronous: no other request
 * can come between the comparison with the disk and the write.
 */
export class DefinitionFiles<Found extends Entry> {
  constructor(
    private readonly kind: Kind<Found>,
    private readonly folder: string,
    private readonly site: Site,
  ) {}

  read({ file }: Found): { source: string; format: Format; version: string; uneditable?: string } {
    const bytes = fs.readFileSync(file);
    const format = /\.ya?ml$/i.test(file) ? "yaml" : /\.json$/i.test(file) ? "json" : "md";
    const about = { format, version: contentHash(bytes) } as const;
    let source = bytes.toString();
    for (const [secret, mask] of this.masks()) source = source.replaceAll(secret, mask);
    // Text that does not stand for the file's bytes would destroy them when it is saved.
    if (!isUtf8(bytes) || bytes.includes(0)) {
      return { ...about, source: "", uneditable: `${file} is not UTF-8 text. Convert it to UTF-8 to edit it here.` };
    }
    if (this.site.app.operations.withoutSecrets(source) !== source) {
      return { ...about, source: "", uneditable: `${file} holds a secret that cannot be hidden. Move it to .env.` };
    }
    return { ...about, source };
  }

  checkDraft({ source, name = UNNAMED, format = formatOf(source) }: NewFile): Found[] {
    return this.kind.check(source, this.fileFor(name, format));
  }

  checkEdit(entry: Found, source: string): Found[] {
    return this.kind.check(source, this.targetOf(entry));
  }

  /** Gives the name under which it can now be found. */
  create(draft: NewFile): string | Problem {
    const source = this.unmask(draft.source);
    if (isProblem(source)) return source;
    const { format = formatOf(source) } = draft;
    const name = draft.name ?? this.checkDraft(draft)[0]?.name ?? UNNAMED;
    const file = this.fileFor(name, format);
    const entries = this.kind.check(source, file);
    const refusal = this.problemWith(entries) ?? occupied(file);
    if (refusal) return refusal;
    writeAtomically(file, source);
    return entries[0]?.name ?? name;
  }

  /** Gives the name under which it can now be found. A shipped file stays as it is, and a copy shadows it. */
  async update(entry: Found, edited: string, version: string): Promise<string | Problem> {
    const file = this.targetOf(entry);
    const { uneditable } = this.read(entry);
    const source = uneditable ? problem("not-editable", uneditable) : this.unmask(edited);
    if (isProblem(source)) return source;
    const entries = this.kind.check(source, file);
    const { name } = entries.find((one) => one.name === entry.name) ?? entries[0] ?? entry;
    // A file that kept its old name would still answer to it, and hide a shipped one of that name.
    const isRenamed = name !== entry.name && entries.length === 1;
    const target = isRenamed ? join(dirname(file), basename(this.fileFor(name, extname(file).slice(1)))) : file;
    const isNewFile = entry.shipped || target.toLowerCase() !== file.toLowerCase();
    const refusal =
      this.problemWith(entries, file) ?? changed(entry.file, version) ?? (isNewFile ? occupied(target) : undefined);
    if (refusal) return refusal;
    const moved = isRenamed && !entry.shipped ? await this.move(entry, name, target) : { file: target };
    if (isProblem(moved)) return moved;
    writeAtomically(moved.file, source);
    return name;
  }

  /** A file that does not load may only seem to have its name, which may then be another file's, with its runs. */
  private async move(entry: Found, name: string, target: string): Promise<{ file: string } | Problem> {
    if (this.kind.rename && !hasErrors(entry.diagnostics)) return this.kind.rename(entry.name, name);
    fs.renameSync(entry.file, target);
    return { file: target };
  }

  remove({ name, file, shipped }: Found, version: string | undefined): Problem | undefined {
    if (shipped) return problem("not-deletable", `${name} ships with Cuegate, so it cannot be deleted.`);
    const other = this.kind.list().find((entry) => entry.file === file && entry.name !== name);
    if (other) return problem("not-deletable", `${file} also holds ${other.name}. Edit ${name} out of it instead.`);
    const refusal = version === undefined ? undefined : changed(file, version);
    if (!refusal) fs.rmSync(file);
    return refusal;
  }

  private problemWith(entries: Found[], ownFile?: string): Problem | undefined {
    const { noun } = this.kind;
    const diagnostics = diagnosticsOf(entries);
    if (entries.length === 0) return problem("invalid-definition", `Nothing was saved: the text holds no ${noun}.`);
    if (hasErrors(diagnostics)) {
      return problem("invalid-definition", `Nothing was saved: the ${noun} has errors.`, { diagnostics });
    }
    const names = new Set(entries.map(({ name }) => name.toLowerCase()));
    const others = this.kind.list().filter(({ file, shipped }) => !shipped && file !== ownFile);
    const rival = others.find(({ name }) => names.has(name.toLowerCase()));
    return rival && problem("name-taken", `A ${noun} called "${rival.name}" is already in ${rival.file}.`);
  }

  /** A secret written into a file is shown as a placeholder, which turns back into it when the text is saved. */
  private masks(): [secret: string, mask: string][] {
    const { app, signIn } = this.site;
    return app.config.secrets.map((secret) => [secret, `hidden-secret-${signIn.seal(secret).slice(0, 8)}`]);
  }

  private unmask(text: string): string | Problem {
    let source = text;
    for (const [secret, mask] of this.masks()) source = source.replaceAll(mask, () => secret);
    const [stale] = /hidden-secret-[0-9a-f]{8}/.exec(source) ?? [];
    if (stale === undefined) return source;
    const why = "the secret or the token has changed since the file was opened. Type the value in its place";
    return problem("invalid-definition", `Nothing was saved: ${stale} no longer stands for a secret, as ${why}.`);
  }

  private fileFor(name: string, format: string): string {
    // The catalog takes a README.md for the folder's own notes.
    return join(this.folder, `${safeName(name)}.${format}`.replace(/^(readme)\.md$/i, "$1-1.md"));
  }

  private targetOf({ file, shipped }: Found): string {
    return shipped ? join(this.folder, basename(file)) : file;
  }
}

/** The entries of one file may repeat its problems. */
export function diagnosticsOf(entries: Entry[]): Diagnostic[] {
  const all = entries.flatMap(({ diagnostics }) => diagnostics);
  return [...new Map(all.map((one) => [JSON.stringify(one), one])).values()];
}

function formatOf(source: string): Format {
  if (/^\s*[[{]/.test(source)) return "json";
  return (source.match(/^\uFEFF?---\s*$/gm)?.length ?? 0) >= 2 ? "md" : "yaml";
}

function occupied(file: string): Problem | undefined {
  return fs.lstatSync(file, { throwIfNoEntry: false }) && problem("name-taken", `${file} already exists.`);
}

function changed(file: string, version: string): Problem | undefined {
  if (contentHash(fs.readFileSync(file)) === version) return undefined;
  return problem("changed-on-disk", `${file} has changed since you read it, and was left as it is. Read it again.`);
}
