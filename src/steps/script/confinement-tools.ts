import { spawnSync } from "node:child_process";
import { closeSync, constants, existsSync, openSync, readlinkSync, statSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { FIRST_PASSED_DESCRIPTOR, type Launch } from "../../system/subprocess.js";
import { isInside } from "../../system/workspace-path.js";
import { adviceOnFailure, INSTALL_ADVICE, OPT_OUT, type Program } from "./sandbox.js";

/** How the disk looks to a confined program. The rest is as it is, and the nearest of these around a path decides. */
export interface View {
  cwd: string;
  hidden: string[];
  readOnly: string[];
  writable: string[];
  /** No folder above one of these can be renamed, so nothing else can be put at its path. */
  fixed: string[];
  /** A hidden folder that takes new files all the same, and forgets them. */
  scratch?: string;
}

export type Sandbox = { wrap(program: Program, view: View): Launch } | { problem: string };

/** After this a missing sandbox is looked for again, so that installing one needs no restart. */
const RETRY_MS = 10_000;
const ISOLATION = [
  ...["--unshare-user-try", "--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL"],
  // Root could read the raw disk from the real /dev, and change kernel settings without any capability.
  ...["--bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
  ...["--ro-bind-try", "/proc/sys", "/proc/sys", "--ro-bind-try", "/sys", "/sys"],
];

const known = new Map<string, { sandbox: Sandbox; until: number }>();

/** The sandbox that this machine has. It is tried once, as an installed one may still be forbidden to work. */
export function findSandbox(searchPath = ""): Sandbox {
  const last = known.get(searchPath);
  if (last && performance.now() < last.until) return last.sandbox;
  const sandbox = process.platform === "darwin" ? { wrap: seatbelt } : findBubblewrap(searchPath);
  known.set(searchPath, { sandbox, until: "problem" in sandbox ? performance.now() + RETRY_MS : Infinity });
  return sandbox;
}

function findBubblewrap(searchPath: string): Sandbox {
  if (process.platform !== "linux") return { problem: `This system has no sandbox. Run Cuegate in WSL 2, ${OPT_OUT}` };
  const folders = searchPath.split(delimiter).filter(isAbsolute);
  const file = folders.map((folder) => join(folder, "bwrap")).find((path) => existsSync(path));
  if (!file) return { problem: INSTALL_ADVICE };
  const shell = openSync("/bin/sh", "r");
  const trial = [...ISOLATION, "--ro-bind-fd", "3", "/dev/trial", "--", "/bin/sh", "-c", ":"];
  const { status, stderr, error } = spawnSync(file, trial, { stdio: ["ignore", "ignore", "pipe", shell], env: {} });
  closeSync(shell);
  if (status === 0) return { wrap: (program, view) => bubblewrap(file, program, view) };
  return { problem: adviceOnFailure(error?.message ?? String(stderr).trim()) };
}

function bubblewrap(file: string, program: Program, view: View): Launch {
  const hidden = outermost(view);
  const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
  const descriptors: number[] = [];
  /** An agent that is running could swap a path for a link into the home, so the open file is bound, not its name. */
  const bindOpened = (option: string, path: string): string[] => {
    const descriptor = openExactly(path);
    if (descriptor === undefined) return [];
    return [option, String(FIRST_PASSED_DESCRIPTOR + descriptors.push(descriptor) - 1), path];
  };
  // A mount cannot be renamed, and so nothing else can be put in the place of the home or of a repository's `.git`.
  const pinned = [
    ...[...hidden, ...view.fixed].flatMap(ancestorsOf),
    ...view.readOnly.map(dirname).filter(isGitFolder),
  ].filter(
    (path) => !view.readOnly.some((folder) => isInside(folder, path)) && (isGitFolder(path) || !isUnder(hidden, path)),
  );
  const mounts = [
    ...[...new Set([...pinned, ...view.writable])].map((path) => ({ path, options: bindOpened("--bind-fd", path) })),
    ...[...new Set(view.readOnly)].map((path) => ({ path, options: bindOpened("--ro-bind-fd", path) })),
    ...hidden.map((path) => ({ path, options: isFolder(path) ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path] })),
  ].sort((a, b) => a.path.length - b.path.length);
  const sealed = hidden.filter((path) => isFolder(path) && path !== view.scratch);
  const args = [
    ...ISOLATION,
    ...mounts.flatMap(({ options }) => options),
    ...sealed.flatMap((path) => ["--remount-ro", path]),
    ...["--chdir", view.cwd, "--", program.file, ...program.args],
  ];
  return { file, args, descriptors };
}

/** Paths go in as parameters, so that no name can change the profile. The last rule that matches wins. */
function seatbelt({ file, args }: Program, view: View): Launch {
  const rules = [
    ...view.writable.map((path) => ({ path, rule: "(allow file-read-data file-write* PATH)" })),
    ...view.readOnly.map((path) => ({ path, rule: "(allow file-read-data PATH) (deny file-write* PATH)" })),
    ...view.hidden.map((path) => ({ path, rule: "(deny file-read-data file-write* PATH)" })),
  ].sort((a, b) => a.path.length - b.path.length);
  const profile = [
    "(version 1) (allow default) (deny appleevent-send) (deny process-info* (target others))",
    ...rules.map(({ rule }, index) => rule.replaceAll("PATH", `(subpath (param "P${index}"))`)),
  ].join("\n");
  const parameters = rules.flatMap(({ path }, index) => ["-D", `P${index}=${path}`]);
  return { file: "/usr/bin/sandbox-exec", args: [...parameters, "-p", profile, file, ...args] };
}

/** The hidden paths that another does not hide already. */
function outermost({ hidden, readOnly, writable }: View): string[] {
  const shown = [...readOnly, ...writable];
  const covers = (outer: string, path: string): boolean =>
    outer !== path && isInside(outer, path) && !shown.some((one) => isInside(outer, one) && isInside(one, path));
  return [...new Set(hidden)].filter((path) => !hidden.some((outer) => covers(outer, path)));
}

/** Undefined if the path is gone, or has a link anywhere in it. */
function openExactly(path: string): number | undefined {
  try {
    const descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    if (readlinkSync(`/proc/self/fd/${descriptor}`) === path) return descriptor;
    closeSync(descriptor);
  } catch {
    // What cannot be opened is left as the folder around it is.
  }
  return undefined;
}

function ancestorsOf(path: string): string[] {
  const parent = dirname(path);
  return parent === dirname(parent) ? [] : [parent, ...ancestorsOf(parent)];
}

const isGitFolder = (path: string): boolean => basename(path) === ".git";
const isUnder = (folders: string[], path: string): boolean => folders.some((folder) => isInside(folder, path));
