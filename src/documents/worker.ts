// The thread that turns documents into text. It is built as a file of its own.
import { parentPort, workerData } from "node:worker_threads";
import { messageOf } from "../system/log.js";
import { readHtml } from "./formats/html.js";
import { readOffice } from "./formats/office.js";
import { readPdf } from "./formats/pdf.js";
import { Output } from "./output.js";
import { damaged, Unreadable, type UnreadableKind } from "./unreadable.js";

export type Format = "pdf" | "office" | "html";

export interface Job {
  format: Format;
  bytes: Uint8Array;
}

export type Answer = { utf8: Uint8Array; gap?: string } | { problem: string; kind: UnreadableKind };

parentPort?.on("message", async (job: Job) => {
  const answer = await extract(job);
  // Bytes are handed over, where a string would be copied twice.
  parentPort?.postMessage(answer, "utf8" in answer ? [answer.utf8.buffer as ArrayBuffer] : []);
});

async function extract({ format, bytes }: Job): Promise<Answer> {
  const output = new Output();
  try {
    if (format === "pdf") await readPdf(bytes, output, workerData);
    else if (format === "office") await readOffice(bytes, output);
    else await readHtml(bytes, output);
    return { utf8: output.bytes(), gap: output.gap };
  } catch (error) {
    const { problem, kind } = error instanceof Unreadable ? error : damaged(messageOf(error));
    return { problem, kind };
  }
}
