import type { Unit } from "./unit.js";

/** Warns of shell code that cannot do what it was written for. */
export function warnOfPitfalls({ node, place, code, isFile }: Unit["scripts"][number]): void {
  const lines = code.replace(/^[ \t]*#(?!!).*/gm, "");
  const [pointer] = /\\?\[truncated:/.exec(lines) ?? [];
  if (pointer)
    place.warn("a result is passed whole, and never as this pointer", "read the file $WF_STEP_ID_FILE", pointer);
  const stopsOnFailure = !isFile && !code.startsWith("#!") && !/\bset +\+\w*e|\+o errexit/.test(lines);
  if (stopsOnFailure && lines.split("\n").some(readsStatusOfCommandBefore))
    place.warn(
      "a command that fails ends the script, so this $? is always 0",
      'write "COMMAND || status=$?", or begin with "set +e"',
      "$?",
    );
  const { step } = node;
  const last = step?.kind === "script" ? step.stdin?.at(-1) : undefined;
  const lacksLastBreak = last !== undefined && (typeof last !== "string" || !last.endsWith("\n"));
  if (lacksLastBreak && /^\s*while\b[^;|\n]*\bread\b[^;|\n]*(;|$)/m.test(lines) && !/\bdone *</.test(lines))
    node.place
      .get("stdin")
      .warn("read skips a last line that has no line break", "write it as a block, after stdin: |");
}

/** `$?` is of use after `||`, in an `else` or a trap, and so only a bare test or copy of it is pointed at. */
function readsStatusOfCommandBefore(line: string, index: number, lines: string[]): boolean {
  const isBare = /(^|;)\s*(if +\[+ *"?|\w+=)\$\?/.test(line);
  return (
    isBare && !/\b(else|trap)\b|\|\||\{\s*$/.test(`${lines[index - 1] ?? ""}`) && !/\b(else|trap)\b|\|\|/.test(line)
  );
}
