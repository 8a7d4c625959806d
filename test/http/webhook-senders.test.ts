import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { THE_OPERATOR } from "../../src/operations/caller.js";
import { RepeatedEntries } from "../../src/triggers/repeated-entries.js";
import { verify } from "../../src/triggers/webhook-senders.js";
import { workflow } from "../support/app.js";
import { writeFiles } from "../support/home.js";
import { openServer, script } from "./server.js";

const secretOf = (key) => `whsec_${Buffer.from(key).toString("base64")}`;
const SECRET = secretOf("a-key-of-thirty-two-bytes-or-so!");
const webhook = { secret: SECRET };
const CONFIG = { config: { webhooks: { ci: webhook } } };
const FORM = { "content-type": "application/x-www-form-urlencoded" };
const hex = (secret, text) => createHmac("sha256", secret).update(text).digest("hex");
const now = () => Math.floor(Date.now() / 1000);

const standard = (prefix) => (body, id, secret, time) => ({
  [`${prefix}-id`]: id,
  [`${prefix}-timestamp`]: String(time),
  [`${prefix}-signature`]: `v1,b2xk v1,${createHmac("sha256", Buffer.from(secret.slice(6), "base64"))
    .update(`${id}.${time}.${body}`)
    .digest("base64")}`,
});
const SENDERS = {
  github: (body, id, secret) => ({
    "x-hub-signature-256": `sha256=${hex(secret, body)}`,
    "x-github-delivery": id,
    "x-github-event": "paid",
  }),
  gitea: (body, id, secret) => ({
    "x-gitea-signature": hex(secret, body),
    "x-gitea-delivery": id,
    "x-gitea-event": "paid",
  }),
  gitlab: (_body, id, secret) => ({ "x-gitlab-token": secret, "idempotency-key": id, "x-gitlab-event": "paid" }),
  standard: standard("webhook"),
  svix: standard("svix"),
  stripe: (body, _id, secret, time) => ({
    "stripe-signature": `t=${time},v1=00,v1=${hex(secret, `${time}.${body}`)},v0=00`,
  }),
  slack: (body, _id, secret, time) => ({
    "x-slack-signature": `v0=${hex(secret, `v0:${time}:${body}`)}`,
    "x-slack-request-timestamp": String(time),
  }),
};
const SIGN_THE_TIME = ["standard", "svix", "stripe", "slack"];

/** `direct` has a webhook trigger, and `heard` listens to the config's webhook. */
async function open(run = "true") {
  const listener = (name, trigger) =>
    workflow(name, [script("s", run)], { triggers: [trigger], concurrency: "parallel" });
  const server = await openServer(
    { ...listener("direct", { webhook }), ...listener("heard", { event: "webhook.ci" }) },
    CONFIG,
  );
  async function call(name, sender, id, { secret = SECRET, time = now(), headers = {}, ...more } = {}) {
    const body = more.body ?? JSON.stringify({ id, event_id: id, type: "paid" });
    const signed = { authorization: undefined, ...SENDERS[sender](body, id, secret, time), ...headers };
    return server.post(`/hooks/${name}`, more.sent ?? body, signed);
  }
  return { ...server, call };
}

const rows = async (app) =>
  (await app.operations.as(THE_OPERATOR).admin.hookLog(99))
    .reverse()
    .map(({ hook, outcome, detail }) => `${hook} ${outcome}: ${detail}`);

test.each(Object.keys(SENDERS))(
  "%s is taken once, and only with the secret, as a trigger and as an event",
  async (sender) => {
    const { app, call, get, reach } = await open();
    for (const name of ["direct", "ci"]) {
      const status = async (...rest) => (await call(name, sender, ...rest)).status;
      expect(await status("one", { secret: secretOf("another-key-of-about-that-length") })).toBe(401);
      if (sender !== "gitlab") expect(await status("one", { sent: "{}" })).toBe(401);
      const taken = sender === "slack" ? 200 : 202;
      expect([await status("one"), await status("one", { time: now() - 5 }), await status("two")]).toEqual([
        taken,
        200,
        taken,
      ]);
      if (!SIGN_THE_TIME.includes(sender)) continue;
      expect(await status("one", { headers: { "idempotency-key": "new" } })).toBe(200);
      for (const time of [now() - 310, now() + 310, "soon"]) expect(await status("three", { time })).toBe(401);
      expect(await rows(app)).toContainEqual(expect.stringMatching(`^${name} failed: .*over 5 minutes from now`));
    }
    expect((await reach("direct-0002", "done")).trigger).toMatchObject({ payload: { id: "two" } });
    expect((await app.engine.view("direct-0002")).trigger.event).toBe("paid");
    await reach("heard-0002", "done");
    expect(await get("/api/runs")).toHaveLength(4);
  },
);

test("the published examples of Standard Webhooks and GitHub verify", () => {
  const headers = {
    "webhook-id": "msg_p5jXN8AQM9LWM0D4loKWxJek",
    "webhook-timestamp": "1614265330",
    "webhook-signature": "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
  };
  const secret = ["whsec", "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"].join("_");
  expect(verify({ headers, body: Buffer.from('{"test": 2432232314}') }, secret, 1614265330_000)).toBeTypeOf("object");
  const hub = { "x-hub-signature-256": "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17" };
  expect(verify({ headers: hub, body: Buffer.from("Hello, World!") }, "It's a Secret to Everybody")).toBeTypeOf(
    "object",
  );
});

