import { describe, expect, test } from "vitest";
import { indexOf } from "../../src/engine/run-write.js";
import { createStore } from "../../src/store/store.js";
import { knowledgeContract } from "./knowledge-contract.js";

const NO_PARTS = { steps: [], items: [], removed: [], attempts: [], waits: [] };
const message = (text) => ({ kind: "message", text, files: [] });

function runOf(number, fields = {}) {
  const trigger = { source: "chat", time: "2030-01-01T00:00:00Z", conversation: "telegram:-5" };
  const start = {
    id: `flow-${number}`,
    workflow: "flow",
    inputs: { text: "周\0报" },
    trigger,
    workspace: `/w${number}`,
    createdAt: 1,
  };
  return {
    ...start,
    readable: [],
    attachments: [],
    audience: ["telegram:-5"],
    reviewers: [],
    status: "running",
    ...fields,
  };
}

const admit = (number, fields, parts, owner = null) => {
  const run = runOf(number, fields);
  return {
    run: {
      ...NO_PARTS,
      ...parts,
      run,
      base: { number, planHash: "p", planJson: '{"name":"flow"}' },
      index: indexOf(run, owner),
    },
  };
};
const update = (number, version, fields, parts) => {
  const run = runOf(number, fields);
  return { run: { ...NO_PARTS, ...parts, run, base: { version }, index: indexOf(run, null) } };
};
const stateOf = (key, status = "done") => ({ key, id: key, kind: "script", status, round: 1, attempt: 1 });

