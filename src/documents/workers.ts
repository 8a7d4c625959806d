import { once } from "node:events";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import { buildFolder, packageRoot } from "../system/package-root.js";
import { inMebibytes, LIMITS, tooLarge, Unreadable } from "./unreadable.js";
import type { Answer, Format, Job } from "./worker.js";

/** With two, one slow document does not hold up the rest. */
const inTurn = pLimit(2);
/** Starting a thread and its libraries takes longer than reading most documents, so one waits for the next file. */
const IDLE_MS = 3000;
/** After a larger file the thread is ended at once, so that its memory is free before the text takes as much again. */
const LARGE_BYTES = 4 * 1024 * 1024;
const MEMORY_CHECK_MS = 100;
const RESOURCE_LIMITS = { maxOldGenerationSizeMb: 512, maxYoungGenerationSizeMb: 8 };

const idle = new Map<Worker, NodeJS.Timeout>();

/** Parsing cannot be interrupted, so it runs in a thread that is ended when it takes too much time or memory. */
export function extractInWorker(
  format: Format,
  bytes: Uint8Array,
  signal?: AbortSignal,
): Promise<{ utf8: Uint8Array; gap?: string }> {
  return inTurn(async () => {
    signal?.throwIfAborted();
    const worker = takeWorker();
    const isLarge = bytes.length > LARGE_BYTES;
    const answer = await ask(worker, { format, bytes }, signal).catch(async (error) => {
      await worker.terminate();
      throw error;
    });
    if (isLarge) await worker.terminate();
    else keepForNext(worker);
    if ("problem" in answer) throw new Unreadable(answer.problem, answer.kind);
    return answer;
  });
}

async function ask(worker: Worker, job: Job, signal?: AbortSignal): Promise<Answer> {
  const outOfMemory = tooLarge(`takes more memory to read than the limit of ${inMebibytes(LIMITS.memoryBytes)}`);
  const over = new AbortController();
  const timer = setTimeout(
    () => over.abort(tooLarge(`takes longer to read than the limit of ${LIMITS.seconds} s`)),
    LIMITS.seconds * 1000,
  );
  // A thread's own limit covers only its heap, and a PDF's streams are unpacked outside that.
  const ceiling = process.memoryUsage.rss() + LIMITS.memoryBytes;
  const gauge = setInterval(() => process.memoryUsage.rss() > ceiling && over.abort(outOfMemory), MEMORY_CHECK_MS);
  const stop = AbortSignal.any(signal ? [signal, over.signal] : [over.signal]);
  // A small Buffer shares its memory with others, and must be copied.
  const bytes = job.bytes.length === job.bytes.buffer.byteLength ? job.bytes : new Uint8Array(job.bytes);
  try {
    worker.postMessage({ ...job, bytes }, [bytes.buffer as ArrayBuffer]);
    return (await once(worker, "message", { signal: stop }))[0];
  } catch (error) {
    stop.throwIfAborted();
    throw (error as NodeJS.ErrnoException).code === "ERR_WORKER_OUT_OF_MEMORY" ? outOfMemory : error;
  } finally {
    clearTimeout(timer);
    clearInterval(gauge);
  }
}

function takeWorker(): Worker {
  for (const [worker, timer] of idle) {
    clearTimeout(timer);
    idle.delete(worker);
    return worker;
  }
  const worker = startWorker();
  // The timers of a job keep the process alive for as long as that is needed.
  worker.unref();
  return worker.on("error", () => idle.delete(worker));
}

function keepForNext(worker: Worker): void {
  const retire = (): void => {
    idle.delete(worker);
    void worker.terminate();
  };
  worker.unref();
  idle.set(worker, setTimeout(retire, IDLE_MS).unref());
}

function startWorker(): Worker {
  // A host's own flags, such as its loaders, are not for this thread.
  const options = { resourceLimits: RESOURCE_LIMITS, execArgv: [] };
  if (!import.meta.url.endsWith(".ts")) {
    return new Worker(join(buildFolder, "documents.js"), { ...options, workerData: join(buildFolder, "cmaps") });
  }
  // Run from the source, as in development.
  const source = JSON.stringify(pathToFileURL(join(packageRoot, "src/documents/worker.ts")));
  return new Worker(`import("tsx/esm/api").then(({ tsImport }) => tsImport(${source}, ${source}))`, {
    ...options,
    eval: true,
    workerData: join(packageRoot, "node_modules/pdfjs-dist/cmaps"),
  });
}
