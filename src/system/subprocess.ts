import { closeSync, existsSync } from "node:fs";
import { join } from "node:path";
import type { Writable } from "node:stream";
import { execa, type Options, type ResultPromise } from "execa";

const isWindows = process.platform === "win32";

/** Reads `+GROUP` and `-GROUP` lines, and kills the groups that are left when its input closes, which our death does. */
const WATCHER = `groups=" "
while read -r line; do
  group=\${line#?}
  case $line in
    +*) groups="$groups$group " ;;
    *) case $groups in *" $group "*) groups="\${groups%% $group *} \${groups#* $group }" ;; esac ;;
  esac
done
for group in $groups; do kill -s KILL -- "-$group"; done`;

/** A child signs in by itself, so there is no moment at which it runs unwatched. One line, to keep line numbers true. */
const SIGN_IN = "echo +$$ >&3; exec 3>&-; ";

let watcher: Writable | undefined;

function watcherInput(): Writable {
  if (watcher?.writable) return watcher;
  const stdio = ["pipe", "ignore", "ignore"] as const;
  const child = execa("/bin/sh", ["-c", WATCHER, "cuegate-watcher"], {
    stdio,
    detached: true,
    reject: false,
    cwd: "/",
    env: {},
    extendEnv: false,
  });
  child.unref();
  watcher = child.stdin;
  return watcher;
}

/** After the standard three and the watcher's. */
export const FIRST_PASSED_DESCRIPTOR = 4;

/** A program with its arguments, or a command line for the shell. `descriptors` are handed to it, and closed here. */
export type Launch = { file: string; args: string[]; descriptors?: number[] } | { script: string };

export interface GroupOptions {
  cwd: string;
  /** The whole environment. */
  env: Record<string, string>;
  stdin?: "pipe" | "ignore";
}

/** A child and all that it starts. Its output is not buffered, and `child` resolves however it ends. */
export interface Group {
  child: ResultPromise<Options>;
  kill(signal?: NodeJS.Signals): void;
  /** Stops watching it. Call this once it has ended, as its number will be used again. */
  release(): void;
}

/** Starts a process group that dies with this process, even on SIGKILL. A missing program ends with status 127. */
export function startGroup(launch: Launch, { cwd, env, stdin = "ignore" }: GroupOptions): Group {
  const options = { cwd, env, extendEnv: false, buffer: false, reject: false };
  if (isWindows) return startOnWindows(launch, { ...options, stdin });
  const [shell, args] =
    "script" in launch
      ? [shellOf(env), ["-c", SIGN_IN + launch.script]]
      : ["/bin/sh", ["-c", `${SIGN_IN}exec "$@"`, "sh", launch.file, ...launch.args]];
  const input = watcherInput();
  const { descriptors = [] } = "script" in launch ? {} : launch;
  // By its number, which Node has no public way to tell. Given the stream, execa would watch it for every child.
  const { fd } = (input as Writable & { _handle: { fd: number } })._handle;
  const stdio = [stdin, "pipe", "pipe", fd, ...descriptors] as const;
  const child = execa(shell, args, { ...options, detached: true, stdio } as Options);
  for (const descriptor of descriptors) closeSync(descriptor);
  const { pid } = child;
  let isWatched = pid !== undefined;
  return {
    child,
    kill(signal = "SIGKILL") {
      try {
        if (isWatched) process.kill(-Number(pid), signal);
      } catch {
        // The group has already gone.
      }
    },
    release() {
      if (isWatched && input.writable) input.write(`-${pid}\n`);
      isWatched = false;
    },
  };
}

/** Windows has no process groups. Node puts each child in a job that ends with it. */
function startOnWindows(launch: Launch, options: Options): Group {
  const child =
    "script" in launch
      ? execa(launch.script, { ...options, shell: shellOf(options.env ?? {}) })
      : execa(launch.file, launch.args, options);
  return {
    child: child as ResultPromise<Options>,
    kill: () => void execa("taskkill", ["/T", "/F", "/PID", String(child.pid)], { reject: false }),
    release() {},
  };
}

export function shellOf(env: Record<string, string | undefined>): string {
  if (env.CUEGATE_SHELL) return env.CUEGATE_SHELL;
  if (!isWindows) return "/bin/sh";
  const gitBash = join(env.ProgramFiles ?? "C:\\Program Files", "Git", "bin", "bash.exe");
  return existsSync(gitBash) ? gitBash : "cmd.exe";
}
