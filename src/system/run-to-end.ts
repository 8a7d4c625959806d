import { isUtf8 } from "node:buffer";
import { StringDecoder } from "node:string_decoder";
import { CUT_MARK } from "./shorten.js";
import { type GroupOptions, type Launch, startGroup } from "./subprocess.js";

export const MAX_STDOUT_BYTES = 16 * 1024 * 1024;
const STDERR_KEPT_BYTES = 4000;
/** Time to clean up after SIGTERM. */
const STOP_GRACE_MS = 1000;
/** How long something left in the background may hold the output open, as `tee` does for a moment. */
const STRAGGLER_WAIT_MS = 1000;

export interface Ending {
  stdout: string;
  /** It printed bytes that are not UTF-8, for which `stdout` has U+FFFD. */
  isGarbled: boolean;
  /** Its last few thousand characters. */
  stderr: string;
  exitCode?: number;
  /** Why it did not succeed, such as `exited with status 3`. */
  failure?: string;
}

export interface RunOptions extends Omit<GroupOptions, "stdin"> {
  signal: AbortSignal;
  input?: string;
  /** Hears what it prints, as it prints it. */
  onOutput?(stream: "stdout" | "stderr", text: string): void;
}

/**
 * Runs a command until it ends or the signal stops it. What it left in the background is killed, unless the command
 * succeeded and that process has let go of our pipes, which is how a script starts a server on purpose.
 */
export async function runToEnd(launch: Launch, { signal, input, onOutput, ...options }: RunOptions): Promise<Ending> {
  signal.throwIfAborted();
  const group = startGroup(launch, { ...options, stdin: input === undefined ? "ignore" : "pipe" });
  const { child } = group;
  const chunks: Buffer[] = [];
  let size = 0;
  let stderr = Buffer.alloc(0);
  let timer: NodeJS.Timeout | undefined;
  const cutOff = (): void => {
    group.kill();
    child.stdout?.destroy();
    child.stderr?.destroy();
  };
  const cutOffAfter = (ms: number): void => {
    // After a stall, timers fire before the output that is waiting has been read.
    timer ??= setTimeout(() => setImmediate(cutOff), ms);
  };
  const stop = (): void => {
    group.kill("SIGTERM");
    cutOffAfter(STOP_GRACE_MS);
  };
  child.stdout?.on("data", (chunk: Buffer) => {
    size += chunk.length;
    if (size > MAX_STDOUT_BYTES) cutOff();
    else chunks.push(chunk);
  });
  child.stderr?.on("data", (chunk: Buffer) => {
    stderr = Buffer.concat([stderr, chunk]).subarray(-STDERR_KEPT_BYTES);
  });
  for (const stream of ["stdout", "stderr"] as const) {
    const decoder = new StringDecoder();
    if (onOutput) child[stream]?.on("data", (chunk: Buffer) => onOutput(stream, decoder.write(chunk)));
  }
  child.once("exit", () => cutOffAfter(STRAGGLER_WAIT_MS));
  child.stdin?.on("error", () => {}).end(input);
  signal.addEventListener("abort", stop);

  const { exitCode, signal: killedBy, originalMessage, code } = await child;
  clearTimeout(timer);
  signal.removeEventListener("abort", stop);
  if (exitCode !== 0 || signal.aborted) group.kill();
  group.release();

  const printed = Buffer.concat(chunks);
  const ending = {
    stdout: printed.toString(),
    isGarbled: !isUtf8(printed),
    stderr: (stderr.length === STDERR_KEPT_BYTES ? CUT_MARK : "") + stderr.toString().trim(),
    exitCode,
  };
  if (size > MAX_STDOUT_BYTES) return { ...ending, stdout: "", failure: "printed more than the limit of 16 MiB" };
  if (exitCode === 0) return ending;
  if (exitCode !== undefined) return { ...ending, failure: `exited with status ${exitCode}` };
  if (killedBy) return { ...ending, failure: `was killed by ${killedBy}` };
  const cause = code === "E2BIG" ? "its command and variables are too long for the system" : originalMessage;
  return { ...ending, failure: `could not be started: ${cause}` };
}
