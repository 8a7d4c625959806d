import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** How to launch the Chromium on PATH. */
export function chromiumOptions() {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = onPath.find((file) => existsSync(file));
  if (!executablePath) throw new Error("There is no chromium on PATH. On Debian: apt-get install chromium");
  return { executablePath, args: ["--disable-gpu", "--disable-quic"] };
}
