/** Runs a command line, and gives its exit code. */
export async function main(argv: string[]): Promise<number> {
  const [command, ...rest] = argv.slice(2);
  // A reader such as `head` may leave early. That is no reason to abandon a run.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  // A host calls `hook` on every tool use, so it skips the argument parser.
  const isHook = command === "hook" && !rest.includes("--help") && !rest.includes("-h");
  return isHook ? (await import("./hook.js")).hookCommand(rest) : (await import("./program.js")).runProgram(argv);
}
