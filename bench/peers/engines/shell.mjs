import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** The bare spawn, which is also the shell step of each peer that has none of its own. */
export const shell = async () => (await promisify(execFile)("/bin/sh", ["-c", "echo x"])).stdout.trim();

export async function open() {
  return {
    shell: (count) => async () => {
      for (let done = 0; done < count; done++) await shell();
    },
  };
}
