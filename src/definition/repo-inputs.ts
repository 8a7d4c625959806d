import type { Input, Json } from "./plan.js";

/**
 * Inputs as someone who may use these repositories is asked for them: a `repo` lists the names, has the only one as
 * its default, and must be answered when there are several.
 */
export function withRepoChoices(inputs: Input[], names: string[]): Input[] {
  return inputs.map((input) => {
    if (input.type !== "repo" || names.length === 0) return input;
    const choices = input.enum?.filter((choice) => names.includes(String(choice))) ?? names;
    const only = choices.length === 1 ? choices[0] : undefined;
    return { ...input, enum: choices, required: true, default: input.default ?? only };
  });
}

/** The configured name that a value stands for. A phone starts it with a capital. */
export function repoNamed(value: Json | undefined, names: string[]): string | undefined {
  if (typeof value !== "string") return undefined;
  const typed = value.trim();
  return names.find((name) => name === typed) ?? names.find((name) => name.toLowerCase() === typed.toLowerCase());
}
