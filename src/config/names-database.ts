import { readFileSync } from "node:fs";
import { Place } from "../definition/document/place.js";
import { openSource } from "../definition/document/source.js";
import { yamlTree } from "../definition/document/yaml-tree.js";

/** Whether a config file has a `database`. Nothing else in it is checked. */
export function namesDatabase(file: string): boolean | "unreadable" {
  const source = openSource(readFileSync(file), file);
  const tree = source.attempt(() => yamlTree(source.text));
  return source.errorCount > 0 ? "unreadable" : new Place(source, tree).get("database").exists;
}
