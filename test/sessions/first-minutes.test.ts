import { readFileSync } from "node:fs";
import { afterEach, expect, test, vi } from "vitest";
import { serve } from "../capabilities/server.js";
import { gate, openStage } from "../chat/stage.js";
import { discordAdapter } from "../discord/adapter.js";
import { workflow } from "../support/app.js";
import { latch, serveStreamingModel } from "../support/streaming-model.js";
import { telegramAdapter } from "../telegram/adapter.js";

const FEED = `<rss version="2.0"><channel><title>News</title>
  <item><title>Rates held at 3%</title><link>https://example.com/rates</link></item></channel></rss>`;
const DIGEST = "- The central bank held rates at 3%.";

const announcement = workflow(
  "announce",
  [
    { id: "write", title: "Write the post", kind: "agent", tools: ["bash", "ask"], prompt: "Post on {{input.topic}}" },
    gate("review", { title: "Publish this post?", summary: "{{steps.write.result}}" }),
  ],
  { title: "Announcement", inputs: [{ name: "topic", required: true }] },
);

afterEach(() => vi.useRealTimers());

test.for([
  ["Telegram", telegramAdapter],
  ["Discord", discordAdapter],
])("on %s, someone who knows no command schedules, asks, steers and approves", async ([, adapter], context) => {
  // A Friday, a few minutes before eight.
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true, now: new Date("2030-01-04T07:55Z") });
  const feed = await serve(() => FEED);
  const restOfAnswer = latch();
  const heard = {};
  const hear = (name, reply) => (turn) => {
    heard[name] = turn.prompt;
    return reply(turn);
  };
  /** What the model does with each request, in order. */
  const replies = [
    ({ call }) => call("cuegate_schedule", { workflow: "digest", when: "every weekday at 8" }),
    ({ write }) => write("Tap Schedule and it is set."),
    ({ write }) => write(DIGEST),
    hear("question", async ({ write }) => {
      write("Loans should cost");
      await restOfAnswer;
      write(" about the same for now.");
    }),
    ({ call }) => call("cuegate_run", { workflow: "announce", inputs: { topic: "the new rates" } }),
    ({ write }) => write("Tap Start when you are ready."),
    ({ call }) => call("bash", { command: "sh ~/fetch-rates.sh" }),
    hear("redirection", ({ call }) => call("ask", { question: "Who is it for?", options: ["Staff", "Customers"] })),
    hear("answer", ({ write }) => write("Good news: your rate stays at 3%.")),
  ];
  const model = await serveStreamingModel((turn) => replies[turn.number - 1](turn));
  context.onTestFinished(() => model.stop());
  const config = { assistant: true, agents: { default: model.agent }, timezone: "Europe/London", sandbox: "none" };
  const stage = await openStage(adapter, context, announcement, { config });
  const { ann, driver } = stage;
  // The shipped digest, reading the feed on this machine in place of its own.
  const shipped = readFileSync(stage.app.catalog.find("digest").file, "utf8");
  stage.write({
    "workflows/digest.yaml": shipped.replace(/default: \[.*\]/, `default: ["${feed.url}/news"]`),
    "fetch-rates.sh": 'until [ -e "$HOME/released" ]; do sleep 0.05; done',
  });

  await stage.say("send me the digest every weekday at 8");
  await stage.sees("Tap Schedule");
  await stage.press(await stage.sees("Schedule this?"), "Schedule");
  await stage.sees(/Fri 4 Jan, 08:00\n.*Mon 7 Jan, 08:00\n.*Tue 8 Jan, 08:00/);

  vi.setSystemTime(new Date("2030-01-04T08:00Z"));
  await driver.reply(ann, await stage.sees("held rates at 3%"), "what does that mean for my loan?");
  const draft = await stage.sees("Loans should cost");
  expect(draft.text).not.toContain("the same");
  restOfAnswer.open();
  expect((await stage.sees("Loans should cost about the same for now.")).id).toBe(draft.id);

  await stage.say("write an announcement about it");
  await stage.sees("Tap Start");
  await stage.press(await stage.sees("topic: the new rates"), "Start");
  const progress = await stage.sees(/▸ Write the post · sh .?~\/fetch-rates/);
  await stage.told(() => driver.reply(ann, progress, "keep it to one line"), "Passed on", ann, ann.address);
  stage.release();
  await stage.press(await stage.sees("Who is it for?"), "Customers");
  const review = await stage.card("your rate stays at 3%");
  expect(review.buttons.map(({ label }) => label)).toEqual(["Approve", "Reject"]);
  await stage.press(review, "Approve");
  await stage.reaches("announce-0001", "done");
  await stage.delivered();

  expect(heard).toEqual({
    question: expect.stringMatching(/(?=.*held rates at 3%)(?=.*my loan)/),
    redirection: expect.stringContaining("keep it to one line"),
    answer: expect.stringContaining("Customers"),
  });
  expect(stage.texts().join("\n")).not.toMatch(/telegram:|discord:|\/wf|[{}]/);
});
