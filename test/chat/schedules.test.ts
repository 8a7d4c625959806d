import { afterEach, expect, test, vi } from "vitest";
import { THE_OPERATOR } from "../../src/operations/caller.js";
import { discordAdapter } from "../discord/adapter.js";
import { workflow } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { telegramAdapter } from "../telegram/adapter.js";
import { gate, openStage, script } from "./stage.js";

afterEach(() => vi.useRealTimers());

function setClock(time) {
  if (!vi.isFakeTimers()) vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
  vi.setSystemTime(new Date(`2030-${time}Z`));
}

const news = (fields = {}) =>
  workflow("news", [script("say", 'echo "news of $WF_INPUT_TOPIC"')], {
    inputs: [{ name: "topic", required: true }],
    ...fields,
  });
const operator = (stage) => stage.app.operations.as(THE_OPERATOR);
const outcomes = async (stage) => (await operator(stage).admin.hookLog(50)).map(({ outcome }) => outcome).reverse();

function open(context, files, config = {}, adapter = telegramAdapter) {
  setClock("03-08T12:00");
  return openStage(adapter, context, files, { config: { timezone: "America/New_York", ...config } });
}

/** Moves the clock on, and waits until that many more slots have been dealt with. */
async function reach(stage, time, slots = 1) {
  const before = (await outcomes(stage)).length;
  setClock(time);
  await until(async () => (await outcomes(stage)).length === before + slots, `the slot at ${time}`);
}

test.for([
  ["Telegram", telegramAdapter],
  ["Discord", discordAdapter],
])("on %s a schedule tells its next times, runs as its owner, and goes at a tap", async ([, adapter], context) => {
  const stage = await open(context, news(), {}, adapter);
  await stage.say("/wf schedule news weekdays 8:00 topic=tea");
  const card = await stage.sees("Scheduled");
  expect(card.text).toMatch(/Fri 8 Mar, 08:00\n.*Mon 11 Mar, 08:00\n.*Tue 12 Mar, 08:00/);
  // An hour on, Discord would no longer take the command's own acknowledgement.
  if (adapter === discordAdapter) await until(() => stage.driver.notices(stage.ann).length > 0, "the acknowledgement");
  await reach(stage, "03-08T13:00");
  await stage.sees("news of tea");
  const { trigger } = await stage.reaches("news-0001", "done");
  expect(trigger).toMatchObject({ source: "schedule", user: { id: stage.ann.address } });
  await stage.press(card, "Remove");
  await stage.sees("Removed: news");
  expect(await operator(stage).schedules("all")).toEqual([]);
});

test("slots that a stopped bot missed make one run, and the hour holds across a clock change", async (context) => {
  const stage = await open(context, news());
  await stage.ask("/wf schedule news daily 8:00 topic=tea", "Scheduled");
  await stage.ask("/wf remind me tomorrow 9:00 to call *the* bank", "Sat 9 Mar, 09:00");
  await stage.stop();
  setClock("03-10T11:00");
  await stage.start();
  await stage.sees(/⏰ call \*the\* bank\n\nThis was due on Mar 9, 2030, 09:00/);
  await stage.reaches("news-0001", "done");
  await stage.delivered();
  await stage.restart();
  await reach(stage, "03-10T12:00");
  expect((await stage.reaches("news-0002", "done")).trigger.time).toBe("2030-03-10T12:00:00.000Z");
  expect(await outcomes(stage)).toEqual(["fired", "fired", "fired"]);
  expect((await operator(stage).schedules("all")).map(({ workflow }) => workflow)).toEqual(["news"]);
});

test("a schedule has the access that its owner has when it fires", async (context) => {
  const stage = await open(context, news());
  const { ann, bob, root, driver } = stage;
  const group = driver.group();
  await stage.ask("/wf schedule news every 1h topic=tea", "Scheduled");
  await stage.ask("/wf remind every 1h stretch", "Scheduled", bob, group);
  stage.write({
    ...news({ allow: [root.address] }),
    "cuegate.yaml": { http: false, admins: [root.address], ...driver.config([ann]) },
  });
  await reach(stage, "03-08T13:01", 2);
  await reach(stage, "03-08T14:01", 2);
  await stage.sees("was skipped. You are not among those who may use news");
  await stage.delivered();
  expect(stage.texts().filter((text) => text.includes("skipped"))).toHaveLength(1);
  expect(stage.texts(group)).toHaveLength(1);
  expect(await stage.runIds()).toEqual([]);
});

