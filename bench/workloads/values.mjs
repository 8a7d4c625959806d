import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const bytesWritten = () => Number(/wchar: (\d+)/.exec(readFileSync("/proc/self/io", "utf8"))[1]);

/** Runs the workflow `pass` from a chat that is shown its progress card after every step. */
export async function pass(length, isInput) {
  const { createCuegate } = await import(process.env.CUEGATE_LIBRARY);
  let value = "warm";
  const capabilities = {
    make: () => value,
    async read({ text }) {
      if (text.length !== value.length) throw new Error("the value was cut");
      // Longer than a card waits between two edits, so that it is drawn for every step.
      await sleep(120);
      return "read";
    },
  };
  const app = await createCuegate({ capabilities });
  let cards = 0;
  const write = async () => String(++cards);
  const limits = { textLength: 4000, fileBytes: 0 };
  app.chat.attach({ name: "irc", markup: "plain", limits, unmetered: true, send: write, edit: write });
  await app.start();

  async function run() {
    const trigger = { source: "chat", conversation: "irc:room" };
    const started = await app.engine.send({
      type: "start",
      workflow: "pass",
      inputs: isInput ? { text: value } : {},
      trigger,
    });
    while (!["done", "partial-failed"].includes(status)) await sleep(1);
    status = undefined;
    while ((await app.store.pendingConversations()).length > 0) await sleep(1);
    return started.run.id;
  }
  let status;
  app.operations.onChange(({ run }) => {
    status = run?.status ?? status;
  });

  await run();
  value = Buffer.alloc(length, "lorem ipsum\n").toString();
  const before = { bytes: bytesWritten(), cpu: process.cpuUsage(), rss: process.memoryUsage.rss() };
  cards = 0;
  const id = await run();
  const { user, system } = process.cpuUsage(before.cpu);
  const figures = {
    written: (bytesWritten() - before.bytes) / 1e6,
    cpu: (user + system) / 1000,
    memory: (process.resourceUsage().maxRSS * 1024 - before.rss) / 1e6,
  };
  const { error } = await app.engine.view(id, "outline");
  if (error || cards < 2) throw new Error(error ?? "no progress card was drawn");
  return figures;
}
