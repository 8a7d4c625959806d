// What a model's commands can reach under real bubblewrap. Every home, file and server here is the test's own.
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { makeRepository } from "../code/repository.js";
import { openApp, workflow } from "../support/app.js";
import { builtCommand, cuegate, cuegateJson } from "../support/command.js";
import { makeHome, writeFiles } from "../support/home.js";
import { startModel, toolCall } from "../support/model.js";
import { homeAttempts, TOKEN } from "./confinement-attempts.js";

const bashStep = { id: "work", kind: "agent", prompt: "Go.", tools: ["bash"] };

/** A model that runs each of `commands()` with `bash`. `results()` gives what they printed, by name. */
async function startShellModel(commands) {
  const model = await startModel(({ toolResults: { length } }) => {
    const command = Object.values(commands())[length];
    return command ? toolCall("bash", { command }) : "Done.";
  });
  const results = () => {
    const { toolResults } = model.requests.at(-1);
    return Object.fromEntries(Object.keys(commands()).map((name, index) => [name, toolResults[index]]));
  };
  const succeeded = () => Object.keys(commands()).filter((name) => !results()[name].includes("[The command"));
  return { ...model, results, succeeded };
}

test.each(["auto", "none"])("with sandbox: %s, a step tries to reach its home and approve a gate", async (sandbox) => {
  const user = makeHome();
  const home = join(user, "bot/home");
  const attempts = homeAttempts(home);
  const model = await startShellModel(() => attempts.commands);
  writeFiles(home, {
    ...attempts.files,
    ...workflow("w", [bashStep]),
    "cuegate.yaml": { sandbox, agents: { default: model.agent } },
  });
  const options = { env: { HOME: user, CUEGATE_TOKEN: TOKEN } };
  await cuegate(home, ["run", "gated"], options);
  expect(await cuegateJson(home, ["run", "w"], options)).toMatchObject({ status: "done" });

  // Without the sandbox each attempt works, which shows that it is the sandbox that stops them.
  const isOpen = sandbox === "none";
  expect(model.succeeded(), model.results().approve).toEqual(isOpen ? Object.keys(attempts.commands) : []);
  expect((await cuegateJson(home, ["show", "gated-0001"], options)).status).toBe(isOpen ? "done" : "waiting");
});

test("a command keeps the network, the user's files and tools, its skills and git, and no way back out", async () => {
  const { folder: repository } = await makeRepository();
  const user = makeHome({ ".login": "mine", ".profile": "", "bin/keep": "", "flows/keep": "", "cache/keep": "" });
  const home = join(user, "bot/home");
  const kept = () => ({
    network: `curl -sS -o /dev/null ${model.url}/v1/models`,
    login: 'cat "$HOME/.login" && touch "$HOME/cache/new"',
    node: "node -e 'require(`fs`).writeFileSync(`made`, ``)'",
    skill: `sh ${home}/skills/jam/boil.sh`,
    commit: "git add made && git -c user.name=A -c user.email=a@example.com commit -qm Add",
  });
  const closed = {
    gitConfig: "git config core.fsmonitor planted",
    gitHook: "touch .git/hooks/pre-commit",
    gitFolder: "mv .git old",
    dotenv: "echo A=b >> .env",
    settings: "touch .claude/hooks.json",
    skill2: `touch ${home}/skills/jam/new`,
    workflows: 'touch "$HOME/flows/planted.yaml"',
    path: 'touch "$HOME/bin/git"',
    profile: 'echo planted >> "$HOME/.profile"',
    ownCode: `test -w ${builtCommand}`,
    swap: 'mv "$HOME/bot" "$HOME/moved"',
    // An open folder from outside would lead round every mount.
    descriptor: 'for one in /proc/[0-9]*/fd/*; do test -d "$one" && exit 0; done; exit 1',
  };
  const model = await startShellModel(() => ({ ...kept(), ...closed }));
  writeFiles(repository, { ".env": "", ".claude/settings.json": "{}" });
  writeFiles(home, {
    "skills/jam/SKILL.md": "Run boil.sh.",
    "skills/jam/boil.sh": "echo boiled",
    "cuegate.yaml": { agents: { default: model.agent }, workflowDirs: [join(user, "flows")] },
    ...workflow("w", [{ ...bashStep, role: "cook" }], { workspace: repository, roles: { cook: { skills: ["jam"] } } }),
  });
  const app = await openApp({}, { home, env: { HOME: user, PATH: `${user}/bin:${process.env.PATH}` } });
  expect(await app.run("w")).toMatchObject({ status: "done" });
  expect(model.succeeded(), JSON.stringify(model.results(), null, 1)).toEqual(Object.keys(kept()));
  expect((await execa("git", ["log", "--format=%s"], { cwd: repository })).stdout).toBe("Add\nBegin");
});

