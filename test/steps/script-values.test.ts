import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { problemsOf } from "../support/catalog.js";
import { cuegateJson } from "../support/command.js";
import { makeHome } from "../support/home.js";
import { agent, call, gate, map, script, scriptedAgent, stepOf } from "../support/steps.js";

async function runOf(steps, { inputs, files, env, ...fields } = {}) {
  const agents = { default: scriptedAgent(() => "Done.") };
  const home = {
    ...workflow("flow", steps, { inputs: ["x"], ...fields }),
    "cuegate.yaml": { sandbox: "none" },
    ...files,
  };
  return (await openApp(home, { agents, env, backoffMs: 0 })).run("flow", inputs);
}

test("stdin and env carry any text as data, and stdin any length", async () => {
  const x = `it's $(touch made) "q" {{input.x}}`;
  const steps = [
    script("long", "seq 300000"),
    script("count", "wc -l", { stdin: "{{steps.long.result}}\n" }),
    script("deaf", "echo fine", { stdin: "{{steps.long.result}}" }),
    script("echo", 'cat; echo "|$NOTE|$N"', { stdin: "{{input.x}}", env: { NOTE: "<{{input.x}}>", N: 3 } }),
    script("large", "touch made", { env: { ALL: "{{steps.long.result}}" } }),
  ];
  const run = await runOf(steps, { inputs: { x } });
  expect(run.steps.slice(1, 4).map(({ result }) => result)).toEqual(["300000", "fine", `${x}|<${x}>|3`]);
  expect(stepOf(run, "large").error).toMatch(/not started: \$ALL has \d+ bytes.*stdin/);
  expect(existsSync(join(run.workspace, "made"))).toBe(false);
});

test("a secret reaches the step that names it, and no other step or workflow", async () => {
  const steps = [
    script("given", 'echo "$ERP"; echo "$ERP" | rev', { secrets: ["ERP"] }),
    script("other", 'echo "<$ERP$CRM>"'),
  ];
  const files = workflow("another", [script("a", "true", { secrets: "CRM" })]);
  const run = await runOf(steps, { files, env: { ERP: "plum-4711", CRM: "pear-0815" } });
  expect(run.steps.map(({ result }) => result)).toEqual(["[redacted]\n1174-mulp", "<>"]);
  await expect(runOf(steps)).rejects.toThrow("The secret ERP is not set");
});

test("with bash a failure inside a pipeline counts, in a command, a file and a check", async () => {
  const steps = [
    script("plain", "false | cat"),
    script("piped", "false | cat; echo on", { shell: "bash" }),
    { id: "file", kind: "script", scriptFile: "piped.sh", shell: "bash" },
    script("checked", "[[ a == a ]]", { shell: "bash", check: { run: "false | cat" } }),
  ];
  const run = await runOf(steps, { files: { "workflows/piped.sh": "false | cat" } });
  expect(run.steps.map(({ status }) => status)).toEqual(["done", "failed", "failed", "failed"]);
  expect(stepOf(run, "checked").error).toBe("the check `false | cat` exited with status 1");
});

test("a script's retry is told what its check printed", async () => {
  const check = { run: 'test -n "$WF_STEP_A_RESULT" || { echo "too short" >&2; exit 1; }' };
  const run = await runOf([script("a", 'echo "$WF_LAST_ERROR"', { check, retries: 1 })]);
  expect(run.result).toMatch(/\ntoo short$/);
});

const items = [{ dir: "a" }, { name: "lacks" }, { name: "null", dir: null }];

test.each([
  [script("s", 'echo "out/$WF_ITEM_DIR"'), "this item has no field for $WF_ITEM_DIR"],
  [script("s", 'echo "out/$DIR"', { env: { DIR: "{{item.dir}}" } }), "$DIR names item.dir, which this item lacks"],
  [script("s", "cat", { stdin: "out/{{item.dir}}" }), '"stdin" names item.dir'],
  [agent("s", "Go.", { out: "out/{{item.dir}}/new.md" }), '"out" names item.dir'],
  [call("s", "read_document", { path: "out/{{item.dir}}/a.txt" }), '"path" names item.dir'],
  [call("s", "send_message", { files: ["out/{{item.dir}}/*"] }), '"files" names item.dir'],
  [script("s", "true", { check: { file_nonempty: { path: "out/{{item.dir}}/a.txt" } } }), '"path" names item.dir'],
])("a field that an item lacks fails that item (%#)", async (step, error) => {
  const files = { "workspaces/flow/out/a/a.txt": "mine", "workspaces/flow/out/a.txt": "not mine" };
  const run = await runOf([map("each", items, step)], { files });
  expect(run.failures).toMatchObject(["lacks", "null"].map((key) => ({ key, error: expect.stringContaining(error) })));
});

