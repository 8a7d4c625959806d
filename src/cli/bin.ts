#!/usr/bin/env node
import { join } from "node:path";
import { loadBundle } from "./bundle.js";
import { CompiledCode } from "./compiled-code.js";
import { EXIT } from "./output.js";

/** What scripts and people call all day. None of them needs a bot, which is half of the code. */
const SHORT_COMMANDS = ["run", "approve", "revise", "reject", "answer", "resume", "cancel", "runs", "show", "list"];

const [, , command = ""] = process.argv;
// A host calls `hook` on every tool use, so it has a small bundle of its own, without the argument parser.
const isHook = command === "hook" && !process.argv.includes("--help") && !process.argv.includes("-h");
// Only the whole program has its functions' names, for a stack trace.
const isShort = SHORT_COMMANDS.includes(command) && process.env.CUEGATE_LOG !== "debug";
const stem = join(__dirname, isHook ? "hook" : isShort ? "short" : "program");
const compiled = new CompiledCode(stem, command);
const { script, main } = loadBundle(stem, compiled.read());

let toKeep: Buffer | undefined;
/** V8 stamps compiled code with its flags, so what is taken after one has changed would be turned down at every start. */
function takeCompiled(): void {
  if (script.cachedDataRejected) toKeep ??= script.createCachedData();
}

void main(process.argv, takeCompiled).then((code) => {
  process.exitCode = code;
  // A command that was refused has compiled little, and may be a typing mistake.
  if (code === EXIT.refused) return;
  takeCompiled();
  if (toKeep) compiled.keep(toKeep);
});
