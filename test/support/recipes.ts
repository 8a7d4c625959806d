import { readFileSync } from "node:fs";

/** The whole workflows that the manual offers to copy, by name. */
export const RECIPES: Record<string, string> = Object.fromEntries(
  ["docs/recipes.md", "docs/code.md"].flatMap((page) =>
    [...readFileSync(page, "utf8").matchAll(/```yaml workflow\n(name: (.+)\n[\s\S]*?)```/g)].map(([, text, name]) => [
      name,
      text,
    ]),
  ),
);

/** With each key of `changes` replaced by its value. */
export const recipe = (name: string, changes: Record<string, string> = {}): string => changed(RECIPES[name], changes);

export function changed(text: string, changes: Record<string, string>): string {
  for (const [written, instead] of Object.entries(changes)) {
    if (!text.includes(written)) throw new Error(`The workflow no longer has "${written}".`);
    text = text.replace(written, instead);
  }
  return text;
}
