import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { writeFiles } from "../support/home.js";
import { call, decide, fileIn, gate, isRunning, map, script, statusesOf, stepOf } from "../support/steps.js";

const runOf = async (steps, { inputs, files, options, ...fields } = {}) =>
  (
    await openApp({ ...workflow("flow", steps, { ...fields, inputs: Object.keys(inputs ?? {}) }), ...files }, options)
  ).run("flow", inputs);

test("a script gets values only as variables, in the workspace, with stdin closed", async () => {
  const text = `it's $(touch x) "y" {{input.z}}`;
  const steps = [
    script("make-it", `echo '{"n": 3, "tags": ["a"]}'`, { outputs: { n: "int", tags: "list" } }),
    script(
      "use",
      'cat; printf "%s|" "$WF_INPUT_THE_TEXT" "$WF_CONFIG_SIZE" "$WF_STEP_MAKE_IT_N" "$WF_STEP_MAKE_IT_TAGS" "$WF_RUN_ID" "$WF_RUN_DIR" "$PWD"; ls "$WF_OBSERVE_DIR"',
    ),
  ];
  const run = await runOf(steps, { inputs: { "the-text": text }, config: { size: 5 } });
  expect(run.result).toBe(`${text}|5|3|["a"]|flow-0001|${run.workspace}|${run.workspace}|`);
  expect(existsSync(join(run.workspace, "x"))).toBe(false);
});

test("a script sees the steps that it waits for, and no others", async () => {
  const steps = [
    script("a", "echo 1"),
    script("b", "echo 2", { dependsOn: "a" }),
    script("other"),
    script("c", "env | grep ^WF_STEP | sort", { dependsOn: "b" }),
  ];
  expect((await runOf(steps)).result).toBe("WF_STEP_A_RESULT=1\nWF_STEP_B_RESULT=2");
});

test("the bot's own secrets stay out of a script, and one that is let through is blanked", async () => {
  const env = {
    TELEGRAM_BOT_TOKEN: "123:telegram-secret",
    OPENAI_API_KEY: "sk-openai-secret",
    DEPLOY_TOKEN: "deploy-secret",
    PLAIN: "seen",
  };
  const files = { "cuegate.yaml": { passEnv: ["DEPLOY_TOKEN"] }, ".env": "OTHER=from-dotenv" };
  const run = await runOf(
    [script("a", 'env; echo "${#DEPLOY_TOKEN}"'), script("b", 'echo "$DEPLOY_TOKEN" >&2; exit 1')],
    { files, options: { env } },
  );
  expect(stepOf(run, "a").result).toMatch(/PLAIN=seen[\s\S]*\n13$/);
  expect(JSON.stringify(run)).not.toMatch(/-secret|from-dotenv/);
});

test("a failure gives the status and the tail of stderr, and skips only what depends on it", async () => {
  const steps = [
    script("c", "true", { dependsOn: "b" }),
    script("b", "true", { dependsOn: "a" }),
    script("a", "seq 100000 >&2; echo '{}'; exit 3"),
    script("d"),
  ];
  const run = await runOf(steps);
  expect(statusesOf(run)).toEqual({ a: "failed", b: "skipped", c: "skipped", d: "done" });
  expect(run.status).toBe("partial-failed");
  expect(stepOf(run, "a").error).toMatch(/^the script exited with status 3: [\s\S]{1,2000}100000$/);
});

test("a long result is whole, and is saved as a file too", async () => {
  const run = await runOf([script("big", `printf '{"text": "%06000d"}' 7`, { outputs: { text: "str" } })]);
  expect(run.result).toBe(`{"text": "${"7".padStart(6000, "0")}"}`);
  expect(stepOf(run, "big").outputs.text).toHaveLength(6000);
  expect(fileIn(run, ".results/big.txt")).toBe(run.result);
});