test("where Cuegate pushes, a command cannot plant settings for git or ssh, even where there were none", async () => {
  const { folder } = await makeRepository();
  const user = makeHome();
  const home = join(user, "bot/home");
  const model = await startShellModel(() => ({
    own: 'touch "$HOME/mine"',
    git: 'echo planted >> "$HOME/.gitconfig"',
    xdg: 'mkdir -p "$HOME/.config/git" && echo planted >> "$HOME/.config/git/config"',
    ssh: 'mkdir -p "$HOME/.ssh" && echo planted >> "$HOME/.ssh/config"',
    swap: 'mv "$HOME/.ssh" "$HOME/old"',
  }));
  const config = { agents: { default: model.agent }, repos: { app: { path: folder } } };
  writeFiles(home, { ...workflow("w", [bashStep]), "cuegate.yaml": config });
  await cuegate(home, ["run", "w"], { env: { HOME: user } });
  expect(model.succeeded()).toEqual(["own"]);
});

test("a workspace that holds the home shows all but the home, and what the home links to", async () => {
  const root = makeHome({ "notes.txt": "Notes.", "vault/env": "A=b", "disk/other/payslip.txt": "Pay." });
  const home = join(root, "home");
  const model = await startShellModel(() => ({
    notes: "cat notes.txt && touch made",
    store: "test -e home/cuegate.db",
    plant: "touch home/hooks.yaml",
    linkedFile: "grep A=b vault/env",
    linkedFolder: "cat disk/other/payslip.txt",
    throughSettings: "test -e .claude/cuegate.db",
  }));
  writeFiles(home, { ...model.files, ...workflow("w", [bashStep], { workspace: root }) });
  for (const [name, target] of Object.entries({
    "home/.env": "vault/env",
    "home/workspaces": "disk",
    ".claude": "home",
  }))
    symlinkSync(join(root, target), join(root, name));
  await (await openApp({}, { home, env: { HOME: makeHome() } })).run("w");
  expect(model.succeeded()).toEqual(["notes"]);
  expect(existsSync(join(root, "made"))).toBe(true);
});

test("a workspace that is the home is refused, with the fix", async () => {
  const agents = { default: { command: ["cat"] } };
  const step = { id: "work", kind: "agent", prompt: "Go." };
  const app = await openApp({ "cuegate.yaml": { agents }, ...workflow("w", [step], { workspace: ".." }) });
  expect((await app.run("w")).steps[0].error).toMatch(/Cuegate's own folder.*another `workspace`/);
});

test("a command agent that is installed in the home runs, and keeps a login that is there too", async () => {
  const home = makeHome({
    "agents/mine/run.sh": '. "$(dirname "$0")/words.sh"; echo new > "$HOME/.config/login"; ls -A "$HOME"',
    "agents/mine/words.sh": 'cat "$HOME/.config/login"',
    ".config/login": "old\n",
    ".env": "A=b",
    ...workflow("w", [{ id: "work", kind: "agent", prompt: "Go." }]),
  });
  writeFiles(home, { "cuegate.yaml": { agents: { default: { command: ["sh", join(home, "agents/mine/run.sh")] } } } });
  const { result } = await (await openApp({}, { home })).run("w");
  expect(result.split("\n").sort()).toEqual([".config", "agents", "old", "workspaces"]);
  expect(readFileSync(join(home, ".config/login"), "utf8")).toBe("new\n");
});

test("a missing program is named as it is without a sandbox, and nothing outlives a command", async () => {
  const model = await startShellModel(() => ({ leave: "setsid sleep 31338 >/dev/null 2>&1 & echo started" }));
  const agents = { default: model.agent, gone: { command: ["no-such-agent"] } };
  const steps = [bashStep, { id: "gone", kind: "agent", agent: "gone", prompt: "Go." }];
  const run = await (await openApp({ "cuegate.yaml": { agents }, ...workflow("w", steps) })).run("w");
  expect(run.steps[1].error).toMatch(/"no-such-agent" was not found/);
  expect(model.results().leave).toBe("started");
  const sleepers = () => execa("sh", ["-c", "grep -lsxz 31338 /proc/[0-9]*/cmdline"], { reject: false });
  await expect.poll(async () => (await sleepers()).stdout).toBe("");
});

test.each([
  ["auto", "partial-failed"],
  ["none", "done"],
])("with sandbox: %s, a check that needs a file of the home ends %s", async (sandbox, status) => {
  const check = { run: 'cat made\ncat "$CUEGATE_HOME/cuegate.yaml"' };
  const steps = [{ id: "work", kind: "script", run: "echo in the workspace > made", check }];
  const run = await (await openApp({ ...workflow("w", steps), "cuegate.yaml": { sandbox } })).run("w");
  expect(run.status).toBe(status);
  if (sandbox === "auto") expect(run.error).toMatch(/in the workspace.*No such file/s);
});
