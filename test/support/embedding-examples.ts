import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { expect, onTestFinished } from "vitest";
import { builtFolder } from "./command.js";
import { cleanEnv, makeHome } from "./home.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
const page = readFileSync(join(root, "docs/embedding.md"), "utf8");
const fenced = (language) => [...page.matchAll(new RegExp(`^\`\`\`${language} ?(.*)\n([^]*?)^\`\`\``, "gm"))];

export const examples = Object.fromEntries(fenced("js").map(([, name, code]) => [name, code]));

/** A project that has the built package installed, and the grammY and discord.js of the folder `libraries`. */
export function hostProject(files, { libraries = root, dist = builtFolder } = {}) {
  const home = makeHome({
    ...Object.fromEntries(fenced("yaml").map(([, , text], index) => [`workflows/${index}.yaml`, text])),
    ...files,
    "node_modules/cuegate/package.json": readFileSync(join(root, "package.json")),
  });
  symlinkSync(dist, join(home, "node_modules/cuegate/dist"));
  for (const sdk of ["grammy", "discord.js"])
    symlinkSync(join(libraries, "node_modules", sdk), join(home, "node_modules", sdk));
  return home;
}

export function runProgram(home, name, token) {
  const env = cleanEnv(home, { BOT_TOKEN: token });
  const child = execa(process.execPath, [name], { cwd: home, env, extendEnv: false, reject: false });
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await child;
  });
  return child;
}

/** Runs an example of the manual. `rewrite` points it at a loopback server. */
export function runExample(name, { config = {}, token = "", rewrite = ["import", "import"], files, libraries } = {}) {
  expect(examples[name]).toContain(rewrite[0]);
  const program = { "cuegate.yaml": config, [name]: examples[name].replace(...rewrite) };
  return runProgram(hostProject({ ...files, ...program }, { libraries }), name, token);
}

export const toLoopback = ({ platform, apiRoot }) =>
  platform === "telegram"
    ? ["process.env.BOT_TOKEN", `$&, { client: { apiRoot: "${apiRoot}" } }`]
    : ["new Client({", `$& rest: { api: "${apiRoot}" },`];
