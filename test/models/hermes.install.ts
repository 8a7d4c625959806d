import { join } from "node:path";
import { execa } from "execa";
import { cached } from "../support/isolated.js";

const PACKAGE = "hermes-agent[acp]==0.19.0";

/** Gives a virtual environment with Hermes Agent in it. It needs Python 3.11 to 3.13. */
export default function installHermes() {
  return cached("hermes", PACKAGE, async (folder) => {
    await execa("python3", ["-m", "venv", folder]);
    await execa(join(folder, "bin/pip"), ["install", "--quiet", PACKAGE]);
  });
}