test("a default makes a field optional, and a comment names nothing", async () => {
  const step = script("s", '# $WF_ITEM_OLD\necho "${WF_ITEM_DIR:-none} ${DIR:-none}"', {
    env: { DIR: "{{item.dir}}" },
  });
  expect((await runOf([map("each", items, step)])).steps[0].outputs).toEqual(["a a", "none none", "none none"]);
});

test("an absent input inside a path fails the step, and alone it names no file", async () => {
  const path = "docs/{{input.x}}/*";
  const steps = [
    map("each", path, script("s")),
    call("file", "ingest_to_collection", { collection: "kb", path }),
    agent("write", "Go.", { out: "{{input.x}}.md" }),
    gate("show", { summaryFrom: path, independent: true }),
    call("tell", "send_message", { text: "Hello", files: "{{input.x}}" }),
  ];
  const run = await runOf(steps, { files: { "workspaces/flow/docs/all.md": "Everything" } });
  expect(run.steps.map(({ error }) => error)).toEqual([
    ...Array(4).fill(expect.stringContaining('the input "x", which was not given')),
    null,
  ]);
});

const latin1 = script("a", "printf 'caf\\351'");

test.each([
  [[latin1, script("b", 'echo "$WF_STEP_A_RESULT"')]],
  [[latin1, script("b", 'cat "$WF_STEP_A_FILE"')]],
  [[latin1, agent("b", "{{steps.a.result}}")]],
  [[map("each", [1], latin1), agent("b", "{{steps.each.outputs}}")]],
])("output that is not UTF-8 is not passed on (%#)", async (steps) => {
  const run = await runOf(steps);
  expect(run.error).toContain("is not UTF-8 text");
  expect(stepOf(run, "b").status).toBe("skipped");
});

test("a stray byte that nothing uses is only noted", async () => {
  const run = await runOf([latin1, script("b", "true", { dependsOn: "a" })]);
  expect(run.status).toBe("done");
  expect(stepOf(run, "a").notes).toEqual([expect.stringContaining("is not all UTF-8")]);
});

test.each([
  [{ env: { "MY-NAME": "a" } }, "not the name of a variable"],
  [{ env: { WF_ITEM: "a" } }, "Cuegate's own"],
  [{ env: { BASH_ENV: "{{input.x}}" } }, "would choose what code runs"],
  [{ env: { KEY: "{{secret.KEY}}" } }, 'give a script or an agent "secrets: [KEY]"'],
  [{ env: { KEY: "${KEY}" } }, "list the name under secrets"],
  [{ env: ["A=1"] }, "a mapping"],
  [{ env: { KEY: "a" }, secrets: ["KEY"] }, 'under "secrets" too'],
  [{ secrets: ["KEY=abc"] }, "not the name of a variable"],
  [{ run: "curl -u {{secret.KEY}}" }, 'write "$KEY"'],
  [{ stdin: "{{input.y}}" }, 'no input is called "y"'],
  [{ shell: "zsh" }, '"shell" cannot be "zsh"'],
  [{ shell: "bash", run: "#!/bin/sh\ntrue" }, "has no effect"],
  [{ run: "rm -r out/$WF_ITEM_DIR" }, "only inside a map"],
  [{ run: "grep -o '\\[truncated: .*'" }, "never as this pointer"],
  [{ run: "make\nif [ $? -ne 0 ]; then echo no; fi" }, "this $? is always 0"],
  [{ run: "while read -r line; do echo $line; done", stdin: "{{input.x}}" }, "read skips a last line"],
])("%j is pointed at on loading", (fields, problem) => {
  expect(problemsOf({ inputs: ["x"], steps: [script("a", "true", fields)] })).toEqual([
    expect.stringContaining(problem),
  ]);
});

test.each([
  "make || status=$?",
  "set +e\nmake\nstatus=$?",
  "if make; then :\nelse\n  status=$?\nfi",
  "make\nmake install",
])("%j loads without a word", (run) => expect(problemsOf({ steps: [script("a", run)] })).toEqual([]));

test("a dry run shows a script's input, its check and its secrets' names, with a stand-in for each field of an item", async () => {
  const more = { stdin: "{{item.text}}", secrets: "ERP", check: { run: "npm test" } };
  const steps = [
    call("get", "http_request", { url: "https://example.com/", query: { key: "{{secret.ERP}}" } }),
    map("each", "{{steps.get.json.rows}}", script("s", 'cat > "$WF_ITEM_NAME"', more)),
  ];
  const home = makeHome({ ...workflow("flow", steps), ".env": "ERP=plum-4711" });
  expect((await cuegateJson(home, ["run", "flow", "--dry-run"])).steps).toMatchObject([
    { with: { query: { key: "<secret ERP>" } } },
    { stdin: "<item.text>", variables: { WF_ITEM_NAME: "<item.name>" }, secrets: ["ERP"], check: "npm test" },
  ]);
});
