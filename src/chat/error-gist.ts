/** A program that failed: what comes before its status, and the end of its output. */
const FAILED_PROGRAM = /^([^\n]{0,300}?)(?:the script )?exited with status \d+: (.+)$/s;
/** As Python, Node, Java, Go and git begin the line that says what went wrong. */
const NAMES_CAUSE = /^[\w.]{0,100}(?:error|exception|fatal|panic)\b/i;

/**
 * What to show of an error where there is room for `length` characters. A program's output starts with a stack or
 * with its progress, so cutting it short would lose the cause. The caller still has to cut what this gives.
 */
export function errorGist(error: string, length: number): string {
  const [, subject, output] = (error.length > length && FAILED_PROGRAM.exec(error)) || [];
  if (output === undefined) return error;
  const lines = output.trimEnd().split("\n");
  const cause = lines.findLast((line) => NAMES_CAUSE.test(line)) ?? lines.at(-1) ?? "";
  return `${subject}… ${cause.trim()}`;
}
