// Runs the long form of the reliability tests, and prints what they measured. See docs/reliability.md.
// Usage: npm run soak [-- --rounds N --seed N NAME...], where a name is part of a test file's name.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";

const options = { rounds: { type: "string", default: "1000" }, seed: { type: "string", default: "1" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
for (const [name, value] of Object.entries(values)) {
  if (!/^[1-9]\d{0,5}$/.test(value)) {
    console.error(`--${name} must be a whole number from 1 to 999999.`);
    process.exit(2);
  }
}

const folder = mkdtempSync(join(tmpdir(), "cuegate-soak-"));
const figures = join(folder, "figures.md");
writeFileSync(figures, "| Figure | Value |\n|---|---|\n");
const env = {
  ...process.env,
  CUEGATE_SOAK_ROUNDS: values.rounds,
  CUEGATE_SOAK_SEED: values.seed,
  CUEGATE_SOAK_SCALE: String(Math.ceil(values.rounds / 50)),
  CUEGATE_SOAK_FIGURES: figures,
};
const vitest = ["node_modules/vitest/vitest.mjs", "run", "--config", "test/reliability/soak.config.ts", ...positionals];
const { status } = spawnSync(process.execPath, vitest, { env, stdio: "inherit" });

console.log(readFileSync(figures, "utf8"));
const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, load ${loadavg()[2].toFixed(1)}`;
console.log(`Seed ${values.seed}, Node ${process.version}, ${machine}`);
rmSync(folder, { recursive: true });
process.exitCode = status ?? 1;
