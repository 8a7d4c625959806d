import { expect, test } from "vitest";
import { workflow } from "../../support/app.js";
import { until } from "../../support/chat-driver.js";
import { agentOf, counted, gate, held, openStage, script } from "../stage.js";

export function deliveryContract(adapter) {
  const once = workflow("once", [counted("work")], { concurrency: "queue" });
  const outboxOf = (stage, run) => stage.app.store.outbox({ run });

  test("a retry_after holds one chat and no other, and then everything arrives", async (context) => {
    const slow = workflow("slow", [held("wait")], { concurrency: "parallel" });
    const stage = await openStage(adapter, context, { ...slow, ...once });
    const { ann, bob, driver } = stage;
    const group = driver.group();
    const runs = [1, 2, 3, 4, 5].map((number) => `slow-000${number}`);
    for (const run of runs) await stage.ask("/wf run slow", run, ann, group);
    await stage.delivered();
    driver.inject({ kind: "rate-limit", seconds: 2, conversation: group });
    stage.release();
    const refused = await until(() => driver.writes.find(({ status }) => status === 429), "a 429");
    await stage.ask("/wf run once", "work 1", bob);
    for (const run of runs) {
      await stage.sees(new RegExp(`released\\W+${run} · done`), group);
      await stage.sees(new RegExp(`${run} · done.*✓ wait`, "s"), group);
    }
    // The server also counts any call during the wait as a violation.
    const later = driver.writes.slice(driver.writes.indexOf(refused) + 1).filter((one) => one.conversation === group);
    expect(later.map(({ status }) => status)).not.toContain(429);
    expect(later[0].kind).toBe("send");
  });

  test("an event that comes again, also after a restart, starts nothing new", async (context) => {
    const stage = await openStage(adapter, context, once);
    await stage.ask("/wf run once", "work 1");
    await stage.driver.repeat();
    await stage.restart();
    await stage.driver.repeat();
    await stage.ask("/wf gates", "No gate");
    expect(await stage.runIds()).toEqual(["once-0001"]);
  });

  test("a refused command that comes again is not carried out later", async (context) => {
    const stage = await openStage(adapter, context, workflow("slow", [held("wait")]));
    await stage.ask("/wf run slow", "slow-0001");
    await stage.ask("/wf run slow", /using its workspace:.*slow-0001/s);
    stage.release();
    await stage.reaches("slow-0001", "done");
    await stage.driver.repeat();
    await stage.ask("/wf gates", "No gate");
    expect(await stage.runIds()).toEqual(["slow-0001"]);
  });

  test("a script's output is shown exactly, on a card and as a result", async (context) => {
    const lines = [
      "rm -rf /srv/*/cache/*",
      "pkg/__init__.py",
      "2*3*4",
      "- removed",
      "+ added",
      "<!DOCTYPE html> &amp;",
    ];
    const print = script("print", 'cat "$HOME/plan.txt"');
    const steps = [print, gate("review", { summary: "**Run** {{steps.print.result}}" }), { ...print, id: "again" }];
    const stage = await openStage(adapter, context, { ...workflow("plan", steps), "plan.txt": lines.join("\n") });
    await stage.say("/wf run plan");
    await stage.press(await stage.card("removed"), "Approve");
    await stage.sees(/removed.*done/s);
    const shown = stage.driver.messages(stage.ann.address).filter(({ text }) => text.includes("removed"));
    expect(shown.map(({ text }) => text.includes(lines.join("\n")))).toEqual([true, true]);
  });

  test("a model's words ping nobody, in a card, an edit, a caption or an error", async (context) => {
    const pings = "@everyone @here @someone <@&123456789012345678> <@123456789012345678> [you](tg://user?id=1)";
    const words = "{{steps.write.result}}";
    const observe = { label: words, from: { file: "out.md" }, as: "artifact" };
    const steps = [
      { id: "write", kind: "agent", prompt: "Write", out: "out.md" },
      script("show", "true", { observe }),
      gate("review", { title: words, summary: words }),
      script("fail", 'echo "$WF_STEP_WRITE_RESULT" >&2; exit 1'),
    ];
    const stage = await openStage(adapter, context, workflow("loud", steps), {
      agents: { default: agentOf(() => pings) },
    });
    const group = stage.driver.group();
    await stage.say("/wf run loud", stage.ann, group);
    await stage.press(await stage.card("@everyone", group), "Approve");
    await stage.sees(/ended with failures.*@everyone/s, group);
    await stage.delivered();
    for (const { text, mentions = [] } of stage.driver.messages(group)) {
      expect(mentions).toEqual([]);
      expect(text).not.toMatch(/@everyone|@here|<@[&\d]/);
    }
  });

  test("a result from during an outage is pending, then sent, with no step run again", async (context) => {
    const steps = [held("wait"), counted("work", { dependsOn: ["wait"] })];
    const stage = await openStage(adapter, context, workflow("night", steps));
    await stage.ask("/wf run night", "night-0001");
    await stage.delivered();
    await stage.driver.outage();
    stage.release();
    await stage.reaches("night-0001", "done");
    const result = async () => (await outboxOf(stage, "night-0001")).find(({ notice }) => notice.kind === "ended");
    await until(async () => (await result()).attempts > 0, "a try");
    expect((await result()).status).toBe("pending");
    await stage.stop();
    await stage.driver.restore();
    await stage.start();
    await stage.sees("work 1");
    await until(async () => (await result()).status === "sent", "a receipt");
    expect(stage.runsOf("work")).toBe(1);
  });

  test("a send that may have arrived gives one decision, and any copy is flagged", async (context) => {
    const stage = await openStage(adapter, context, workflow("ship", [gate("review"), counted("finish")]));
    stage.driver.inject({ kind: "cut", on: "send", containing: "Open until" });
    await stage.say("/wf run ship");
    await stage.card();
    await stage.delivered();
    const cards = stage.messages().filter(({ text }) => text.includes("Open until"));
    const flags = cards.map(({ text }) => text.includes("possibly a repeat"));
    expect(flags).toEqual(adapter.honoursNonce ? [false] : [false, true]);
    await stage.press(cards[0], "Approve");
    await stage.sees("finish 1");
    await stage.pressAndHear(cards.at(-1), "Approve", "already approved");
    expect(stage.runsOf("finish")).toBe(1);
  });

  test("a passing failure is retried; a lasting one is shown as undelivered and can be resent", async (context) => {
    const stage = await openStage(adapter, context, once);
    stage.driver.inject({ kind: "error", status: 500, containing: "work 1" });
    await stage.ask("/wf run once", "work 1");
    stage.driver.inject({ kind: "error", status: 403, containing: "work 2" });
    await stage.say("/wf run once");
    await until(
      async () => (await outboxOf(stage, "once-0002")).some(({ status }) => status === "failed"),
      "a failure",
    );
    await stage.say("/wf status once-0002");
    await stage.press(await stage.sees("1 message undelivered"), "Resend");
    await stage.sees("work 2");
    expect(stage.runsOf("work")).toBe(2);
  });
}
