/** The variable in which a script finds a value: `WF_STEP_FETCH_DATA_RESULT` for the result of `fetch-data`. */
export function variableName(kind: "INPUT" | "CONFIG" | "STEP" | "ITEM" | "RUN", ...names: string[]): string {
  return ["WF", kind, ...names]
    .join("_")
    .toUpperCase()
    .replace(/[^A-Z0-9]/g, "_");
}
