import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { held } from "../chat/stage.js";
import { gate, openServer, script } from "../http/server.js";
import { connectMcp } from "../mcp/client.js";
import { openApp, workflow } from "../support/app.js";
import { builtCommand, cuegate, cuegateJson } from "../support/command.js";
import { makeHome, writeFiles } from "../support/home.js";

const SECRET = "sk-very-secret-value-123";
const talking = script(
  "talk",
  'echo one; echo careful >&2; until [ -e "$HOME/released" ]; do sleep 0.05; done; printf two',
);

test("cuegate logs -f prints a run's output while it runs, and ends when the run does", async () => {
  const app = await openApp(workflow("flow", [talking]));
  const { home } = app.config;
  const running = app.run("flow");
  await expect.poll(() => app.engine.view("flow-0001")).toBeDefined();
  const follower = cuegate(home, ["logs", "flow-0001", "-f"]);
  await expect.poll(follower.output).toContain("talk | one");
  writeFiles(home, { released: "" });
  await running;
  const { exitCode, stdout } = await follower;
  const lines = stdout.split("\n").map((line) => line.slice("00:00:00 ".length));
  expect(exitCode).toBe(0);
  expect(lines).toContain("talk ! careful");
  expect(lines.slice(-3)).toEqual(["talk | two", "talk done", "run done"]);
  expect((await cuegate(home, ["logs", "flow-0001"])).stdout).toBe(stdout);
  expect((await cuegateJson(home, ["logs", "flow-0001"])).at(-1)).toMatchObject({ type: "run", status: "done" });
  expect((await cuegate(home, ["show", "flow-0001"])).stdout).toMatch(
    /standard error\s+careful.*Activity.*talk \| one/s,
  );
  expect((await cuegate(home, ["logs", "flow-0002"])).exitCode).toBe(2);
});

test("the command line prints each step once, with the observations inside a map, and nothing again after a gate", async () => {
  const each = {
    id: "each",
    kind: "map",
    over: ["a", "b"],
    do: [script("item", 'echo "saw $WF_ITEM"', { observe: { label: "Seen" } })],
  };
  const home = makeHome(workflow("flow", [each, gate(), script("last", "echo end")]));
  const { stderr } = await cuegate(home, ["run", "flow"]);
  expect(stderr.match(/✓ each.*2\/2|saw [ab]/g).toSorted()).toEqual(["saw a", "saw b", expect.stringContaining("2/2")]);
  const rest = (await cuegate(home, ["approve", "flow-0001"])).stderr;
  expect(rest.match(/^[✓▸] \w+/gm)).toEqual(["✓ review", "▸ last", "✓ last"]);
});

test("HTTP gives a run's log in pages, and as a stream that a client can take up again", async () => {
  const { get, post, listen, home, token } = await openServer(workflow("flow", [talking]));
  await post("/api/workflows/flow/execute");
  const live = await listen("/api/runs/flow-0001/events?after=0");
  const entriesOf = ({ events }) => events().flatMap(({ event, data }) => (event === "activity" ? data : []));
  await expect.poll(() => entriesOf(live)).toContainEqual(expect.objectContaining({ text: "one\n" }));
  writeFiles(home, { released: "" });
  await live.ended;
  const all = await get("/api/runs/flow-0001/activity");
  expect(entriesOf(live)).toEqual(all);
  const first = await get("/api/runs/flow-0001/activity?limit=1");
  const rest = await get(`/api/runs/flow-0001/activity?after=${first[0].seq}`);
  expect([rest.length > 0, ...first, ...rest]).toEqual([true, ...all]);
  const headers = { authorization: `Bearer ${token}`, "last-event-id": String(first[0].seq) };
  const again = await listen("/api/runs/flow-0001/events?after=0", headers);
  await again.ended;
  expect(entriesOf(again)).toEqual(rest);
});

test("an MCP host that asks for progress is told which step is running", async () => {
  const home = makeHome(workflow("flow", [held("wait")]));
  const { client } = await connectMcp(builtCommand, home);
  onTestFinished(() => client.close());
  const onprogress = ({ message }) => message === "wait: running" && writeFiles(home, { released: "" });
  const call = { name: "cuegate_run", arguments: { workflow: "flow", wait: 30 } };
  expect((await client.callTool(call, undefined, { onprogress })).structuredContent.status).toBe("done");
});

test("a secret passes between steps, and leaves through no view, log or hook payload", async () => {
  const steps = [
    script("read", `echo ${SECRET.slice(0, 5)}"${SECRET.slice(5)}"`),
    script("count", 'printf %s "$WF_STEP_READ_RESULT" | wc -c'),
  ];
  const app = await openApp({ ".env": `SHOP_TOKEN=${SECRET}\n`, ...workflow("flow", steps) }, { start: false });
  const { home } = app.config;
  const run = await app.run("flow");
  expect([run.steps[0].result, Number(run.result)]).toEqual(["[redacted]", SECRET.length]);
  await cuegate(home, ["hook", "go"], { input: JSON.stringify({ key: SECRET }) });
  const printed = await Promise.all(["show", "logs"].map((command) => cuegate(home, [command, run.id])));
  const left = [await app.engine.activity(run.id), printed.map(({ stdout }) => stdout)];
  expect(JSON.stringify(left)).not.toContain(SECRET);
  const stored = ["cuegate.db", "cuegate.db-wal"].map((name) => readFileSync(join(home, name), "latin1")).join();
  expect([stored.includes('"name":"go"'), stored.includes(SECRET)]).toEqual([true, false]);
});

test("a conversation that only hears a run's result sees its status, and none of its drafts", async () => {
  const steps = [script("draft", "echo the draft"), gate({ summary: "{{steps.draft.result}}" })];
  const app = await openApp(workflow("flow", steps, { notify: "chat:room", triggers: [{ event: "go" }] }));
  await app.emit("go", { text: "the draft" });
  await expect.poll(() => app.engine.view("flow-0001")).toMatchObject({ status: "waiting" });
  const reader = app.operations.as({ user: { id: "chat:ann" }, conversation: "chat:room", authorised: true });
  const queries = ["view", "run", "activity", "attempts", "deliveries", "plan"];
  const answers = await Promise.all([...queries.map((query) => reader[query]("flow-0001")), reader.runs({ limit: 9 })]);
  expect(answers[0]).toMatchObject({ status: "waiting", gates: [] });
  expect(JSON.stringify(answers)).not.toContain("the draft");
});
