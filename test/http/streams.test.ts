import { expect, test } from "vitest";
import { jsonBytes, jsonPieces } from "../../src/system/json-pieces.js";
import { openApp, workflow } from "../support/app.js";
import { writeFiles } from "../support/home.js";
import { gate, openServer, REVIEWED } from "./server.js";

test("a run's stream starts with how it stands, follows it, and closes when it ends", async () => {
  const { post, run, listen } = await openServer(workflow("post", REVIEWED));
  const { id } = await run("post", "waiting");
  const { events, ended } = await listen(`/api/runs/${id}/events`);
  await expect.poll(events).toMatchObject([{ event: "run", data: { status: "waiting", gates: [{ round: 1 }] } }]);
  await post(`/api/runs/${id}/decisions`, { choice: "approve", round: 1 });
  await ended;
  const ending = [
    { event: "run", data: { status: "done", result: "shipped" } },
    { event: "end", data: { id, status: "done" } },
  ];
  expect(events().slice(-2)).toMatchObject(ending);
  const late = await listen(`/api/runs/${id}/events`);
  await late.ended;
  expect(late.events()).toMatchObject(ending);
});

test("a long result comes whole in a reply and down a stream, wherever its characters fall", async () => {
  const result = `x${'😀"\n\\é'.repeat(30_000)}`;
  const steps = [{ id: "print", kind: "script", run: "cat long" }];
  const { run, listen } = await openServer({ ...workflow("long", steps), "workspaces/long/long": result });
  const done = await run("long", "done");
  expect(done.result === result).toBe(true);
  const { events, ended } = await listen(`/api/runs/${done.id}/events`);
  await ended;
  expect(events().map(({ event, data }) => [event, data.result === result])).toEqual([
    ["run", true],
    ["end", false],
  ]);
});

test("JSON is made in small pieces, however long its texts are", () => {
  const value = { a: ["y\n".repeat(500_000), 1], b: "short", c: { d: `x${"😀".repeat(100_000)}` } };
  const pieces = [...jsonPieces(value)];
  expect(JSON.parse(pieces.join(""))).toEqual(value);
  expect(String(jsonBytes(value))).toBe(pieces.join(""));
  expect(Math.max(...pieces.map(({ length }) => length))).toBeLessThan(50_000);
});

test("a stream shows what another process does to the run", async () => {
  const { run, listen, home } = await openServer(workflow("gated", [gate()]));
  const { id } = await run("gated", "waiting");
  const { events, ended } = await listen(`/api/runs/${id}/events`);
  await expect.poll(events).toHaveLength(1);
  const other = await openApp({}, { home, start: false });
  await other.engine.send({ type: "cancel", run: id, by: { id: "operator", operator: true } });
  await ended;
  expect(events().at(-1)).toEqual({ event: "end", data: { id, status: "cancelled" } });
});

test("the change stream names runs, notices files and switches, and ends when the server closes", async () => {
  const { post, run, listen, home, server } = await openServer(workflow("gated", [gate()]));
  const { events, ended } = await listen("/api/stream");
  const broad = () => events().filter(({ data }) => data.anything).length;
  await expect.poll(broad).toBe(1);
  await run("gated", "waiting");
  await expect.poll(() => events().flatMap(({ data }) => data.runs)).toContain("gated-0001");
  for (const act of [() => writeFiles(home, workflow("added", [gate()])), () => post("/api/workflows/gated/toggle")]) {
    const before = broad();
    await act();
    await expect.poll(broad).toBeGreaterThan(before);
  }
  await server.close();
  await ended;
});

test("a stream ends when the session that opened it does", async () => {
  const { post, send, listen, token } = await openServer();
  const { headers } = await post("/api/session", { code: token });
  const asBrowser = { authorization: undefined, cookie: headers["set-cookie"].split(";")[0] };
  const { events, ended } = await listen("/api/stream", asBrowser);
  await expect.poll(events).toHaveLength(1);
  await send("DELETE", "/api/session", undefined, asBrowser);
  await ended;
  expect(events()).toHaveLength(1);
});
