import { accessSync, constants, existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, relative, sep } from "node:path";
import { accessTo, isSettingsName, type Reach } from "../../agent/tool-policy.js";
import type { Config } from "../../config/config.js";
import { type Ending, type RunOptions, runToEnd } from "../../system/run-to-end.js";
import { type Launch, shellOf } from "../../system/subprocess.js";
import { type Bounds, isInside } from "../../system/workspace-path.js";
import { protectedFrom } from "../../workspace/checkout-folders.js";
import { FinalFault } from "../agent/agent-fault.js";
import { findSandbox, type Sandbox, type View } from "./confinement-tools.js";
import { reserveGitSettings } from "./git-settings.js";
import { PRIVATE_NAME, reachOf, realPaths } from "./reach.js";
import type { Program } from "./sandbox.js";

/** What the user's next login, or an author's trusted script, would run outside the sandbox. */
const STARTUP_FILES = [
  ...[".profile", ".bashrc", ".bash_profile", ".bash_login", ".zshenv", ".zprofile", ".zshrc", ".config/fish"],
  ...[".gitconfig", ".config/git", ".config/systemd", ".config/autostart", ".ssh/authorized_keys", ".ssh/config"],
];
/** What stays in view when the user's home folder is Cuegate's too, as a service account's may be. */
const LOGINS_AND_TOOLS =
  /^\.(claude(\.json)?|codex|gemini|opencode|hermes|qwen|config|local|cache|npm|npmrc|nvm|cargo|rustup|pyenv|gitconfig|ssh)$/;

export interface Confinement extends Bounds {
  /** Where it starts, if not in the workspace. */
  cwd?: string;
  /** Leaves the workspace's `.git`, `.env` and agents' settings writable, for an agent that asks before each write. */
  asksToWrite?: boolean;
  /** Other command lines that it will start, such as those of its MCP servers. */
  helpers?: string[];
}

/** Why what a model drives cannot be confined here, and the fix. Undefined if it can, or `sandbox: none` waives it. */
export function sandboxProblem(config: Config): string | undefined {
  const sandbox = sandboxOf(config);
  return sandbox && "problem" in sandbox ? sandbox.problem : undefined;
}

/** Runs a command that a model drives to its end, confined. `env` is added to `confinedEnvironment`. */
export async function runConfined(
  launch: Launch,
  confinement: Confinement,
  config: Config,
  { env, ...options }: Omit<RunOptions, "cwd">,
): Promise<Ending> {
  options.signal.throwIfAborted();
  const variables = { ...confinedEnvironment(config), ...env };
  return runToEnd(confine(launch, confinement, config), { ...options, cwd: confinement.workspace, env: variables });
}

/**
 * Wraps a program that a model drives. It keeps the network and the user's files, and sees neither Cuegate's home,
 * but for its own workspace, nor any other process. With `sandbox: none` or a `sandboxProblem` it is left as it is.
 * The result holds open files, so start it at once, and only once.
 */
export function confine(launch: Launch, confinement: Confinement, config: Config): Launch {
  const sandbox = sandboxOf(config);
  if (!sandbox || "problem" in sandbox) return launch;
  const program = "script" in launch ? { file: shellOf(config.childEnv), args: ["-c", launch.script] } : launch;
  // Through a shell, a missing program is reported just as it is without a sandbox.
  const inner = { file: "/bin/sh", args: ["-c", 'exec "$@"', "sh", program.file, ...program.args] };
  return sandbox.wrap(inner, viewFor(program, confinement, config));
}

/** Equal for two confinements that one running process can serve. A sandbox holds on to files, and not to names. */
export function fingerprintOf(program: Program, confinement: Confinement, config: Config): string {
  const sandbox = sandboxOf(config);
  if (!sandbox || "problem" in sandbox) return confinement.workspace;
  const { hidden, readOnly, writable } = viewFor(program, confinement, config);
  const withInode = (path: string): string => `${statSync(path, { throwIfNoEntry: false })?.ino} ${path}`;
  return JSON.stringify([hidden, readOnly.map(withInode), writable.map(withInode)]);
}

