import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** A push obeys these, and each can name a command for it to run. */
const GIT_SETTINGS = [".gitconfig", ".config/git/config", ".ssh/config"];

/** A sandbox can only guard a file that is there, so an empty one takes the place of each that is missing. */
export function reserveGitSettings(userHome: string): string[] {
  const files = GIT_SETTINGS.map((name) => join(userHome, name));
  for (const file of files) {
    try {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      writeFileSync(file, "", { flag: "wx", mode: 0o600 });
    } catch {
      // It is there already, or this user cannot make it, and so neither can a confined program.
    }
  }
  return files;
}
