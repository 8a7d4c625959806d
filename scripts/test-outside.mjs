// Runs the checks that read files written elsewhere: a folder with `corpus/` and `api-specs/` in it.
// Usage: npm run test:outside -- FOLDER
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";

const [folder, ...rest] = process.argv.slice(2);
if (!folder) throw new Error("Usage: npm run test:outside -- FOLDER");
const vitest = ["node_modules/vitest/vitest.mjs", "run", "--project", "outside", ...rest];
const env = { ...process.env, CUEGATE_OUTSIDE: resolve(folder) };
process.exitCode = spawnSync(process.execPath, vitest, { env, stdio: "inherit" }).status ?? 1;