test("a run that is still waiting makes the next slot skip, and another person's queues", async (context) => {
  const stage = await open(context, workflow("claim", [gate("ok")], { workspace: "claims" }));
  await stage.ask("/wf schedule claim every 1h", "Scheduled");
  await stage.ask("/wf schedule claim every 1h", "Scheduled", stage.bob);
  await reach(stage, "03-08T13:01", 2);
  await reach(stage, "03-08T14:01", 2);
  await stage.sees("has not ended yet");
  expect(await stage.runIds()).toEqual(["claim-0001", "claim-0002"]);
});

test("an unclear time is asked about, and the reply settles it", async (context) => {
  const stage = await open(context, news());
  await stage.ask("/wf schedule news weekdays at 3 topic=tea", "morning or evening");
  expect(await operator(stage).schedules("all")).toEqual([]);
  await stage.driver.answer(stage.ann, stage.ann.address, "15:00");
  await stage.sees(/Fri 8 Mar, 15:00\n.*Mon 11 Mar, 15:00/);
  await stage.ask("/wf remind call the bank tomorrow", "Put the time first");
});

test("what could never run, and what is past a limit, is refused at once", async (context) => {
  const repo = workflow("repo", [script("a", "true")], { inputs: [{ name: "dir", type: "path" }] });
  const stage = await open(context, { ...news(), ...repo }, { limits: { schedules: 1 } });
  await stage.ask("/wf schedule news daily 8:00", '"topic" is required');
  await stage.ask("/wf schedule news daily 8:00 topic=a topik=b", 'no input "topik"');
  await stage.ask(`/wf schedule repo daily 8:00 dir=${stage.home}`, "only an admin");
  await stage.ask("/wf remind every 1m blink", "at most once in 5 minutes");
  await stage.ask("/wf remind 0,58 0,23 * * * blink", "at most once in 5 minutes");
  await stage.ask(`/wf remind 9am ${"x".repeat(4001)}`, "at most 4000 characters");
  await stage.ask("/wf remind 9am one", "Scheduled");
  await stage.ask("/wf remind 9am two", "may have 1 ");
  await stage.ask("/wf remind 9am two", "Scheduled", stage.bob);
});

test("a group sees its own schedules, which only their owners and admins remove", async (context) => {
  const stage = await open(context, {});
  const { ann, bob, root } = stage;
  const group = stage.driver.group();
  await stage.ask("/wf remind in 1h see the doctor", "Scheduled");
  await stage.ask("/wf remind in 2h lunch", "Scheduled", ann, group);
  const [doctor, lunch] = await operator(stage).schedules("all");
  for (const person of [ann, root])
    expect(await stage.ask("/wf schedules", lunch.id, person, group)).not.toMatch("doctor");
  expect(await stage.ask("/wf schedules", doctor.id)).toContain("lunch");
  await stage.ask(`/wf unschedule ${doctor.id}`, "There is no schedule", bob, group);
  await stage.ask(`/wf unschedule ${lunch.id}`, "Only whoever made it", bob, group);
  await stage.ask(`/wf unschedule ${lunch.id}`, "Removed", root);
  expect(await operator(stage).schedules("all")).toMatchObject([{ id: doctor.id }]);
});

test("a group that moves takes its reminders along", async (context) => {
  const stage = await open(context, {});
  const [group, supergroup] = [stage.driver.group(), stage.driver.group()];
  await stage.ask("/wf remind in 1h lunch", "Scheduled", stage.ann, group);
  await stage.app.chat.moved(group, supergroup);
  await stage.ask("/wf schedules", "lunch", stage.bob, supergroup);
  await reach(stage, "03-08T13:00:20");
  await stage.sees("⏰ Ann: lunch", supergroup);
});

test("only an admin switches a workflow off, and its schedules wait until it is on again", async (context) => {
  const stage = await open(context, news(), { language: "zh" });
  await stage.ask("/wf schedule news 每小时 topic=茶", "已安排");
  await stage.ask("/wf disable news", "只有管理员");
  await stage.ask("/wf disable news", "已停用", stage.root);
  await reach(stage, "03-08T13:01");
  await stage.sees("管理员已将它停用");
  await stage.ask("/wf enable news", "已启用", stage.root);
  await reach(stage, "03-08T14:01");
  await stage.sees("news of 茶");
  expect(await stage.runIds()).toEqual(["news-0001"]);
});