test("a secret that is not base64 is not taken for an empty key", () => {
  const call = { headers: SENDERS.standard("{}", "one", "whsec_", now()), body: Buffer.from("{}") };
  for (const secret of ["一个很长的中文密钥", "whsec_"]) expect(verify(call, secret)).toMatch("wrong");
});

test("Slack's URL check is answered, and its commands and Gitea's forms are read", async () => {
  const { call, reach } = await open();
  const check = JSON.stringify({ type: "url_verification", challenge: "abc" });
  expect((await call("direct", "slack", "", { body: check })).body.challenge).toBe("abc");
  const command = await call("direct", "slack", "", { body: "token=old&command=%2Fship&text=a+b", headers: FORM });
  expect(command).toMatchObject({ status: 200, text: "" });
  expect((await reach("direct-0001", "done")).trigger.payload).toEqual({ command: "/ship", text: "a b" });
  const body = '{"ref":"a b"}';
  await call("direct", "gitea", "one", { body, sent: String(new URLSearchParams({ payload: body })), headers: FORM });
  expect((await reach("direct-0002", "done")).trigger.payload).toEqual({ ref: "a b" });
});

test.each([
  ["direct", "direct"],
  ["ci", "heard"],
])(
  "GitHub's Redeliver to %s starts a failed run's workflow again, and a sender's own retry does not",
  async (name, started) => {
    const { app, call, get, reach } = await open('test -e "$HOME/mended"');
    await call(name, "github", "one");
    await reach(`${started}-0001`, "partial-failed");
    await call(name, "stripe", "two");
    await reach(`${started}-0002`, "partial-failed");
    expect((await call(name, "stripe", "two")).body.outcome).toBe("duplicate");
    expect((await call(name, "github", "one")).status).toBe(202);
    await reach(`${started}-0003`, "partial-failed");
    writeFiles(app.config.home, { mended: "" });
    await Promise.all([call(name, "github", "one"), call(name, "github", "one")]);
    await reach(`${started}-0004`, "done");
    expect((await call(name, "github", "one")).body.outcome).toBe("duplicate");
    expect(await get("/api/runs")).toHaveLength(4);
  },
);

test("every kind of refusal has a row, and the rest of a flood is counted", async () => {
  const { app, call, send } = await open();
  for (let count = 0; count < 20; count++) {
    await call("ci", "gitlab", "one", { secret: `wrong-${count}` });
    await call(`guess-${count}`, "gitlab", "one");
  }
  await call("direct", "gitlab", "one", { body: `"${"x".repeat(2 ** 20)}"` });
  await call("direct", "gitlab", "one", { body: "[".repeat(200) });
  await call("direct", "gitlab", "one", { headers: { host: "hooks.example" } });
  await send("GET", "/hooks/direct");
  await app.triggers.close();
  expect((await rows(app)).map((row) => row.replace(" failed: a call was refused, because", ":"))).toEqual([
    "ci: its signature or token is wrong",
    "guess-0: no workflow has that name",
    "direct: its body is over the limit of 1 MiB",
    "direct: its body is nested over 100 levels deep",
    'direct: its Host is not in "http.allowedHosts" in cuegate.yaml',
    "direct: it was not a POST",
    "ci: its signature or token is wrong (19 more like it)",
    "guess-19: no workflow has that name (19 more like it)",
  ]);
});

test("a day's flood takes a few dozen rows, which count every call", () => {
  const entries = new RepeatedEntries({ entry: ({ detail }) => detail });
  const written = [];
  for (let second = 0; second < 86_400; second++) {
    written.push(...entries.add("kind", { detail: "refused" }, second * 1000), ...entries.due(second * 1000));
  }
  written.push(...entries.due(Number.POSITIVE_INFINITY));
  expect(written.length).toBeLessThan(36);
  expect(written.reduce((sum, row) => sum + Number(/\d+/.exec(row) ?? 1), 0)).toBe(86_400);
});

test("an event that a waiting run uses is not logged as unheard, and one that comes after the run is", async () => {
  const files = workflow("w", [{ id: "ci", kind: "wait", event: "webhook.ci" }]);
  const { app, post, reach } = await openServer(files, { config: { ...CONFIG.config, admins: ["telegram:1"] } });
  const call = () => post("/hooks/ci", {}, { authorization: `Bearer ${SECRET}` });
  await app.run("w");
  await call();
  const { finishedAt } = await reach("w-0001", "done");
  await expect.poll(Date.now).toBeGreaterThan(new Date(finishedAt).getTime());
  await call();
  await expect
    .poll(() => rows(app))
    .toEqual([" fired: passed to the runs that wait for it", " skipped: no hook or trigger listens for it"]);
  expect((await app.store.outbox({})).filter(({ notice }) => notice.kind === "message")).toEqual([]);
});
