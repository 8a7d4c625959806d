import { expect, test } from "vitest";
import { workflow } from "../../support/app.js";
import { until } from "../../support/chat-driver.js";
import { serveModel } from "../../support/model.js";
import { counted, gate, openStage } from "../stage.js";

/** Through the built command, which is killed with SIGKILL. */
export function crashesContract(adapter) {
  test("a run is revised, the bot is killed, and only the new card approves it", async (context) => {
    const model = await serveModel(({ prompt }) => (prompt.includes("shorter") ? "Short draft" : "A long draft"));
    context.onTestFinished(() => model.stop());
    const steps = [
      counted("facts", { observe: { label: "Facts", from: "result", as: "inline" } }),
      { id: "draft", kind: "agent", prompt: "Write about {{input.topic}}", out: "draft.md" },
      gate("review", { summaryFrom: "draft.md", reviseTo: "draft" }),
      counted("publish"),
    ];
    const files = workflow("post", steps, { inputs: [{ name: "topic", required: true }] });
    const config = { agents: { default: model.agent } };
    const stage = await openStage(adapter, context, files, { built: true, config });

    await stage.say("/wf run post topic=tides");
    await stage.sees(/Facts\s+facts 1/);
    const first = await stage.card("A long draft");
    const draft = await stage.sees(({ files }) => files[0]?.name === "draft.md");
    expect(Buffer.from(draft.files[0].bytes).toString().trim()).toBe("A long draft");
    await stage.press(first, "Revise");
    await stage.driver.answer(stage.ann, stage.ann.address, "shorter");
    let second = await stage.card("Short draft");
    await until(async () => {
      const pending = await stage.app.store.outbox({ status: "pending" });
      return pending.every(({ notice }) => notice.kind === "progress");
    }, "the card's receipt");

    await stage.restart();
    if (adapter.local) {
      // A terminal starts with an empty screen, so it shows the open card again.
      second = await stage.card("Short draft");
      await stage.ask("/wf approve post-0001 round=1", "already sent back");
    } else {
      await stage.pressAndHear(first, "Approve", "already sent back");
    }
    expect(stage.runsOf("publish")).toBe(0);
    await stage.press(second, "Approve");
    await stage.sees("publish 1");

    expect((await stage.reaches("post-0001", "done")).result).toBe("publish 1");
    expect([stage.runsOf("facts"), model.requests.length, stage.runsOf("publish")]).toEqual([1, 2, 1]);
    expect(model.requests[0].prompt).toContain("tides");
    expect(stage.texts().filter((text) => text.includes("Short draft"))).toHaveLength(1);
  });

  test("a decision that is stored just before a kill still leads to the result", async (context) => {
    const steps = [gate("review"), { id: "finish", kind: "script", run: "echo shipped", idempotent: true }];
    const stage = await openStage(adapter, context, workflow("ship", steps), { built: true });
    const place = adapter.local ? stage.ann.address : stage.driver.thread();
    await stage.say("/wf run ship", stage.ann, place);
    await stage.press(await stage.card("", place), "Approve");
    await until(async () => (await stage.app.store.gates({ run: "ship-0001" }))[0].status === "decided", "a decision");
    await stage.stop();
    const wasShown = stage.texts(place).some((text) => text.includes("shipped"));
    await stage.start();
    if (!wasShown) await stage.sees("shipped", place);
    await stage.reaches("ship-0001", "done");
    expect(await stage.runIds()).toEqual(["ship-0001"]);
  });
}