/** PostgreSQL's clients take an address and a password from these, so they would open the store without its URL. */
export function confinedEnvironment({ childEnv, database, passEnv }: Config): Record<string, string> {
  const opensStore = (name: string): boolean =>
    database !== undefined && /^PG[A-Z]+$/.test(name) && !passEnv.includes(name);
  return Object.fromEntries(Object.entries(childEnv).filter(([name]) => !opensStore(name)));
}

function sandboxOf({ sandbox, childEnv }: Config): Sandbox | undefined {
  return sandbox === "none" ? undefined : findSandbox(childEnv.PATH);
}

function viewFor({ file, args }: Program, confinement: Confinement, config: Config): View {
  const { workspace, cwd = workspace, asksToWrite, helpers = [] } = confinement;
  const reach = reachOf(confinement, config);
  if (accessTo(workspace, reach) === "hidden") {
    throw new FinalFault(
      `the workspace ${workspace} is Cuegate's own folder, which no agent may reach. Give the workflow another \`workspace\`.`,
    );
  }
  if (realPaths([workspace])[0] !== workspace)
    throw new FinalFault(`the workspace ${workspace} is gone, or has become a link. Put it back, and resume the run.`);
  const home = realpathSync.native(config.home);
  const [userHome = home] = realPaths([config.childEnv.HOME ?? homedir()]);
  const searched = (config.childEnv.PATH ?? "").split(delimiter).filter(isAbsolute);
  const isInHome = (path: string): boolean => reach.hidden.some((folder) => isInside(folder, path));

  const repositories = protectedFrom(workspace);
  const pushes = repositories.length > 0 || Object.keys(config.repos).length > 0;
  const gitSettings = pushes ? realPaths(reserveGitSettings(userHome)) : [];

  const runElsewhere = realPaths([
    ...reach.trusted,
    ...searched,
    process.execPath,
    ...STARTUP_FILES.map((name) => join(userHome, name)),
  ]).filter((path) => !isInHome(path) && !isInside(path, userHome) && path !== workspace && isWritable(path));
  return {
    cwd,
    hidden: reach.hidden,
    writable: [workspace, ...userFilesIn(home, userHome)],
    readOnly: [
      ...runElsewhere,
      ...reach.readable.filter((path) => isInHome(path) && accessTo(path, reach) === "read"),
      ...programsIn(home, [file, ...args, ...helpers, ...searched], reach),
      // An agent keeps its login and its state in the settings of the user's home folder.
      ...(asksToWrite || workspace === userHome ? [] : settingsIn(workspace)),
    ],
    fixed: [...realPaths(repositories), ...gitSettings],
    scratch: userHome === home ? home : undefined,
  };
}

function userFilesIn(home: string, userHome: string): string[] {
  if (userHome !== home) return isInside(home, userHome) ? [userHome] : [];
  return readdirSync(home).flatMap((name) => (LOGINS_AND_TOOLS.test(name) ? join(home, name) : []));
}

/** An agent may be installed in the home. It needs its neighbours, so the whole top folder that it is in is shown. */
function programsIn(home: string, words: string[], { workspace }: Reach): string[] {
  return realPaths(words.filter(isAbsolute)).flatMap((path) => {
    const [top = ""] = relative(home, path).split(sep);
    const isShown = isInside(home, path) && top !== "" && !PRIVATE_NAME.test(top) && !LOGINS_AND_TOOLS.test(top);
    return isShown && join(home, top) !== workspace ? join(home, top) : [];
  });
}

/** A shell needs `.git` to commit, so only the parts that name commands are closed. */
function settingsIn(workspace: string): string[] {
  return readdirSync(workspace, { withFileTypes: true })
    .filter(({ name }) => isSettingsName(name))
    .flatMap((entry) => (entry.name === ".git" && entry.isDirectory() ? [".git/config", ".git/hooks"] : entry.name))
    .map((name) => join(workspace, name))
    .filter((path) => existsSync(path));
}

function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
