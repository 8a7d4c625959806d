import { describe, expect, test } from "vitest";
import { aliasesOf, currentAddress } from "../../src/engine/moved-conversations.js";
import { counted, gate, openStage, script } from "../chat/stage.js";
import { workflow } from "../support/app.js";
import { cuegateJson } from "../support/command.js";
import { serveStreamingModel } from "../support/streaming-model.js";
import { telegramAdapter as telegram } from "./adapter.js";

/** A bot whose files name a group, and a way to upgrade that group. */
async function openWithGroup(context, filesFor, config = {}) {
  let group = "";
  const stage = await openStage(
    telegram,
    context,
    ({ driver }) => {
      driver.settings.privacy = false;
      group = driver.group();
      return filesFor(group);
    },
    { config },
  );
  async function upgrade() {
    await stage.delivered();
    const upgraded = stage.driver.migrate(stage.ann, group, { announced: true });
    await stage.ask("/wf help", "workflows", stage.ann, upgraded);
    return upgraded;
  }
  return { stage, group, upgrade };
}

describe.concurrent("a group that becomes a supergroup", () => {
  test("decides the gates that are addressed to its old id, open or yet to come", async (context) => {
    const { stage, group, upgrade } = await openWithGroup(context, (to) =>
      workflow("ship", [
        gate("one", { to, title: "First?" }),
        gate("two", { to, title: "Second?" }),
        counted("finish"),
      ]),
    );
    await stage.say("/ship");
    await stage.card("First?", group);
    const upgraded = await upgrade();
    const member = stage.app.operations.as({ user: { id: stage.bob.address }, conversation: upgraded });
    expect(await member.gates({ run: "ship-0001" })).toMatchObject([
      { to: [upgraded], actions: ["approve", "reject"] },
    ]);
    await stage.press(await stage.card("First?", upgraded), "Approve", stage.bob);
    await stage.press(await stage.card("Second?", upgraded), "Approve", stage.bob);
    await stage.sees("finish 1");
  });

  test("is still refused a card that only a value addresses to its old id", async (context) => {
    const { stage, group, upgrade } = await openWithGroup(context, () =>
      workflow("ship", [gate("review", { to: "{{input.who}}" })], { inputs: { who: { required: true } } }),
    );
    const upgraded = await upgrade();
    await stage.say(`/ship ${group}`);
    await stage.sees("nobody whom the bot allows");
    expect(stage.texts(upgraded).join()).not.toContain("Ship it?");
  });

  test("meets the conditions that name its old id, and stays out of those that exclude it", async (context) => {
    const said = (id, text, more) => ({
      id,
      event: "message.received",
      actions: [{ type: "message", text: `${text} {{trigger.text}}`, reply: true }],
      ...more,
    });
    const { stage, group, upgrade } = await openWithGroup(context, (old) => ({
      "hooks.yaml": [
        said("excluded", "elsewhere", { conditions: { conversation_is_not: old } }),
        said("once", "welcome", { once_per_conversation: true }),
        said("scoped", "heard", { scope: "conversation", conversation_id: old.replace("telegram:", "") }),
      ],
      ...workflow("lunch", [counted("order")], { triggers: [{ message: "pizza", when: { conversation: old } }] }),
      ...workflow("listen", [
        { id: "word", kind: "wait", event: "message.received", match: { conversation: old, text: "pizza" } },
        counted("woken"),
      ]),
    }));
    await stage.ask("hello", "heard hello", stage.ann, group);
    await stage.say("/listen");
    await stage.reaches("listen-0001", "waiting");
    const upgraded = await upgrade();
    await stage.ask("pizza", "heard pizza", stage.ann, upgraded);
    await stage.sees("order 1", upgraded);
    await stage.sees("woken 1");
    expect(stage.texts(upgraded).join()).not.toMatch(/elsewhere|welcome/);
  });

  test("is asked again what was left unanswered", async (context) => {
    const { stage, group, upgrade } = await openWithGroup(context, () =>
      workflow("greet", [script("say", 'echo "hi $WF_INPUT_NAME"')], { inputs: { name: { required: true } } }),
    );
    await stage.ask("/greet", "name", stage.ann, group);
    const asked = stage.texts(group).at(-1);
    const upgraded = await upgrade();
    await stage.driver.reply(stage.ann, await stage.sees(asked, upgraded), "Ada");
    await stage.sees("hi Ada", upgraded);
  });

  test.for([
    ["question", ["ask", { question: "Which branch?", options: ["main", "next"] }], "Which branch?", "next"],
    ["request for permission", ["bash", { command: "echo ran" }], "asks for permission", "Deny"],
  ])("gets an agent's open %s again, once, and can answer it", async ([, call, words, answer], context) => {
    const model = await serveStreamingModel((turn) => (turn.number === 1 ? turn.call(...call) : turn.write("Fixed.")));
    context.onTestFinished(() => model.stop());
    const { stage, group, upgrade } = await openWithGroup(
      context,
      (old) => ({
        ...workflow("fix", [{ id: "code", kind: "agent", prompt: "Fix it", tools: ["ask", "Bash(git status)"] }]),
        ...workflow("news", [gate("tell", { to: old })]),
      }),
      { agents: { default: model.agent }, sandbox: "none" },
    );
    await stage.say("/fix", stage.ann, group);
    await stage.sees(words, group);
    const upgraded = await upgrade();
    const card = await stage.sees(words, upgraded);
    // What is still sent to the old id is passed on, and must not bring the card a third time.
    await stage.say("/news");
    await stage.card("Ship it?", upgraded);
    await stage.delivered();
    expect(stage.texts(upgraded).filter((text) => text.includes(words))).toHaveLength(1);
    await stage.press(card, answer, stage.ann);
    await stage.sees("Fixed.", upgraded);
  });

  test("gives no other group a say, though its id begins alike", () => {
    const moves = [{ from: "telegram:-12", to: "telegram:-10034" }];
    expect(["telegram:-12:7", "telegram:-123"].map((one) => currentAddress(moves, one))).toEqual([
      "telegram:-10034:7",
      "telegram:-123",
    ]);
    expect(["telegram:-10034", "telegram:-100345"].map((one) => aliasesOf(moves, one))).toEqual([["telegram:-12"], []]);
  });

  test.sequential("has its admins told once which lines name the old id, as validate does until they change", async (context) => {
    const file = (id) => `name: news\nnotify: ${id}\nsteps:\n  - { id: review, kind: gate, to: "${id}" }\n`;
    const { stage, group, upgrade } = await openWithGroup(context, (old) => ({
      "workflows/news.yaml": file(old),
      "workflows/other.yaml": file(`${old}1`).replace("news", "other"),
      "hooks.yaml": `- event: ping\n  actions: [{ type: message, text: Hi, to: "${old}" }]\n`,
    }));
    const upgraded = await upgrade();
    await stage.delivered();
    expect(stage.texts(stage.root.address)).toEqual([
      `A group has a new id: ${group} → ${upgraded}\n\nMessages and conditions follow it. These lines still have the old id, so write the new one there:\n• workflows/news.yaml:2\n• workflows/news.yaml:4\n• hooks.yaml:2`,
    ]);
    stage.write({ "workflows/news.yaml": file(upgraded) });
    expect((await cuegateJson(stage.home, ["validate"])).diagnostics).toMatchObject([
      { severity: "warning", file: expect.stringMatching(/hooks\.yaml$/), line: 2, hint: `write ${upgraded}` },
    ]);
  });
});
