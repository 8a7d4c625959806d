import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { askAndEdit } from "../support/ask-and-edit.js";
import { cuegate } from "../support/command.js";
import { makeHome, writeFiles } from "../support/home.js";
import { agent, gate, map, script } from "../support/steps.js";

const claim = (limit = 500) =>
  workflow("claim", [
    agent("read", "Read it", { outputs: { amount: "float", sort: { type: "str", enum: ["meal", "trip"] } } }),
    gate("review", { when: `{{steps.read.amount}} > ${limit}`, reviseTo: "read" }),
    script("book", 'touch "$HOME/booked"; echo "$WF_STEP_READ_AMOUNT"'),
  ]);
const cases = (...lines) => ({
  "tests/claim.yaml": `workflow: claim\ncases:\n${lines.map((line) => `  - ${line}\n`).join("")}`,
});
const LARGE = "{ name: large, given: { read: { amount: 900 } }, expect: { status: done, ran: [review] } }";

test("a failure shows the path taken beside the path expected, and nothing real happens", async () => {
  const home = makeHome({
    ...claim(),
    ...cases(LARGE, "{ name: small, given: { read: { amount: 90 } }, expect: { ran: [review], skipped: [book] } }"),
  });
  const { exitCode, stdout } = await cuegate(home, ["test"], { cwd: home });
  expect([exitCode, stdout]).toEqual([
    1,
    `tests/claim.yaml
  ✓ large
  ✗ small  tests/claim.yaml:4
      review did not run
      book ran, and should have been skipped

        Taken    Expected
        read
      ! book     not book
      !          review
        → done

1 passed, 1 failed`,
  ]);
  expect(existsSync(join(home, "booked"))).toBe(false);
  expect(JSON.parse((await cuegate(home, ["runs", "--json"])).stdout)).toEqual([]);
  const { passed, files } = JSON.parse((await cuegate(home, ["test", "claim", "--json"])).stdout);
  expect([passed, files[0].cases[0].path]).toEqual([false, ["read", "review: approve", "book", "→ done"]]);
});

test.each([
  ["given: { raed: x }, expect: { status: done }", 'claim has no step "raed"', "raed"],
  ["given: { read: { amount: lots } }, expect: { status: done }", '"read" could not give this: amount', "lots"],
  ["given: { read: { sort: hotel } }, expect: { status: done }", '"read" could not give this: sort', "hotel"],
  ["given: { read: { amout: 1 } }, expect: { status: done }", '"read" gives no "amout"', "amout"],
  ["given: { read: text }, expect: { status: done }", '"read" gives outputs', "text"],
  ["given: { review: aprove }, expect: { status: done }", '"aprove" is no decision', "aprove"],
  ["given: { review: revise }, expect: { status: done }", "needs feedback", "revise"],
  ["inputs: { x: 1 }, expect: { status: done }", 'no input "x"', "1"],
  ["expect: { ran: [bok] }", 'no step "bok"', "bok"],
  ["expect: { ran: [] }", "expects nothing", "{ ran"],
  ["real: [review], expect: { status: done }", "does no work", "review"],
  ["expect: { status: done, result: }", "checks nothing", "result"],
  ["given: { review: { approve: false } }, expect: { status: done }", "takes no value", "false"],
  ["given: { book: x }, real: [book], expect: { status: done }", "would not be real", "book]"],
  ["given: {}", "expects nothing", "{ name"],
])("a case with %s is an error at its place", async (fields, message, at) => {
  const line = `{ name: a, ${fields} }`;
  const app = await openApp({ ...claim(), ...cases(line) }, { start: false });
  const [report] = await app.operations.as({ user: { id: "operator", operator: true } }).admin.test({});
  expect(report).toMatchObject({
    cases: [],
    diagnostics: [{ message: expect.stringContaining(message), line: 3, column: line.indexOf(at) + 5 }],
  });
});

test("a real step works in a scratch folder, on the case's file and on what pretended steps wrote", async () => {
  const steps = [
    agent("a", "Write", { out: "a.txt" }),
    script("b", 'cat a.txt "$WF_INPUT_DOC"; touch left', { dependsOn: "a" }),
  ];
  const home = makeHome({
    ...workflow("claim", steps, { inputs: [{ name: "doc", type: "file" }] }),
    ...cases("{ name: a, inputs: { doc: files/doc.txt }, given: { a: one }, real: b, expect: { result: one two } }"),
    "tests/files/doc.txt": " two",
  });
  expect(await cuegate(home, ["test"])).toMatchObject({ exitCode: 0 });
  expect(readdirSync(home, { recursive: true }).filter((path) => path.endsWith("left"))).toEqual([]);
});