/** `fresh` makes an empty database, and gives a function that opens one more connection to it. */
export function storeContract(name, fresh) {
  const open = async () => createStore(await (await fresh())());
  const openTwo = async () => {
    const connect = await fresh();
    return [createStore(await connect()), createStore(await connect())];
  };

  describe(`the store on ${name}`, () => {
    test("parts of runs are read without the rest", async () => {
      const store = await open();
      const misleading = { ...stateOf("图[1]/a"), outputs: { status: "failed" } };
      const steps = [stateOf("图"), stateOf("图[0]/a", "failed"), misleading, stateOf("图2[0]/a")];
      const outbox = ["a", "b", "c"].map((topic) => ({ conversation: "telegram:1", topic, notice: message(topic) }));
      outbox.push({ conversation: "telegram:1", notice: { kind: "reply", message: "hello" } });
      await store.commit({ ...admit(1, {}, { steps, items: [["图", { range: 2 }]] }), outbox });
      await store.commit(admit(2));
      expect((await store.innerKeys("flow-1", "图")).sort()).toEqual(["图[0]/a", "图[1]/a"]);
      expect(await store.innerKeys("flow-1", "图", "failed")).toEqual(["图[0]/a"]);
      expect(await store.innerKeys("flow-1", "图", "done")).toEqual(["图[1]/a"]);
      expect(await store.innerSteps("flow-1", ["图[1]/a"])).toEqual([misleading]);
      expect(await store.mapItems("flow-1", "图")).toEqual({ range: 2 });
      expect((await store.headers(["flow-2", "flow-9"])).map(({ run }) => run.id)).toEqual(["flow-2"]);
      expect((await store.outbox({ topics: ["c", "a"] })).map(({ topic }) => topic)).toEqual(["a", "c"]);
      expect(await store.outbox({ isReply: true })).toMatchObject([{ notice: { message: "hello" } }]);
      expect(await store.countWaiting()).toEqual({ openGates: 0, undelivered: { pending: 4, failed: 0 } });
    });

    test("a run comes back as it was committed, and an outline leaves out what is nested", async () => {
      const store = await open();
      const parts = {
        steps: [stateOf("m"), stateOf("m[0]/a")],
        items: [["m", { range: 1 }]],
        attempts: [{ state: stateOf("m", "failed") }],
      };
      await store.commit({
        ...admit(1, {}, parts),
        blobs: [{ run: "flow-1", hash: "h", bytes: Buffer.from([0, 255]) }],
      });
      const stored = await store.load("flow-1");
      expect(stored).toMatchObject({ run: runOf(1), version: 1, owner: null, items: new Map(parts.items) });
      expect([...stored.steps.keys()].sort()).toEqual(["m", "m[0]/a"]);
      expect([...(await store.load("flow-1", "outline")).steps.keys()]).toEqual(["m"]);
      expect([...(await store.blob("flow-1", "h"))]).toEqual([0, 255]);
      expect([await store.plan("p"), await store.attempts("flow-1")]).toEqual([{ name: "flow" }, parts.attempts]);
    });

    test("a commit of many steps stores each, and a later one replaces only its own", async () => {
      const store = await open();
      const steps = (count, status) => Array.from({ length: count }, (_, at) => stateOf(`m[${at}]/a`, status));
      await store.commit(admit(1, {}, { steps: steps(50, "running") }));
      await store.commit(update(1, 1, {}, { steps: steps(17, "done") }));
      const expected = [...steps(17, "done"), ...steps(50, "running").slice(17)];
      expect((await store.load("flow-1")).steps).toEqual(new Map(expected.map((state) => [state.key, state])));
    });

    test("the log comes back as it was written, even when the clock has gone back", async () => {
      const store = await open();
      const place = (at, step = "m[0]/a") => ({ at, step, round: 2, attempt: 3 });
      const entries = [
        { type: "run", status: "running", ...place(1_900_000_000_000, "") },
        { type: "step", status: "running", ...place(1_900_000_000_005) },
        { type: "output", stream: "stdout", text: "\0done", ...place(1_899_999_000_000) },
        { type: "step", status: "done", resumed: 1, ...place(1_900_000_000_006) },
        { type: "step", status: "pending", error: "", ...place(1_900_000_000_007) },
        { type: "step", status: "running", count: { total: 2, done: 1, failed: 0 }, ...place(1_900_000_000_007, "m") },
      ];
      await store.commit({ ...admit(1), activity: { run: "flow-1", entries } });
      await store.commit({ activity: { run: "flow-1", entries: entries.slice(1, 2) } });
      expect(await store.activity("flow-1", { after: 0, limit: 5 })).toEqual([
        ...entries.map((entry) => ({ ...entry, seq: 1 })),
        { ...entries[1], seq: 2 },
      ]);
    });

    test("of commits on one version exactly one wins, and the others leave nothing", async () => {
      const stores = await openTwo();
      await stores[0].commit(admit(1));
      const tries = [0, 1, 2, 3].map((at) =>
        stores[at % 2].commit({
          ...update(1, 1),
          key: `k${at}`,
          outbox: [{ conversation: "c:1", notice: message(`${at}`) }],
        }),
      );
      const answers = await Promise.all(tries);
      expect(answers.toSorted()).toEqual(["committed", "conflict", "conflict", "conflict"]);
      expect(await stores[1].outbox({})).toMatchObject([{ notice: { text: `${answers.indexOf("committed")}` } }]);
      expect(await stores[1].seen(`k${answers.indexOf("conflict")}`)).toBeUndefined();
    });

    test("an inbox key counts once", async () => {
      const store = await open();
      expect([await store.commit({ ...admit(1), key: "k" }), await store.commit({ ...admit(2), key: "k" })]).toEqual([
        "committed",
        "duplicate",
      ]);
      expect([await store.seen("k"), await store.header("flow-2")]).toEqual([{ run: "flow-1" }, undefined]);
    });

    test("a workspace has one holder, and the next in line is found once it is free", async () => {
      const store = await open();
      const workspace = "/shared";
      await store.commit(admit(1, { workspace, status: "waiting", wakeAt: 50 }));
      expect(await store.commit(admit(2, { workspace }))).toBe("conflict");
      for (const number of [2, 3]) await store.commit(admit(number, { workspace, status: "queued" }));
      expect(await store.admission("flow", workspace)).toEqual({ lastNumber: 3, holder: "flow-1", queued: 2 });
      expect([await store.unattended(49), await store.unattended(50)]).toEqual([
        { runs: [], nextWakeAt: 50 },
        { runs: ["flow-1"], nextWakeAt: 50 },
      ]);
      expect(await store.nextInLine(workspace)).toBeUndefined();
      await store.commit(update(1, 1, { workspace, status: "done" }));
      expect([await store.nextInLine(workspace), await store.nextInLine("/other")]).toEqual(["flow-2", undefined]);
      expect((await store.unattended(0)).runs).toEqual(["flow-2"]);
    });

    test("runs are filtered, paged and counted", async () => {
      const store = await open();
      for (const number of [1, 2, 3]) await store.commit(admit(number, { status: number === 2 ? "waiting" : "done" }));
      const ids = async (query) => (await store.runs({ limit: 10, ...query })).map(({ run }) => run.id);
      expect(await ids({ statuses: ["done"], conversation: "telegram:-5" })).toEqual(["flow-3", "flow-1"]);
      expect([await ids({ before: "flow-3", limit: 1 }), await ids({ workflow: "other" })]).toEqual([["flow-2"], []]);
      expect(await store.latestRuns()).toMatchObject([{ id: "flow-3" }]);
      expect(await store.countRuns()).toContainEqual({ workflow: "flow", status: "done", count: 2 });
    });

    test("an outbox message rewritten while it was being sent stays pending, with its receipt", async () => {
      const store = await open();
      await store.commit({ outbox: [{ conversation: "c:1", topic: "t", notice: message("one") }] });
      const [entry] = await store.outbox({ status: "pending" });
      await store.commit({ rewrites: [{ topic: "t", notice: message("two") }] });
      await store.settle(entry, { status: "sent", attempts: 1, receipt: { id: 9 } });
      expect(await store.outbox({ topic: "t" })).toMatchObject([
        { status: "pending", receipt: { id: 9 }, notice: { text: "two" } },
      ]);
      expect(await store.pendingConversations()).toEqual(["c:1"]);
    });

    test("a moved conversation takes its runs and outbox messages along", async () => {
      const store = await open();
      await store.commit({
        ...admit(1),
        outbox: [
          { conversation: "telegram:-5", notice: message("x") },
          { conversation: "telegram:-55", notice: message("y") },
        ],
      });
      await store.moveConversation("telegram:-5", "telegram:-100");
      expect((await store.header("flow-1")).run).toMatchObject({
        audience: ["telegram:-100"],
        trigger: { conversation: "telegram:-100" },
      });
      expect((await store.pendingConversations()).sort()).toEqual(["telegram:-100", "telegram:-55"]);
    });

    test("records are ordered, expire, and can be set on a condition", async () => {
      const store = await open();
      const put = (key, value, more) => store.commit({ records: [{ space: "s", key, value, ...more }] });
      expect([
        await put("a", 1, { expected: null }),
        await put("a", 2, { expected: null }),
        await put("a", 3, { expected: 1 }),
      ]).toEqual(["committed", "conflict", "committed"]);
      await put("B", 4, { expiresAt: 10 });
      expect(await store.records("s")).toEqual([
        { key: "B", value: 4 },
        { key: "a", value: 3 },
      ]);
      await store.pruneAged(10, 0);
      expect(await store.records("s", { descending: true })).toEqual([{ key: "a", value: 3 }]);
    });

    test("pruning frees old runs whole, and spares the live and the undelivered", async () => {
      const store = await open();
      for (const number of [1, 2, 3, 4]) {
        const outbox = number === 2 ? [{ conversation: "c:1", run: "flow-2", notice: message("x") }] : [];
        const blobs = [{ run: `flow-${number}`, hash: "h", bytes: Buffer.from("x") }];
        await store.commit({ ...admit(number, { status: number === 1 ? "waiting" : "done" }), outbox, blobs });
      }
      await store.pruneRuns("flow", { keep: 1, endedBy: Date.now() });
      expect((await store.runs({ limit: 9 })).map(({ run }) => run.id)).toEqual(["flow-4", "flow-2", "flow-1"]);
      expect(await store.blob("flow-3", "h")).toBeUndefined();
    });

    test("totals add up by day, and a cost stays unknown until one is reported", async () => {
      const store = await open();
      const total = {
        workflow: "flow",
        person: "cron",
        runs: 1,
        failures: 0,
        ms: 5,
        inputTokens: 2 ** 31,
        outputTokens: 1,
      };
      for (const usd of [undefined, 0.25, undefined, 0.5])
        await store.commit({
          totals: [
            { ...total, agent: "priced", usd },
            { ...total, agent: "unpriced" },
          ],
        });
      const totals = await store.totals("2000-01-01");
      const sum = (agent, field) => totals.reduce((all, one) => all + ((one.agent === agent && one[field]) || 0), 0);
      expect([sum("priced", "usd"), sum("priced", "inputTokens"), sum("unpriced", "runs")]).toEqual([0.75, 2 ** 33, 4]);
      expect(totals.find(({ agent }) => agent === "unpriced").usd).toBeUndefined();
    });

    test("a message is left out while a record has the value that it names", async () => {
      const store = await open();
      for (const value of ["a", "a", "b"]) {
        const unless = { space: "told", key: "k", value };
        await store.commit({ outbox: [{ conversation: "c:1", notice: message(value), unless }], records: [unless] });
      }
      expect((await store.outbox({})).map(({ notice }) => notice.text)).toEqual(["a", "b"]);
    });

    test("a lock has one holder until its store closes, and others hear of a commit", async () => {
      const [first, second] = await openTwo();
      const worker = await first.enlist();
      let changes = 0;
      second.watch(() => changes++);
      expect([await first.hold("bot"), await second.hold("bot"), await second.isAlive(worker)]).toEqual([
        true,
        false,
        true,
      ]);
      const before = changes;
      await first.commit({ events: [{ name: "e" }] });
      await expect.poll(() => changes).toBeGreaterThan(before);
      expect(await second.events(5)).toMatchObject([{ event: { name: "e" } }]);
      await first.close();
      await expect.poll(() => second.hold("bot")).toBe(true);
    });
  });

  knowledgeContract(name, fresh);
}
