import { afterEach, expect, test, vi } from "vitest";
import { THE_OPERATOR } from "../../src/operations/caller.js";
import { nextSlot } from "../../src/system/cron-slots.js";
import { openApp, workflow } from "../support/app.js";
import { writeFiles } from "../support/home.js";
import { call, decide, gate } from "../support/steps.js";

const NEW_YORK = "America/New_York";

function slotsBetween(line, zone, from, to) {
  const slots = [];
  for (let at = nextSlot(line, zone, Date.parse(from)); at < Date.parse(to); at = nextSlot(line, zone, at))
    slots.push(at);
  return slots;
}
const iso = (at) => new Date(at).toISOString().slice(0, 16);

test.each([
  ["spring", "2026-03-08T04:00Z", "2026-03-09T04:01Z"],
  ["autumn", "2026-11-01T03:00Z", "2026-11-02T03:01Z"],
])("an every-minute job fires once a minute across the %s change", (_, from, to) => {
  const slots = slotsBetween("* * * * *", NEW_YORK, from, to);
  expect(slots).toEqual(Array.from({ length: 1440 }, (_, at) => Date.parse(from) + (at + 1) * 60_000));
});

test("a daily job runs once on the day that its time is skipped, and once on the day that it repeats", () => {
  expect(slotsBetween("30 2 * * *", NEW_YORK, "2026-03-07T00:00Z", "2026-03-10T00:00Z").map(iso)).toEqual([
    "2026-03-07T07:30",
    "2026-03-08T07:00",
    "2026-03-09T06:30",
  ]);
  expect(slotsBetween("30 1 * * *", NEW_YORK, "2026-10-31T00:00Z", "2026-11-03T00:00Z").map(iso)).toEqual([
    "2026-10-31T05:30",
    "2026-11-01T05:30",
    "2026-11-02T06:30",
  ]);
});

test.each([
  ["0 9 * * mon", "Asia/Taipei", "2030-01-07T01:00"],
  ["0 0 29 2 *", "UTC", "2032-02-29T00:00"],
  ["15 10 1-5 * *", "Asia/Kathmandu", "2030-01-01T04:30"],
  ["0 9 * * 7", "UTC", "2030-01-06T09:00"],
  ["0 9 15 * fri", "UTC", "2030-02-15T09:00"],
])("%s in %s next fires at %s", (line, zone, expected) => {
  expect(iso(nextSlot(line, zone, Date.parse("2030-01-01T00:00Z")))).toBe(expected);
});

afterEach(() => vi.useRealTimers());

function setClock(time) {
  if (!vi.isFakeTimers()) vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
  vi.setSystemTime(new Date(`2030-${time}Z`));
}
const outcomes = async (app) =>
  (await app.operations.as(THE_OPERATOR).admin.hookLog(50)).map(({ outcome }) => outcome).reverse();
const runIds = async (app) => (await app.store.runs({ limit: 50 })).map(({ run }) => run.id);

/** Moves the clock to a slot, and waits until the schedule has dealt with it. */
async function reach(app, time) {
  const before = (await outcomes(app)).length;
  setClock(time);
  // Any event makes the triggers look at the clock, which spares the test their next tick.
  await app.emit("tick");
  await expect.poll(() => outcomes(app)).toHaveLength(before + 1);
}
const nudge = { "hooks.yaml": [{ event: "tick", actions: [] }] };

test("slots that meet a live run are recorded as skipped, and announced once to the admins", async () => {
  setClock("01-01T08:59:30");
  const app = await openApp({
    "cuegate.yaml": { admins: ["telegram:1"] },
    ...nudge,
    ...workflow("flow", [gate("g", { to: "telegram:1" })], {
      triggers: [{ cron: "* * * * *" }],
      notify: "telegram:-5",
    }),
  });
  for (const time of ["09:00", "09:01", "09:02"]) await reach(app, `01-01T${time}:00`);
  expect([await outcomes(app), await runIds(app)]).toEqual([["fired", "skipped", "skipped"], ["flow-0001"]]);
  const told = (await app.store.outbox({})).filter(({ notice }) => notice.kind === "message");
  expect(told).toMatchObject([
    { conversation: "telegram:1", notice: { text: expect.stringMatching(/skipped.*flow-0001/s) } },
  ]);
  await decide(app, { id: "flow-0001" }, "approve");
  await reach(app, "01-01T09:03:00");
  expect(await runIds(app)).toHaveLength(2);
});

