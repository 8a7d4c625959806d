#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadBundle } from "./bundle.js";

const { main } = loadBundle(__dirname, readFileSync(join(__dirname, "command.cache")));
void main(process.argv).then((code) => {
  process.exitCode = code;
});
