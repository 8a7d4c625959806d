import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { workflow } from "../../support/app.js";
import { until } from "../../support/chat-driver.js";
import { agentOf, openStage, script } from "../stage.js";

/** A session workflow, and an agent that says which turn it is on and how much it remembers. */
export function companion(before = async () => {}) {
  const turns = [];
  const answer = async (turn, briefing) => {
    turns.push({ ...turn, workspace: briefing.workspace });
    await before();
    return `answer ${turns.length} remembers ${turn.history?.length ?? 0}`;
  };
  return {
    turns,
    files: { "workflows/pal.yaml": { name: "pal", mode: "session", description: "You are a pal." } },
    options: { agents: { default: agentOf(answer, { history: true, systemPrompt: true }) } },
  };
}

export function sessionsContract(adapter) {
  test("a bound conversation keeps its history across a restart, until reset", async (context) => {
    const { turns, files, options } = companion();
    const stage = await openStage(adapter, context, files, options);
    await stage.ask("/wf bind pal", "now goes to pal");
    expect(await stage.ask("hello", "answer 1")).toBe("answer 1 remembers 0");
    expect(turns[0].system).toBe("You are a pal.");
    expect(turns[0].prompt).toMatch(/Trigger: message.*\d{4}-\d\d-\d\dT.*\nhello/);
    await stage.restart();
    await stage.ask("again", "answer 2 remembers 1");
    await stage.ask("/wf reset", "has forgotten");
    await stage.ask("who am I", "answer 3 remembers 0");
    await stage.ask("/wf unbind", "no longer go to pal");
    await stage.say("anyone there");
    await stage.ask("/wf unbind", "No workflow is bound");
    expect(turns).toHaveLength(3);
  });

  test("messages sent during a turn queue in order, each with its own attachments", async (context) => {
    let release = () => {};
    const released = new Promise((resolve) => (release = resolve));
    const seen = [];
    const { turns, files, options } = companion(async () => {
      await released;
      const { prompt, workspace } = turns.at(-1);
      if (prompt.includes("uploads/a.txt")) seen.push(readFileSync(join(workspace, "uploads/a.txt"), "utf8"));
    });
    const stage = await openStage(adapter, context, files, options);
    const { ann } = stage;
    await stage.ask("/wf bind pal", "now goes to pal");
    await stage.say("one");
    await stage.say("two", ann, ann.address, [{ name: "a.txt", bytes: Buffer.from("attached") }]);
    await stage.say("three");
    await until(async () => (await stage.runIds()).length === 3, "three runs");
    await stage.ask("/wf reset", "is still answering");
    release();
    await stage.sees("answer 3 remembers 2");
    expect(turns.map(({ prompt }) => /^(one|two|three)$/m.exec(prompt)[0])).toEqual(["one", "two", "three"]);
    expect(seen).toEqual(["attached"]);
  });

  test("a message starts every workflow whose keyword it has, and reaches hooks", async (context) => {
    const listener = (name) =>
      workflow(name, [script("echo", `echo "${name} heard $WF_TRIGGER_TEXT"`)], {
        triggers: [{ message: ["deploy"] }],
      });
    const action = { type: "message", text: "hook heard {{trigger.text}}", reply: true };
    const hooks = { "hooks.yaml": [{ name: "ear", event: "message.received", actions: [action] }] };
    const stage = await openStage(adapter, context, { ...listener("one"), ...listener("two"), ...hooks });
    await stage.say("please Deploy it");
    for (const name of ["one", "two", "hook"]) await stage.sees(`${name} heard please Deploy it`);
    expect(await stage.runIds()).toEqual(["one-0001", "two-0001"]);
  });
}