test.each([
  ["too long", "周".repeat(50_000), "has 150000 bytes"],
  ["with a NUL", "a\0b", "holds a NUL"],
])("a value %s for a variable stops a script that names it, and comes whole as a file", async (_, value, cause) => {
  const steps = [
    call("big", "big"),
    script("named", 'touch ran; echo "$WF_STEP_BIG_RESULT"'),
    script("filed", 'cat "$WF_STEP_BIG_FILE"'),
  ];
  const run = await runOf(steps, { options: { capabilities: { big: () => value } } });
  expect(stepOf(run, "named").error).toMatch(new RegExp(`${cause}.*\\$WF_STEP_BIG_FILE`));
  expect(() => fileIn(run, "ran")).toThrow("ENOENT");
  expect(stepOf(run, "filed").result).toBe(value);
});

test("a script stops at its first failing command, unless it says otherwise, and keeps its standard error", async () => {
  const run = await runOf([
    script("strict", "cp none there\necho copied"),
    script("lax", "set +e\ncp none there\necho on"),
  ]);
  expect(stepOf(run, "strict")).toMatchObject({ status: "failed", error: expect.stringContaining("No such file") });
  expect(stepOf(run, "lax")).toMatchObject({ result: "on", stderr: expect.stringContaining("No such file") });
});

test("many large results upstream do not stop a script from starting", async () => {
  const steps = Array.from({ length: 40 }, (_, at) => call(`s${at}`, "big"));
  const run = await runOf([...steps, script("use", 'echo "${#WF_STEP_S0_RESULT}"')], {
    sequential: true,
    options: { capabilities: { big: () => "x".repeat(100_000) } },
  });
  expect(run.result).toBe("100000");
  expect(stepOf(run, "use").notes[0]).toContain("did not fit");
});

test("output that does not fit the declared types fails the step", async () => {
  const run = await runOf([script("a", `echo '{"kind": "z"}'`, { outputs: { kind: { enum: ["x", "y"] } } })]);
  expect(run.error).toMatch(/does not fit its outputs: kind/);
});

test("endless output is cut off at the limit", async () => {
  expect((await runOf([script("a", "yes")])).error).toBe("a: the script printed more than the limit of 16 MiB");
});

test("a timeout kills the script and all that it started, even what ignores SIGTERM", async () => {
  const run = await runOf([script("a", "trap '' TERM; sleep 300 & echo $! > pid; wait", { timeout: 3 })]);
  expect(run.error).toContain("a: timed out after 3 s");
  await expect.poll(() => isRunning(Number(fileIn(run, "pid")))).toBe(false);
});

test("a background job cannot hold a step open, and a detached server is let be", async () => {
  const run = await runOf([script("a", "sleep 300 & echo $!"), script("b", "sleep 300 >/dev/null 2>&1 & echo $!")]);
  const [straggler, server] = run.steps.map(({ result }) => Number(result));
  onTestFinished(() => process.kill(server));
  await expect.poll(() => isRunning(straggler)).toBe(false);
  expect(isRunning(server)).toBe(true);
});

test("a script file runs beside its neighbours, and a run keeps the body that it began with", async () => {
  const body = '#!/bin/sh\necho "first $(basename "$(dirname "$0")")"\n';
  const steps = ["a", "b"].map((id) => ({ id, kind: "script", scriptFile: "bin/go.sh" }));
  const app = await openApp({ ...workflow("flow", [steps[0], gate("g"), steps[1]]), "workflows/bin/go.sh": body });
  const run = await app.run("flow");
  writeFiles(app.config.home, { "workflows/bin/go.sh": "echo second\r\n" });
  expect(stepOf(run, "a").result).toBe("first bin");
  expect((await decide(app, run, "approve")).result).toMatch(/^first /);
  expect(stepOf(await app.run("flow"), "a").result).toBe("second");
});

test("CUEGATE_SHELL picks the shell, and one that is missing is named", async () => {
  expect((await runOf([script("a", "echo $0")], { options: { env: { CUEGATE_SHELL: "bash" } } })).result).toBe("bash");
  expect((await runOf([script("a")], { options: { env: { CUEGATE_SHELL: "/no/shell" } } })).error).toMatch(
    /could not be started.*\/no\/shell/,
  );
});

