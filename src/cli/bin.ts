#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadBundle } from "./bundle.js";

// A host calls `hook` on every tool use, so it has a small bundle of its own, without the argument parser.
const isHook = process.argv[2] === "hook" && !process.argv.includes("--help") && !process.argv.includes("-h");
const stem = join(__dirname, isHook ? "hook" : "program");
const { main } = loadBundle(stem, readFileSync(`${stem}.cache`));

void main(process.argv).then((code) => {
  process.exitCode = code;
});
