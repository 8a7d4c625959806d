/** What a shell takes as the name of a variable. */
export const VARIABLE_NAME = /^[A-Za-z_]\w*$/;

/**
 * The variable in which a script finds a value: `WF_STEP_FETCH_DATA_RESULT` for the result of `fetch-data`. A shell
 * takes only ASCII names, so any other letter is spelt by its code point, which keeps 草稿 and 审核 apart.
 */
export function variableName(kind: "INPUT" | "CONFIG" | "STEP" | "ITEM" | "RUN" | "REPO", ...names: string[]): string {
  const joined = ["WF", kind, ...names].join("_");
  // A script gets several variables for every step before it, and most names need no spelling out.
  if (/^\w+$/.test(joined)) return joined.toUpperCase();
  return joined
    .normalize("NFC")
    .replace(/\P{ASCII}/gu, (character) => `U${character.codePointAt(0)?.toString(16).padStart(4, "0")}`)
    .toUpperCase()
    .replace(/[^A-Z0-9]/g, "_");
}

/** Whether shell code provides for a variable that is not set, as `${NAME:-default}` does, or sets it itself. */
export function isOptionalIn(code: string, name: string): boolean {
  return new RegExp(`\\$\\{${name}:?[-=+?]|(?<![\\w$])${name}=`).test(code);
}

/** The variables that shell code uses and cannot do without. */
export function requiredVariables(code: string): string[] {
  const uncommented = code.replace(/^[ \t]*#.*|[ \t]#[^"'\n]*$/gm, "");
  const names = new Set(Array.from(uncommented.matchAll(/(?<!\\)\$\{?([A-Za-z_]\w*)/g), ([, name = ""]) => name));
  return [...names].filter((name) => !isOptionalIn(uncommented, name));
}
