import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { isInside } from "../../system/workspace-path.js";

export interface Program {
  file: string;
  args: string[];
}

export interface Cell {
  workspace: string;
  /** Cuegate's home. */
  home: string;
  /** Single files from outside that it may read. */
  visible: string[];
}

export const OPT_OUT = "or put `sandbox: none` in cuegate.yaml to accept the risk";
export const INSTALL_ADVICE = `Install bubblewrap (on Debian or Ubuntu: apt install bubblewrap), ${OPT_OUT}`;

const SYSTEM_FOLDERS = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/opt", "/nix/store"];
/** What programs need from /etc, which also holds keys and passwords. */
const SYSTEM_SETTINGS = [
  "alternatives",
  "ld.so.cache",
  "ld.so.conf",
  "ld.so.conf.d",
  "localtime",
  "fonts",
  "passwd",
  "group",
];

/** The program that runs another with no network, no view of either home, and only the workspace writable. */
export function sandboxed({ file, args }: Program, cell: Cell): Program {
  const homes = [homedir(), cell.home]
    .filter((path) => path !== "/" && existsSync(path))
    .map((path) => realpathSync(path));
  return process.platform === "darwin"
    ? { file: "sandbox-exec", args: [...seatbeltOptions(cell, homes), file, ...args] }
    : { file: "bwrap", args: [...bubblewrapOptions(cell, homes), "--", file, ...args] };
}

export function sandboxEnvironment(
  { PATH = "/usr/bin:/bin", LANG = "C.UTF-8", TZ }: Record<string, string>,
  workspace: string,
): Record<string, string> {
  const scratch = process.platform === "darwin" ? workspace : "/tmp";
  return { PATH, LANG, HOME: scratch, TMPDIR: scratch, ...(TZ && { TZ }) };
}

/** What to tell someone whose script never started, if the sandbox itself is the cause. */
export function sandboxAdvice(stderr: string): string | undefined {
  if (/\b(bwrap|sandbox-exec)\b.*(not found|not recognized)/.test(stderr))
    return `this script asks for a sandbox, and there is none. ${INSTALL_ADVICE}`;
  return /^bwrap: (?!execvp)/.test(stderr) ? adviceOnFailure(stderr) : undefined;
}

/** The cause and the fix, from what a bubblewrap that is installed said as it failed. */
export function adviceOnFailure(said: string): string {
  const fix = /unknown option/i.test(said) ? "Update it" : "Let this user create user namespaces";
  return `bubblewrap does not work here (${said}). ${fix}, ${OPT_OUT}`;
}

/** Opening the workspace would open these too, so they are closed after it. */
const homesWithin = (workspace: string, homes: string[]): string[] =>
  homes.filter((home) => home !== workspace && isInside(workspace, home));

function bubblewrapOptions({ workspace, visible }: Cell, homes: string[]): string[] {
  const readOnly = (paths: string[]): string[] => paths.flatMap((path) => ["--ro-bind-try", path, path]);
  const exposedHomes = homes.filter((home) => SYSTEM_FOLDERS.some((folder) => isInside(folder, home)));
  return [
    ...["--unshare-all", "--die-with-parent", "--cap-drop", "ALL"],
    ...readOnly([...SYSTEM_FOLDERS, ...SYSTEM_SETTINGS.map((name) => `/etc/${name}`)]),
    // Root may change kernel settings through /proc without any capability.
    ...["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"],
    ...exposedHomes.flatMap((home) => ["--tmpfs", home]),
    ...["--bind", workspace, workspace],
    ...homesWithin(workspace, homes).flatMap((home) => ["--tmpfs", home]),
    ...readOnly(visible),
    ...["--remount-ro", "/", "--chdir", workspace],
  ];
}

/** Paths go in as parameters, so that no name can change the profile. The last rule that matches wins. */
export function seatbeltOptions({ workspace, visible }: Cell, homes: string[]): string[] {
  const paths = [workspace, ...homes, ...visible];
  const filters = (some: string[]): string =>
    some.map((path) => `(subpath (param "P${paths.indexOf(path)}"))`).join(" ");
  const rule = (head: string, some: string[]): string => (some.length > 0 ? `(${head} ${filters(some)})` : "");
  const profile = `(version 1) (allow default) (deny network*) (deny file-write*) (deny appleevent-send)
    (deny file-read-data ${filters(homes)}) (allow file-read-data ${filters([workspace])})
    (allow file-write* ${filters([workspace])} (subpath "/dev"))
    ${rule("deny file-read-data file-write*", homesWithin(workspace, homes))} ${rule("allow file-read-data", visible)}`;
  return [...paths.flatMap((path, index) => ["-D", `P${index}=${path}`]), "-p", profile];
}
