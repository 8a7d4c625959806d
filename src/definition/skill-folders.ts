import { realpathSync } from "node:fs";
import { join } from "node:path";
import type { Found } from "./compile/unit.js";
import { unusable } from "./diagnostics.js";
import type { FileCache } from "./file-cache.js";
import type { Skill } from "./plan.js";
import { skillIn } from "./skills.js";

/** The skill of that name in the first of `parents` that has one. */
export function findSkill(cache: FileCache, parents: string[], name: string): Found<Skill> | undefined {
  // A plugin's subagent says `PLUGIN:SKILL`.
  const names = [name, name.replace(/^.*:/, "")];
  const folders = parents.flatMap((parent) =>
    names.filter((one) => cache.list(parent).includes(one)).map((one) => join(parent, one)),
  );
  for (const folder of folders) {
    const files = cache.list(folder);
    const main = files.find((file) => /^skill\.md$/i.test(file) && cache.stat(join(folder, file)).type === "file");
    if (main === undefined) continue;
    const source = cache.read(join(folder, main));
    const hasMore = files.some((file) => file !== main && !file.startsWith("."));
    const value = skillIn(source, name, hasMore ? realpathSync.native(folder) : undefined);
    return source.diagnostics.length > 0 ? unusable(`the skill "${name}"`, source.diagnostics) : { value };
  }
  return undefined;
}
