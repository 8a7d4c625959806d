import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** A scratch home holding the given files, removed when the test ends. */
export function makeHome(files = {}) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "cuegate-test-")));
  onTestFinished(() => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
  writeFiles(home, files);
  return home;
}

/** A value that is neither text nor bytes is written as JSON, which is also YAML. */
export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const file = join(folder, name);
    mkdirSync(dirname(file), { recursive: true });
    const isRaw = typeof content === "string" || content instanceof Uint8Array;
    writeFileSync(file, isRaw ? content : JSON.stringify(content, null, 2));
  }
}

/** An environment with none of the machine's tokens or model settings. */
export function cleanEnv(home, extra = {}) {
  return { PATH: process.env.PATH, HOME: home, CUEGATE_HOME: home, LANG: "C.UTF-8", ...extra };
}
