import { readFileSync } from "node:fs";

/** The workflow of that name in the manual's recipes, with each key of `changes` replaced by its value. */
export function recipe(name: string, changes: Record<string, string> = {}): string {
  const all = [...readFileSync("docs/recipes.md", "utf8").matchAll(/```yaml workflow\n([\s\S]*?)```/g)];
  return changed(
    all.map(([, text]) => text).find((text) => text.startsWith(`name: ${name}\n`)),
    changes,
  );
}

export function changed(text: string, changes: Record<string, string>): string {
  for (const [written, instead] of Object.entries(changes)) {
    if (!text.includes(written)) throw new Error(`The workflow no longer has "${written}".`);
    text = text.replace(written, instead);
  }
  return text;
}
