import { createHmac } from "node:crypto";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { workflow } from "../support/app.js";
import { gate, openServer, script } from "./server.js";

const SECRET = "a-webhook-secret";
const webhook = { secret: "${HOOK}" };
const FILES = {
  ".env": `HOOK=${SECRET}\n`,
  ...workflow("deploy", [script("say", 'echo "$WF_INPUT_REPO $WF_INPUT_MESSAGE"')], {
    inputs: [{ name: "repo", required: true }, { name: "message" }, { name: "id", type: "int" }],
    triggers: [
      {
        webhook,
        when: { ref: "refs/heads/main" },
        inputs: {
          id: "{{trigger.payload.repository.id}}",
          repo: "{{trigger.payload.repository.full_name}}",
          message: "{{trigger.payload.head_commit.message}}",
        },
      },
    ],
  }),
  ...workflow("审批", [gate()], { triggers: [{ webhook }] }),
  ...workflow("manual", [gate()]),
};
const REVIEW = `/hooks/${encodeURIComponent("审批")}`;
const BEARER = { authorization: `Bearer ${SECRET}` };

const push = (ref = "refs/heads/main") =>
  JSON.stringify(
    {
      ref,
      before: "0".repeat(40),
      after: "a".repeat(40),
      repository: { id: 1, full_name: "acme/shop", private: true },
      pusher: { name: "ci" },
      head_commit: { id: "a".repeat(40), message: "修复 $(date) {{run.id}}" },
    },
    null,
    2,
  );

const github = (body, more = {}, secret = SECRET) => ({
  authorization: undefined,
  "content-type": "application/json",
  "x-github-event": "push",
  "x-github-delivery": "delivery-1",
  "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
  ...more,
});

test("a signed GitHub push starts a run with its payload as inputs, and a redelivery starts no other", async () => {
  const { post, get, reach } = await openServer(FILES);
  const first = await post("/hooks/deploy", push(), github(push()));
  expect(first).toMatchObject({ status: 202, body: { outcome: "started", id: "deploy-0001" } });
  expect(await reach("deploy-0001", "done")).toMatchObject({
    result: "acme/shop 修复 $(date) {{run.id}}",
    trigger: { source: "webhook", payload: { ref: "refs/heads/main" } },
  });
  const again = await post("/hooks/deploy", push(), github(push()));
  expect(again).toMatchObject({ status: 200, body: { outcome: "duplicate", id: "deploy-0001" } });
  expect(await get("/api/runs")).toHaveLength(1);
});

test("a configured webhook becomes one event, which ends a run's wait", async () => {
  const wait = { id: "ci", kind: "wait", event: "webhook.ci", match: { ref: "refs/heads/main" } };
  const files = { ".env": FILES[".env"], ...workflow("w", [wait], { result: "{{steps.ci.payload.pusher.name}}" }) };
  const { app, post, reach } = await openServer(files, { config: { webhooks: { ci: webhook } } });
  await app.run("w");
  const answers = [];
  for (const [body, headers] of [
    [push(), github(push(), {}, "another-secret")],
    [push(), github(push(), { "x-github-event": "ping" })],
    ["{", github("{")],
    [push(), github(push())],
    [push(), github(push())],
  ]) {
    const { status, body: said } = await post("/hooks/ci", body, headers);
    answers.push(`${status} ${said.outcome ?? said.refused}`);
  }
  expect(answers).toEqual(["401 unauthorised", "200 ignored", "400 malformed", "202 stored", "200 duplicate"]);
  expect(await reach("w-0001", "done")).toMatchObject({ result: "ci" });
  expect([app.config.secrets.includes(SECRET), app.config.childEnv.HOOK]).toEqual([true, undefined]);
});

test("GitHub's form encoding works too", async () => {
  const { post } = await openServer(FILES);
  const body = String(new URLSearchParams({ payload: push() }));
  const headers = github(body, { "content-type": "application/x-www-form-urlencoded" });
  expect((await post("/hooks/deploy", body, headers)).status).toBe(202);
});

test("a ping, and a push that fails the conditions, succeed and start nothing", async () => {
  const { post, get } = await openServer(FILES);
  const ping = await post("/hooks/deploy", "{}", github("{}", { "x-github-event": "ping" }));
  const other = await post("/hooks/deploy", push("refs/heads/wip"), github(push("refs/heads/wip")));
  expect([ping, other]).toMatchObject(Array(2).fill({ status: 200, body: { outcome: "ignored" } }));
  expect(await get("/api/runs")).toEqual([]);
});

test("calls to a busy workflow queue up to the limit, and those with one key count once", async () => {
  const { post, get } = await openServer(FILES, { config: { limits: { queuedRuns: 1 } } });
  const call = (key) => post(REVIEW, {}, { ...BEARER, "idempotency-key": key });
  const racing = await Promise.all([call("a"), call("a"), call("a")]);
  expect(racing.map(({ status }) => status).sort()).toEqual([200, 200, 202]);
  expect((await call("b")).body).toMatchObject({ id: "审批-0002", status: "queued" });
  expect(await call("c")).toMatchObject({ status: 429, body: { refused: "queue-full" } });
  expect(await get("/api/runs")).toHaveLength(2);
});

test("each kind of bad call gets its status, and none starts anything", async () => {
  const { post, send, get, token } = await openServer(FILES);
  const big = JSON.stringify({ text: "x".repeat(1024 * 1024) });
  const mistyped = JSON.stringify({ ref: "refs/heads/main", repository: { id: "one" } });
  const calls = {
    "wrong secret": [401, "/hooks/deploy", push(), github(push(), {}, "another-secret")],
    "altered body": [401, "/hooks/deploy", `${push()} `, github(push())],
    "cut signature": [401, "/hooks/deploy", push(), github(push(), { "x-hub-signature-256": "sha256=" })],
    "no credentials": [401, REVIEW, {}, { authorization: undefined }],
    "the API's token": [401, REVIEW, {}, { authorization: `Bearer ${token}` }],
    "no such workflow": [401, "/hooks/nothing", {}, BEARER],
    "no such trigger": [401, "/hooks/manual", {}, BEARER],
    "a path for a name": [401, "/hooks/..%2Fworkflows%2Fdeploy", {}, BEARER],
    "a broken escape": [401, "/hooks/%E0%A4%A", {}, BEARER],
    "malformed JSON": [400, REVIEW, "{nope", BEARER],
    oversized: [413, REVIEW, big, BEARER],
    "oversized, in chunks": [413, REVIEW, Readable.from([big]), BEARER],
    "a mistyped input": [400, "/hooks/deploy", mistyped, github(mistyped)],
  };
  for (const [what, [status, ...call]] of Object.entries(calls)) {
    expect([what, (await post(...call)).status]).toEqual([what, status]);
  }
  expect(await send("GET", REVIEW, undefined, BEARER)).toMatchObject({ status: 405, headers: { allow: "POST" } });
  await post("/api/workflows/deploy/toggle");
  expect(await post("/hooks/deploy", push(), github(push()))).toMatchObject({
    status: 409,
    body: { refused: "disabled" },
  });
  expect(await get("/api/runs")).toEqual([]);
});
