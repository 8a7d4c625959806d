import { readdirSync, readFileSync } from "node:fs";

export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    // A killed orphan stays listed until something reaps it, which in a container may be never.
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** The processes that were started with this scratch home. Linux only. */
export function processesOf(home) {
  return readdirSync("/proc").filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/environ`, "utf8").includes(`CUEGATE_HOME=${home}\0`);
    } catch {
      return false;
    }
  });
}
