#!/usr/bin/env node
const [command, ...rest] = process.argv.slice(2);

// A reader such as `head` may leave early. That is no reason to abandon a run.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

// A host calls `hook` on every tool use, so it skips the argument parser.
if (command === "hook" && !rest.includes("--help") && !rest.includes("-h")) {
  process.exitCode = await (await import("./hook.js")).hookCommand(rest);
} else {
  process.exitCode = await (await import("./program.js")).runProgram(process.argv);
}
export {};
