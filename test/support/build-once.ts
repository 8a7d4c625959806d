import { execFileSync } from "node:child_process";

/** Builds before the tests, into CUEGATE_BUILD if that is set; `none` skips it for tests of the source alone. */
export default function buildOnce() {
  const folder = process.env.CUEGATE_BUILD ?? "dist";
  if (folder !== "none") execFileSync(process.execPath, ["scripts/build.mjs", folder], { stdio: "inherit" });
}
