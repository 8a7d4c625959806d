import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { packageRoot } from "../../src/system/package-root.js";
import { PLUGIN_ID } from "./names.js";

/** Runs our own command on the plugin's home, with all that follows `openclaw cuegate`. Gives its exit code. */
export async function runCommandLine(home: string, root = packageRoot): Promise<number> {
  // From the raw line, because the host's parser takes options such as `--version` for its own.
  const words = process.argv.slice(process.argv.indexOf(PLUGIN_ID, 2) + 1);
  if (words[0] === "start") {
    console.error("The gateway runs this home. Start it with: openclaw gateway start");
    return 2;
  }
  const env = { ...process.env, CUEGATE_HOME: home };
  const child = spawn(process.execPath, [join(root, "dist/cli.cjs"), ...words], { stdio: "inherit", env });
  const [code] = await once(child, "exit");
  return code ?? 1;
}
