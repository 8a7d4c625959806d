import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export function onPath(program) {
  const found = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, program))
    .find((file) => existsSync(file));
  if (!found) throw new Error(`There is no ${program} on PATH. On Debian: apt-get install ${program}`);
  return found;
}

export const chromiumOptions = () => ({
  executablePath: onPath("chromium"),
  args: ["--disable-gpu", "--disable-quic"],
});
