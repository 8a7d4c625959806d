import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { openApp } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { cuegate } from "../support/command.js";
import { writeFiles } from "../support/home.js";
import { startModel } from "../support/model.js";
import { decide, scriptedAgent, sendAndFollow, stepOf } from "../support/steps.js";
import { startTelegramServer } from "../support/telegram-server.js";
import { releasedChats } from "./released-home.js";

export const RELEASED_RUNS = 13;

/** `fresh` gives a `home` as the release left it when it was killed, and the `config` that names its database. */
export function upgradeContract(name, fresh) {
  describe(`a home of the release with schema 1, ${name}`, () => {
    test("keeps its runs, and each finishes in the workspace and with the meaning that it began with", async () => {
      const { home, config } = await fresh();
      writeFiles(home, { "cuegate.yaml": config, "workspaces/batch/mended": "", "workspaces/slow/go": "" });
      const app = await openApp({}, { home, agents: { default: scriptedAgent(() => "A note.") } });
      const read = (path) => readFileSync(join(home, "workspaces", path), "utf8");
      const approve = (id) => decide(app, { id }, "approve");
      const resume = (run) => sendAndFollow(app, { type: "resume", run });
      expect(await app.store.runs({ limit: 99 })).toHaveLength(RELEASED_RUNS);
      expect(await app.knowledge.search("周报")).toHaveLength(1);
      expect((await app.engine.view("numbers-0001")).result).toBe("line\n".repeat(20_000).trim());
      expect(await app.store.gates({ run: "payslip-0001" })).toMatchObject([{ decision: { by: { name: "Ann" } } }]);
      const usage = await app.operations.as({ user: { id: "operator", operator: true } }).admin.usage(0);
      expect(usage.total).toMatchObject({ runs: RELEASED_RUNS });
      expect(usage.workflows.find((line) => line.name === "batch")).toMatchObject({ runs: 1, failures: 1 });

      // A new run queues behind the old ones, so all three have one name for the folder.
      const start = { type: "start", workflow: "publish", inputs: {}, trigger: { source: "library" } };
      expect((await app.engine.send(start)).run).toMatchObject({ id: "publish-0003", status: "queued" });
      // The last script has a failing line, which ends only a run that is started now.
      for (const id of ["publish-0001", "publish-0002"]) {
        await app.engine.follow(id);
        const workspace = join(home, "workspaces/publish");
        expect(await approve(id)).toMatchObject({ status: "done", result: `周报 of ${id}`, workspace });
      }
      expect((await approve((await app.engine.follow("publish-0003")).id)).status).toBe("partial-failed");

      expect((await approve("count-0001")).result).toBe("5000");
      // Both items write one file, which a run that is started now may not.
      expect([(await approve("notes-0002")).status, read("notes/note.md").trim()]).toEqual(["done", "A note."]);
      expect(stepOf(await resume("batch-0001"), "each").outputs).toEqual(["item 0", "item 1", "item 2", "item 3"]);
      expect(read("batch/ran")).toBe("0\n1\n2\n3\n2\n3\n");
      expect((await app.engine.follow("slow-0001")).status).toBe("interrupted");
      expect([(await resume("slow-0001")).result, read("slow/ran")]).toEqual(["finished", "a\n"]);
    });

    test("goes on in chat: old buttons work, old cards are rewritten, and what was unsent is sent", async () => {
      const { home, config } = await fresh();
      const [telegram, model] = await Promise.all([startTelegramServer(), startModel("Miso.")]);
      onTestFinished(() => telegram.close());
      const [ann, bob] = ["Ann", "Bob"].map(telegram.person);
      for (const [index, { address }] of [ann, bob].entries()) telegram.recall(address, releasedChats[index]);
      telegram.updates.restartIds(900_000);
      const settings = { ...config, ...telegram.config([bob]), ...model.files["cuegate.yaml"], http: false };
      writeFiles(home, { "cuegate.yaml": settings, "workspaces/batch/mended": "" });
      const bot = cuegate(home, ["start"]);
      await telegram.ready();
      if (config.database) cuegate(home, ["worker"]);
      const sees = ({ address }, words, id = undefined) =>
        until(
          () => telegram.messages(address).findLast((one) => one.text.includes(words) && (id ?? one.id) === one.id),
          () => `"${words}" in ${JSON.stringify(telegram.messages(address))}. The bot said: ${bot.output()}`,
        );
      const old = (words) => releasedChats.flat().findLast(({ text }) => text.includes(words));

      await sees(ann, "The unsent message");
      await sees(ann, "interrupted", old("slow-0001").id);
      // Only her pairing lets Ann in.
      await telegram.press(ann, old("Publish it?"), "Approve");
      expect((await sees(ann, "Approved by Ann", old("Publish it?").id)).buttons).toEqual([]);
      await sees(ann, "publish-0001 · done", old("publish-0001 · waiting").id);
      await sees(ann, "publish-0002 · waiting", old("publish-0002 · queued").id);
      await telegram.press(ann, old("2 failures"), "Resume");
      await sees(ann, "batch-0001 · done");
      await cuegate(home, ["resend", "refused-0001"]);
      await sees(ann, "The refused message");

      // Bob is no admin. His run finishes in the shared folder, and his next one gets a folder of his own.
      await telegram.press(bob, old("payslip-0002 · review"), "Approve");
      await sees(bob, "Bob earns 8");
      await telegram.say(bob, bob.address, "/wf run payslip", [{ name: "next.txt", bytes: Buffer.from("x") }]);
      await sees(bob, "payslip-0003 · from Bob");
      expect(existsSync(join(home, "workspaces/payslip/uploads/next.txt"))).toBe(false);
      await telegram.say(bob, bob.address, "What is my cat called?");
      await sees(bob, "Miso.");
      expect(model.requests[0].messages.map(({ text }) => text).join()).toContain("My cat is called Miso.");
      expect(telegram.messages(ann.address).filter(({ text }) => text.includes("Ann earns 9"))).toHaveLength(1);
      expect(telegram.violations).toEqual([]);
    });
  });
}