test.each([
  ["run", "fired", 1],
  ["skip", "skipped", 0],
])(
  "with missed: %s, a slot passed while down is %s, and a second restart adds nothing",
  async (missed, outcome, runs) => {
    setClock("01-01T08:55:00");
    const steps = [call("a", "search_collection", { query: "x" })];
    const first = await openApp(
      workflow("flow", steps, { triggers: [{ cron: "0 9 1 * *", timezone: "UTC", missed }] }),
    );
    await first.close();
    for (const time of ["09:20", "09:40"]) {
      setClock(`01-01T${time}:00`);
      const app = await openApp({}, { home: first.config.home });
      await expect.poll(() => outcomes(app)).toEqual([outcome]);
      expect(iso(app.triggers.nextFire("flow"))).toBe("2030-02-01T09:00");
      await app.triggers.close();
      expect([await outcomes(app), (await runIds(app)).length]).toEqual([[outcome], runs]);
      await app.close();
    }
  },
);

test("a clock that jumps back does not fire a slot again", async () => {
  setClock("01-01T08:59:30");
  const app = await openApp({
    ...nudge,
    ...workflow("flow", [call("a", "search_collection", { query: "x" })], {
      triggers: [{ cron: "0 * * * *" }],
      concurrency: "queue",
    }),
  });
  await reach(app, "01-01T09:00:00");
  for (const time of ["08:10", "09:00"]) {
    setClock(`01-01T${time}:00`);
    await app.emit("tick");
    await expect.poll(() => app.store.events(1)).toEqual([]);
  }
  await reach(app, "01-01T10:00:00");
  expect((await app.store.runs({ limit: 9 })).map(({ run }) => run.trigger.time)).toEqual([
    "2030-01-01T10:00:00.000Z",
    "2030-01-01T09:00:00.000Z",
  ]);
});

test("a quiet schedule posts only its finding and its failure, and no progress card", async () => {
  setClock("01-01T08:59:30");
  const answers = [...Array(10).fill(""), "disk is full", new Error("no route")];
  const look = () => {
    const answer = answers.shift();
    if (answer instanceof Error) throw answer;
    return answer;
  };
  const fields = { triggers: [{ cron: "* * * * *" }], quiet: true, notify: "telegram:-5" };
  const app = await openApp(
    {
      "cuegate.yaml": { admins: ["telegram:1"] },
      ...nudge,
      ...workflow("flow", [call("a", "look", {}, { observe: { label: "Seen" } })], fields),
    },
    { capabilities: { look } },
  );
  for (let minute = 0; minute < 12; minute++) {
    await reach(app, `01-01T09:${String(minute).padStart(2, "0")}:00`);
    await app.engine.follow((await runIds(app))[0]);
  }
  const outbox = await app.store.outbox({});
  expect([...new Set(outbox.map(({ run }) => run))]).toEqual(["flow-0011", "flow-0012"]);
  expect(outbox.map(({ notice }) => notice.kind)).not.toContain("progress");
});

test("a schedule follows an edit of its file, and the enable switch", async () => {
  const steps = [call("a", "search_collection", { query: "{{input.word}}" })];
  const app = await openApp(workflow("flow", steps, { inputs: ["word"] }));
  writeFiles(
    app.config.home,
    workflow("flow", steps, {
      inputs: ["word"],
      triggers: [{ cron: "* * * * * *", inputs: { word: "{{trigger.source}}" } }],
    }),
  );
  await expect.poll(async () => (await app.store.runs({ limit: 1 }))[0]?.run.inputs).toEqual({ word: "cron" });
  await app.engine.setEnabled("flow", false);
  await expect.poll(() => app.store.records("cron")).toEqual([]);
});
