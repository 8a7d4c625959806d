import { expect, test } from "vitest";
import { workflow } from "../../support/app.js";
import { until } from "../../support/chat-driver.js";
import { latch, serveStreamingModel } from "../../support/streaming-model.js";
import { agentOf, openStage, script } from "../stage.js";

const SECRET = "tok-4f9a2c7e81b3d605";
const SESSION = { "workflows/talk.yaml": { name: "talk", mode: "session", description: "Be brief.", tools: ["ask"] } };
const fix = (more = {}) =>
  workflow("fix", [{ id: "code", kind: "agent", title: "Write the fix", prompt: "Fix it", ...more }]);
const never = new Promise(() => {});

export function liveContract(adapter) {
  async function stageWith(context, files, answer, { config = {}, ...options } = {}) {
    const model = await serveStreamingModel(answer);
    context.onTestFinished(() => model.stop());
    const all = { ...files, ".env": `SERVICE_TOKEN=${SECRET}` };
    return openStage(adapter, context, all, { config: { agents: { default: model.agent }, ...config }, ...options });
  }

  async function talking(context, answer, options = {}) {
    const stage = await stageWith(context, SESSION, answer, options);
    await stage.ask("/wf bind talk", "talk");
    await stage.say("Tell me about bees");
    return stage;
  }

  test("the card shows a script's last line to the chat that asked, and never a secret", async (context) => {
    const run = `printf 'one\\n\\033[32mkey ${SECRET.slice(0, 9)}'; sleep 0.2; echo '${SECRET.slice(9)} sent'; sleep 60`;
    const stage = await stageWith(context, workflow("build", [script("make", run)]), () => {});
    await stage.say("/wf run build");
    expect((await stage.sees(/▸ make · key .* sent/)).text).not.toContain("tok-");
  });

  test("someone sees what an agent does, redirects it by a reply, and answers its question", async (context) => {
    const prompts = [];
    const command = "until test -e go; do sleep .05; done";
    const stage = await stageWith(
      context,
      fix({ tools: ["bash", "ask"] }),
      ({ number, prompt, call, write }) => {
        prompts.push(prompt);
        if (number === 1) call("bash", { command });
        else if (number === 2) call("ask", { question: "Which branch?", options: ["main", "next"] });
        else if (number === 3) call("ask", { question: "Which name?" });
        else write("All fixed.");
      },
      { config: { sandbox: "none" } },
    );
    await stage.say("/wf run fix");
    const card = await stage.sees(/▸ .* · until test -e go/);
    await stage.told(
      () => stage.driver.reply(stage.ann, card, "Leave the tests alone"),
      "Passed on",
      stage.ann,
      stage.ann.address,
    );
    const { workspace } = await stage.app.engine.view("fix-0001");
    stage.write({ [`${workspace.slice(stage.home.length + 1)}/go`]: "" });
    const first = await stage.sees("Which branch?");
    await stage.press(first, "next");
    await stage.driver.reply(stage.ann, await stage.sees("Which name?"), "Call it hive");
    await stage.sees("All fixed.");
    expect(prompts.slice(1)).toEqual([
      expect.stringContaining("Leave the tests alone"),
      expect.stringContaining("answered: next"),
      expect.stringContaining("answered: Call it hive"),
    ]);
    expect((await stage.sees("Ann answered: next")).buttons).toEqual([]);
    await stage.pressAndHear(first, "main", "no longer open");
    await stage.ask("/wf tell fix-0001 One more thing", "too late");
  });

  test("in a group only whoever started a run speaks to its agent, and hears if it cannot listen", async (context) => {
    const agents = {
      default: agentOf((_turn, { signal }) => new Promise((end) => signal.addEventListener("abort", end))),
    };
    const stage = await openStage(adapter, context, fix(), { agents });
    const group = stage.driver.group();
    await stage.say("/wf run fix", stage.ann, group);
    await stage.sees("▸", group);
    await stage.ask("/wf tell fix-0001 Delete it all", "Only whoever started", stage.bob, group);
    await stage.say("/wf tell fix-0001 Be brief", stage.ann, group);
    expect((await stage.sees("cannot take a message", group)).text).toContain("Be brief");
  });

  test("with no sandbox a shell command goes to the admins, who may allow it for the run", async (context) => {
    const stage = await stageWith(
      context,
      fix({ tools: ["Bash(git status)"] }),
      ({ number, prompt, call, write }) =>
        number !== 3 ? call("bash", { command: `echo ran $((${number}+40))` }) : write(prompt),
      { config: { sandbox: "none" } },
    );
    const group = stage.driver.group();
    await stage.say("/wf run fix", stage.ann, group);
    const card = await stage.sees("covers every shell command", group);
    expect(card.buttons.map(({ label }) => label)).toEqual(["Allow", "Allow for this run", "Deny"]);
    await stage.pressAndHear(card, "Allow for this run", "only an admin may allow it");
    await stage.press(await stage.sees("echo ran", stage.root.address), "Allow for this run", stage.root);
    await stage.sees("ran 42", group);
    expect(stage.texts(group).filter((text) => text.includes("asks for permission"))).toHaveLength(1);
    // Her own chat offers only what she may do, and the new run has to ask again.
    await stage.say("/wf run fix");
    expect((await stage.sees("only an admin can")).buttons.map(({ label }) => label)).toEqual(["Deny"]);
  });

  test("the card says when an agent waits, and shows its command once that is allowed", async (context) => {
    const stage = await stageWith(
      context,
      fix({ tools: ["Bash(git status)"] }),
      ({ call }) => call("bash", { command: "sleep 60" }),
      { config: { sandbox: "none" } },
    );
    const { root } = stage;
    await stage.say("/wf run fix", root);
    await stage.sees("▸ Write the fix · waiting for an answer", root.address);
    await stage.press(await stage.sees("asks for permission", root.address), "Allow", root);
    await stage.sees("▸ Write the fix · sleep 60", root.address);
  });

  test("an answer that outgrows a message is followed at its end, and comes whole", async (context) => {
    const end = latch();
    const text = Array.from({ length: 400 }, (_, number) => `Line number ${number}`).join("\n");
    const stage = await talking(context, ({ write }) => {
      write(text);
      return end;
    });
    await stage.sees(/Line number 399\n\n✍️/);
    end.open();
    await stage.sees(/Line number 399$/);
    expect(
      stage
        .texts()
        .filter((one) => one.includes("Line"))
        .join("\n"),
    ).toBe(text);
  });

  test("an answer appears as it is written and ends as that one message, with a secret in two pieces blanked", async (context) => {
    const [middle, end] = [latch(), latch()];
    const stage = await talking(context, async ({ write }) => {
      write(`Bees **dance**. The key is ${SECRET.slice(0, 9)}`);
      await middle;
      write(`${SECRET.slice(9)} and they hum.`);
      await end;
      write(" The end.");
    });
    const draft = await stage.sees("The key is");
    expect(draft).toMatchObject({ text: expect.stringMatching(/The key is\n\n✍️ .?writing…/) });
    expect(draft.silent).toBeFalsy();
    middle.open();
    expect((await stage.sees("they hum")).text).not.toContain("tok-");
    end.open();
    const answer = await stage.sees("The end.");
    await stage.delivered();
    expect(answer.id).toBe(draft.id);
    expect(stage.texts().filter((text) => /Bees|writing/.test(text))).toEqual([expect.stringMatching(/The end\.$/)]);
  });

  test("the text of a request that is retried, and reasoning that a lone tag closes, are taken back", async (context) => {
    const [failure, closing, end] = [latch(), latch(), latch()];
    const stage = await talking(context, async ({ number, write, cut }) => {
      write(number === 1 ? "First try" : "Hmm, bees");
      if (number === 1) return failure.then(cut);
      await closing;
      write(`</think>Bees make honey${".".repeat(50)}`);
      await end;
    });
    await stage.sees("First try");
    failure.open();
    expect((await stage.sees("Hmm, bees")).text).not.toContain("First try");
    closing.open();
    expect((await stage.sees("Bees make honey")).text).not.toMatch(/Hmm|think/);
    end.open();
  });

  test("a kill in mid-answer leaves a clear word in the place of the fragment", async (context) => {
    const stage = await talking(
      context,
      ({ write }) => {
        write("Bees are");
        return never;
      },
      { built: true },
    );
    const draft = await stage.sees("Bees are");
    await until(
      async () => (await stage.app.store.outbox({ run: "talk-0001" }))[0].receipt?.card,
      "the draft's receipt",
    );
    await stage.restart();
    expect((await stage.sees(({ buttons }) => buttons[0]?.label === "Resume")).id).toBe(draft.id);
    expect(stage.texts().join()).not.toContain("Bees are");
  });

  test("a session's question is answered by the next message, and the answer comes below it", async (context) => {
    const asked = latch();
    const stage = await talking(context, async ({ number, prompt, write, call }) => {
      if (number > 1) return write(prompt.includes("Bumblebees") ? "They are furry." : "?");
      write("Let me see.");
      await asked;
      call("ask", { question: "Which kind?" });
    });
    await stage.sees("Let me see.");
    asked.open();
    await stage.sees("Which kind?");
    await stage.say("Bumblebees");
    await stage.sees(/They are furry\.$/);
    expect(stage.texts().slice(-3)).toEqual([
      expect.stringContaining("Continued below"),
      expect.stringContaining("Which kind?"),
      "They are furry.",
    ]);
    expect(await stage.runIds()).toEqual(["talk-0001"]);
  });
}