test("retries make more attempts, and a check counts as part of one", async () => {
  const check = { choice_in: { path: "r.json", key: "n", allowed: "{{config.good}}" } };
  const step = script("a", `echo x >> tries; echo "{\\"n\\": $(wc -l < tries)}" > r.json`, { check, retries: 2 });
  const options = { backoffMs: 1 };
  expect(stepOf(await runOf([step], { config: { good: [3] }, options }), "a")).toMatchObject({
    status: "done",
    attempt: 3,
  });
  expect((await runOf([step], { config: { good: [9] }, options })).error).toBe(
    'a: the check choice_in failed: "n" in r.json is 3, not one of 9',
  );
});

test("onFailure runs after a failure, with what finished", async () => {
  const onFailure = [script("undo", 'echo "undid $WF_STEP_A_RESULT"')];
  const run = await runOf([script("a", "echo v2"), map("m", ["ok", "bad"], [script("b", 'test "$WF_ITEM" = ok')])], {
    onFailure,
  });
  expect(run).toMatchObject({ status: "partial-failed", failures: [{ step: "m", key: "bad" }] });
  expect(stepOf(run, "undo").result).toBe("undid v2");
});

test("a sandboxed script never runs without its sandbox, unless the config says so", async () => {
  const steps = [script("a", "echo ran", { sandbox: true })];
  const app = await openApp(workflow("flow", steps), { env: { PATH: "/nowhere" } });
  expect((await app.run("flow")).error).toMatch(/apt install bubblewrap.*sandbox: none/);
  expect((await runOf(steps, { files: { "cuegate.yaml": { sandbox: "none" } } })).result).toBe("ran");
});

test("another workflow's webhook secret stays out of a script, with no bot running", async () => {
  const files = workflow("hooked", [script("a")], { triggers: [{ webhook: { secret: "${SIGNING}" } }] });
  const run = await runOf([script("a", 'echo "${SIGNING-unset}"')], {
    files,
    options: { env: { SIGNING: "signing-secret" }, start: false },
  });
  expect(run.result).toBe("unset");
});

test("a map goes over what a script printed, and a capability gets a long result whole", async () => {
  const steps = [
    script("few", "echo ann; echo; echo 'b *'"),
    script("many", "seq 1000 2100"),
    script("json", `printf '[{"first-name": "x", "pad": "%06000d"}]' 0`),
    map("a", "{{steps.few.result}}", [call("a1", "size", { text: "{{item}}" })]),
    map("b", "{{steps.many.result}}", [call("b1", "size", { text: "{{item}}" })]),
    map("c", "{{steps.json.result}}", [script("c1", 'echo "$WF_ITEM_FIRST_NAME"')]),
    call("whole", "size", { text: "{{steps.many.result}}" }),
  ];
  const run = await runOf(steps, { options: { capabilities: { size: ({ text }) => text.length } } });
  expect(["a", "b", "c"].map((id) => stepOf(run, id).outputs)).toEqual([["3", "3"], Array(1101).fill("4"), ["x"]]);
  expect(run.result).toBe("5504");
});

test("a 19-digit id in a script's JSON keeps every digit", async () => {
  const run = await runOf([
    script("a", `echo '{"id": 1234567890123456789, "x": 0.12345678901234567890}'`, {
      outputs: { id: "str", x: "float" },
    }),
  ]);
  expect(run.steps[0].outputs).toEqual({ id: "1234567890123456789", x: expect.closeTo(0.123457) });
});

test("onFailure is told what failed, stdout included", async () => {
  const run = await runOf([script("a", "echo 3 tests failed; echo noise >&2; exit 1")], {
    onFailure: [script("say", 'echo "$WF_RUN_ERROR"')],
  });
  expect(stepOf(run, "say").result).toBe("a: the script exited with status 1: 3 tests failed\nnoise");
});