test("a case made from a run passes, with its answers and edits", async () => {
  const home = makeHome(askAndEdit);
  await cuegate(home, ["run", "flow"]);
  await cuegate(home, ["answer", "flow-0001", "keep=a,c"]);
  await cuegate(home, ["approve", "flow-0001", "--set", "draft=Mine"]);
  const { stdout } = await cuegate(home, ["test", "--from", "flow-0001"]);
  writeFiles(home, { "tests/flow.yaml": `${stdout}\n      prompts: { end: { contains: [Mine, '["a","c"]'] } }\n` });
  expect(await cuegate(home, ["test"]), stdout).toMatchObject({ exitCode: 0 });
});

test("--watch runs them again when the workflow is saved", async () => {
  const home = makeHome({ ...claim(), ...cases(LARGE) });
  const watcher = cuegate(home, ["test", "--watch"]);
  await expect.poll(watcher.output).toContain("Watching");
  writeFiles(home, claim(5000));
  await expect.poll(watcher.output).toContain("review did not run");
});

test("a dry run goes through asks, waits and several approvals", async () => {
  const home = makeHome(
    workflow("flow", [
      { id: "a", kind: "ask", fields: [{ name: "time", required: true }] },
      { id: "w", kind: "wait", until: "{{steps.a.time}}" },
      { id: "ci", kind: "wait", event: "built", dependsOn: "w" },
      gate("g", { approvals: 2 }),
      script("never", "true", { when: false }),
      script("end", "true"),
    ]),
  );
  const { steps } = JSON.parse((await cuegate(home, ["run", "flow", "--dry-run", "--json"])).stdout);
  expect(steps.map(({ id, wave }) => `${wave} ${id}`)).toEqual(["1 a", "2 w", "3 ci", "4 g", "5 end", "0 never"]);
});

test("a dry run shows a step whose condition needs a real number, and fails one that no run could meet", async () => {
  const steps = [
    script("rows"),
    script("many", "true", { when: "{{steps.rows.result}} > 5" }),
    map("each", "{{steps.rows.result}}", [script("large", "true", { when: "{{item.amount}} > 500" })]),
    script("wrong", "true", { when: "{{run.id}} > 5" }),
  ];
  const { stdout } = await cuegate(makeHome(workflow("flow", steps)), ["run", "flow", "--dry-run", "--json"]);
  const shown = JSON.parse(stdout).steps.map(({ id, status }) => `${id} ${status}`);
  expect(shown).toEqual(["rows pending", "many pending", "each[0]/large pending", "wrong failed"]);
});

test("text that looks like a number is given as it was typed", async () => {
  const steps = [
    agent("plain", "Go."),
    agent("named", "Go."),
    agent("typed", "Go.", { outputs: { version: "str", price: "float" } }),
    { id: "q", kind: "ask", fields: [{ name: "code" }] },
  ];
  const result = ["plain.result", "named.result", "typed.version", "typed.price", "q.code"].map(
    (path) => `{{steps.${path}}}`,
  );
  const given = "{ plain: 2.50, named: { result: 1e3 }, typed: { version: 1.10, price: 2.50 }, q: { code: 3.0 } }";
  const home = makeHome({
    ...workflow("claim", steps, { result: result.join(" ") }),
    ...cases(`{ name: digits, given: ${given}, expect: { result: 2.50 1e3 1.10 2.5 3.0 } }`),
  });
  expect((await cuegate(home, ["test"])).stdout).toMatch(/\n1 passed$/);
});

test("what would check nothing, or give nothing, is refused", async () => {
  const home = makeHome({
    ...claim(),
    ...cases(
      "{ name: a, expect: { prompts: {} } }",
      "{ name: b, expect: { result: { contains: [] } } }",
      "{ name: c, given: { review: , book: [] }, expect: { status: done } }",
    ),
  });
  const { files } = JSON.parse((await cuegate(home, ["test", "--json"])).stdout);
  expect(files[0].diagnostics.map(({ message }) => message)).toEqual([
    "this case expects nothing, so it could never fail",
    '"contains" must not be empty',
    'nothing is given for "review"',
    'nothing is given for "book"',
  ]);
});

