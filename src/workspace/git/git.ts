import { devNull } from "node:os";
import { type Ending, runToEnd } from "../../system/run-to-end.js";
import { clipStart } from "../../system/shorten.js";

/** Where git runs, and under which settings. */
export interface GitPlace {
  cwd: string;
  env: Record<string, string>;
  settings: string[];
  signal: AbortSignal;
}

/** What every use of git is given. */
export type GitAccess = Pick<GitPlace, "env" | "signal">;

/** Git has said no, or what it was asked is past a limit. The message is for the person who asked. */
export class GitProblem extends Error {}

/** Whatever a repository's config says, git starts no hook, no monitor and no housekeeping for us. */
const NO_COMMANDS = [`core.hooksPath=${devNull}`, "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"];
/** These say who the user is and how to reach a remote. Others, such as `GIT_DIR`, would redirect us. */
const USERS_OWN = /^GIT_(AUTHOR_|COMMITTER_|CONFIG_|SSH|SSL_|ASKPASS$|PROXY_|HTTP_|EXEC_PATH$)/;
const NOT_INSTALLED = "git is not installed, or is not on the PATH. Install it (on Debian or Ubuntu: apt install git)";
const SAID_LENGTH = 1000;

/** Git in a person's own repository, with their config, which holds their name and their way to the remote. */
export function inRepository(folder: string, { env, signal }: GitAccess): GitPlace {
  const kept = Object.entries(env).filter(([name]) => !name.startsWith("GIT_") || USERS_OWN.test(name));
  // Without optional locks, `git status` leaves the person's index as it is.
  const fixed = { GIT_OPTIONAL_LOCKS: "0", GIT_TERMINAL_PROMPT: "0", LC_ALL: "C" };
  return { cwd: folder, env: { ...Object.fromEntries(kept), ...fixed }, settings: NO_COMMANDS, signal };
}

/**
 * Git in a git folder of our own, with no config of the user's or the system's. A `.gitattributes` can only name
 * filters and drivers that a config defines, so here it can start nothing.
 */
export function inOwnFolder(
  gitFolder: string,
  { env, signal }: GitAccess,
  more: Record<string, string> = {},
): GitPlace {
  const { PATH = "", SystemRoot = "" } = env;
  const alone = { GIT_CONFIG_NOSYSTEM: "1", GIT_ATTR_NOSYSTEM: "1", HOME: gitFolder, LC_ALL: "C" };
  return {
    cwd: more.GIT_WORK_TREE ?? gitFolder,
    env: { PATH, SystemRoot, ...alone, GIT_DIR: gitFolder, ...more },
    // What a step has recorded as done has to outlast a power cut.
    settings: [...NO_COMMANDS, "core.fsync=objects", "core.fsyncMethod=batch"],
    signal,
  };
}

/** Runs git to its end, whatever that is. */
export async function tryGit(
  { cwd, env, settings, signal }: GitPlace,
  args: string[],
  input?: string,
): Promise<Ending> {
  const launch = { file: "git", args: [...settings.flatMap((setting) => ["-c", setting]), ...args] };
  const ending = await runToEnd(launch, { cwd, env, signal, input });
  signal.throwIfAborted();
  if (ending.exitCode === 127) throw new GitProblem(NOT_INSTALLED);
  return ending;
}

/** What git printed, less its last line break. */
export async function git(place: GitPlace, args: string[], input?: string): Promise<string> {
  const ending = await tryGit(place, args, input);
  if (ending.failure) throw new GitProblem(`git ${args[0]} failed: ${complaintOf(ending)}`);
  return ending.stdout.replace(/\n$/, "");
}

/** The answer to a question that git may have none to. */
export async function askGit(place: GitPlace, args: string[]): Promise<string | undefined> {
  const { failure, stdout } = await tryGit(place, args);
  return (!failure && stdout.replace(/\n$/, "")) || undefined;
}

/** What git said was wrong, without its advice for someone at a terminal, or the login in a remote's address. */
export function complaintOf({ stderr, failure = "" }: Ending): string {
  const said = linesOf(stderr)
    .filter((line) => !line.startsWith("hint:"))
    .map((line) => line.trim().replace(/^(fatal|error): /, ""));
  return clipStart(said.join("\n").replace(/(:\/\/)[^/\s]*@/g, "$1") || failure, SAID_LENGTH);
}

export const linesOf = (text: string): string[] => text.split("\n").filter((line) => line.trim() !== "");

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
