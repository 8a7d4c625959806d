import type { Json } from "../plan.js";
import { fold } from "../suggest.js";
import type { Source } from "./source.js";
import { isNull, type Tree, toJson } from "./tree.js";

/** Data for `Place.restate`: plain values, with places standing for what the file has there. */
export type Restated = Place | string | number | boolean | undefined | Restated[] | { [field: string]: Restated };

/** A spot in a file: the value there, if there is one, and a way to report a problem with it. */
export class Place {
  /** Absent for a field that is missing or null. */
  readonly tree: Tree | undefined;

  constructor(
    readonly source: Source,
    /** As it was parsed, a null too. */
    private readonly written: Tree | undefined,
    /** The field that it is, or that holds it, as it was typed. */
    readonly name = "",
    /** Where that field's name is. */
    readonly start = written?.start ?? 0,
  ) {
    this.tree = written && !isNull(written) ? written : undefined;
  }

  get exists(): boolean {
    return this.tree !== undefined;
  }

  /** A single value as it was typed. */
  get text(): string | undefined {
    return this.tree?.kind === "scalar" ? this.tree.text : undefined;
  }

  get isMap(): boolean {
    return this.tree?.kind === "map";
  }

  get isList(): boolean {
    return this.tree?.kind === "list";
  }

  json(exact = false): Json | undefined {
    return this.tree && toJson(this.tree, exact);
  }

  /** Follows field names, in any case and with any `_` or `-`, and list indexes. */
  get(...path: PropertyKey[]): Place {
    return path.reduce<Place>((place, step) => place.child(step), this);
  }

  /** A list's items. A single value counts as a list of one. */
  items(): Place[] {
    if (!this.tree) return [];
    return this.tree.kind === "list" ? this.tree.items.map((item) => new Place(this.source, item, this.name)) : [this];
  }

  /** A mapping's values, each with its key as `name`. */
  entries(): Place[] {
    if (this.tree?.kind !== "map") return [];
    return this.tree.entries.map(({ key, start, value }) => new Place(this.source, value, key, start));
  }

  /** `within` is a piece of the value's text to point at. */
  error(message: string, hint?: string, within?: string): undefined {
    this.source.report("error", this.offsetOf(within), message, hint);
  }

  warn(message: string, hint?: string, within?: string): undefined {
    this.source.report("warning", this.offsetOf(within), message, hint);
  }

  /** Points at the field's name instead of its value. */
  get key(): Place {
    return new Place(this.source, undefined, this.name, this.start);
  }

  get line(): number {
    return this.source.locate(this.offsetOf()).line;
  }

  /** Builds new data that reports here, which is how one dialect is restated in another. */
  restate(value: Restated): Place {
    return new Place(this.source, this.toTree(value), this.name, this.start);
  }

  private toTree(value: Restated): Tree | undefined {
    if (value === undefined || value instanceof Place) return value?.tree;
    const start = this.offsetOf();
    const span = { start, end: this.tree?.end ?? start };
    if (typeof value !== "object") return { kind: "scalar", ...span, value, text: String(value) };
    if (Array.isArray(value)) return { kind: "list", ...span, items: value.flatMap((item) => this.toTree(item) ?? []) };
    const entries = Object.entries(value).flatMap(([key, field]) => {
      // A blank field stays, as a blank limit has to be reported.
      const tree = field instanceof Place ? field.written : this.toTree(field);
      return tree ? [{ key, start: field instanceof Place ? field.start : start, value: tree }] : [];
    });
    return { kind: "map", ...span, entries };
  }

  private child(step: PropertyKey): Place {
    const { tree, source } = this;
    if (typeof step === "number") {
      const item = tree?.kind === "list" ? tree.items[step] : tree;
      return item ? new Place(source, item, this.name) : this.key;
    }
    const name = String(step);
    const entries = tree?.kind === "map" ? tree.entries : [];
    const folded = fold(name);
    const entry = entries.find(({ key }) => key === name) ?? entries.find(({ key }) => fold(key) === folded);
    return entry
      ? new Place(source, entry.value, entry.key, entry.start)
      : new Place(source, undefined, name, this.offsetOf());
  }

  private offsetOf(within?: string): number {
    if (!this.tree) return this.start;
    const { start, end } = this.tree;
    return start + (within ? Math.max(0, this.source.text.slice(start, end).indexOf(within)) : 0);
  }
}