/** Each case's failures, or else the file's errors. */
async function verdicts(files, ...fields) {
  const lines = fields.map((one) => `{ name: a, ${one} }`);
  const app = await openApp({ ...files, ...cases(...lines) }, { start: false });
  const [report] = await app.operations.as({ user: { id: "operator", operator: true } }).admin.test({});
  return [...report.diagnostics.map(({ message }) => message), ...report.cases.map(({ failures }) => failures.join())];
}

const sentBack = {
  ...workflow("kid", [script("charge"), gate("ok")]),
  ...workflow("claim", [
    script("count", "echo >> rounds; grep -c '' rounds"),
    {
      id: "once",
      kind: "switch",
      when: '{{steps.count.result}} = "1"',
      on: "{{steps.count.result}}",
      cases: { 1: [script("inner")] },
    },
    script("never", "true", { when: false }),
    gate("review", { reviseTo: "count" }),
    { id: "child", kind: "workflow", call: "kid" },
  ]),
};

test("a step that holds others has run, though it was rejected or was skipped in a later round", async () => {
  const given = 'given: { count: ["1", "2"], review: { revise: again }, ok: reject }';
  expect(
    await verdicts(
      sentBack,
      `${given}, expect: { ran: [once, child], skipped: [never] }`,
      `${given}, expect: { skipped: [once, child] }`,
      'given: { count: "2" }, expect: { skipped: [once] }',
    ),
  ).toEqual(["", "once ran, and should have been skipped,child ran, and should have been skipped", ""]);
});

test("a case made from a run that was sent back and then rejected passes", async () => {
  const home = makeHome(sentBack);
  await cuegate(home, ["run", "claim"]);
  await cuegate(home, ["revise", "claim-0001", "again"]);
  await cuegate(home, ["approve", "claim-0001"]);
  await cuegate(home, ["reject", "claim-0001"]);
  const { stdout } = await cuegate(home, ["test", "--from", "claim-0001"]);
  expect(stdout).toMatch(/skipped:\s+- never$/);
  writeFiles(home, { "tests/claim.yaml": stdout });
  expect(await cuegate(home, ["test"]), stdout).toMatchObject({ exitCode: 0 });
});

const payEach = workflow("claim", [
  map(
    "each",
    ["a", "b", "c"],
    [
      agent("read", "Read it", { outputs: { amount: "float" } }),
      gate("review", { reviseTo: "read", edit: ["read.amount"] }),
      script("book", 'echo "$WF_STEP_READ_AMOUNT"'),
    ],
  ),
]);

test.each([
  ['given: { "each[2]/review": reject }, expect: { skipped: ["each[2]/book"] }', ""],
  [
    'given: { "each[3]/review": reject }, expect: { status: done }',
    "each[3]/review names no item: each has 3, counted from 0",
  ],
  ['expect: { skipped: ["each[3]/book"] }', ""],
  ['expect: { skipped: ["book[1]"] }', 'no step has the key "book[1]"'],
  ['expect: { skipped: ["each[1]"] }', 'no step has the key "each[1]"'],
  ['expect: { skipped: ["each[01]/book"] }', 'no step has the key "each[01]/book"'],
])("an item's number has to name an item: %s", async (fields, verdict) => {
  expect(await verdicts(payEach, fields)).toEqual([verdict]);
});

test("an edit that is given by id is made in every item of a map", async () => {
  const given = "given: { review: { edit: { read.amount: 5 } } }";
  const booked = [0, 1, 2].map((index) => `"each[${index}]/book": WF_STEP_READ_AMOUNT=5`);
  expect(await verdicts(payEach, `${given}, expect: { status: done, prompts: { ${booked} } }`)).toEqual([""]);
});

test.each([
  ["[]", ""],
  ["", 'nothing is given for "each"'],
  ["{ error: down }", "this must be a file's path"],
])("a map over files is given paths: %s", async (given, verdict) => {
  const files = workflow("claim", [map("each", "*.md", [script("read")])]);
  expect(await verdicts(files, `given: { each: ${given} }, expect: { skipped: [read] }`)).toEqual([verdict]);
});
