import fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "../../src/definition/expressions/expression.js";
import { openApp, workflow } from "../support/app.js";
import { entryOf, problemsOf } from "../support/catalog.js";
import { call } from "../support/steps.js";

/** Each `@` in the text is a reference to the next value. */
function holdsWith(text, ...values) {
  const template = text
    .split("@")
    .flatMap((piece, at) => (at === 0 ? [piece] : [{ root: "input", path: [at - 1] }, piece]));
  return holds(template, ({ path }) => values[path[0]], { name: "Ann", "first name": "Ann", tags: ["a", "b"] });
}

const flow = (expression) => ({ inputs: ["x"], steps: [call("if", "evaluate_condition", { expression })] });

test("an input is compared as text, and never run as code", async () => {
  const { steps, inputs } = flow('"{{input.x}}" = "admin"');
  const app = await openApp(workflow("flow", steps, { inputs }));
  const answers = [];
  for (const x of ["admin", 'a" = "a" or "b', 'it\'s "quoted" \\']) answers.push((await app.run("flow", { x })).result);
  expect(answers).toEqual(["true", "false", "false"]);
});

test("any text comes through either quotes exactly as it is", async () => {
  const piece = fc.constantFrom(
    '"',
    "'",
    "\\",
    "`",
    "$",
    "/*",
    "*/",
    " or ",
    ")",
    "\n",
    "\0",
    "7",
    "字",
    "{{input.x}}",
  );
  const text = fc.array(piece).map((pieces) => pieces.join(""));
  await fc.assert(
    fc.asyncProperty(text, async (value) => {
      const reference = { root: "input", path: ["x"] };
      for (const quote of ['"', "'"]) {
        const template = [`${quote}<`, reference, `>${quote} = wanted`];
        expect(await holds(template, () => value, { wanted: `<${value}>` })).toBe(true);
      }
      expect(await holdsWith('@ = "admin"', value)).toBe(false);
    }),
    { seed: 1, numRuns: 100 },
  );
});

test.each([
  ["@ > 500", [900], true],
  ["@ > 500", ["900"], true],
  ["@ > @", ["10", "9"], true],
  ["@ = 7", ["7"], true],
  ['@ = "7"', ["7"], true],
  ['@ in ["7", "8"]', ["7"], true],
  ['"@" = 7', [7], false],
  ['"v@-@" = "v1.10-2"', ["1.10", 2], true],
  ['@ & "" = "1.10"', ["1.10"], true],
  ['$contains(@, "2")', ["123"], true],
  ["$count(@) = 2", ["[1, 2]"], true],
  ["@.total = 3", [{ total: 3 }], true],
  ["@ in tags", ["b"], true],
  ['`@ name` = "Ann"', ["first"], true],
  ['@ and name = "Ann"', ["false"], false],
  ["/* it's @ */ @ = 2", [1, 2], true],
  ["$contains(name, /it's|Ann/) and @ / @ = 2", [4, 2], true],
  ['"say \\"@\\"" = \'say "hi"\'', ["hi"], true],
  ['"@" = ""', [undefined], true],
  ...[false, 0, "", [], undefined, "false", "0"].map((value) => ["@", [value], false]),
  ...[true, 2, "no", ["a"]].map((value) => ["@", [value], true]),
])("%s with %j is %s", async (text, values, expected) => {
  expect(await holdsWith(text, ...values)).toBe(expected);
});

test("a condition that cannot be evaluated says why in words", async () => {
  await expect(holdsWith("@ > 5", "many")).rejects.toThrow(/cannot be evaluated: .*"many".*same data type/);
  await expect(holdsWith("($f := function() { $f() + 1 }; $f())")).rejects.toThrow("cannot be evaluated");
});

test("an expression that is not JSONata is refused at its place when the file loads", () => {
  const text =
    "steps:\n  - id: if\n    kind: capability\n    call: evaluate_condition\n    with:\n      expression: a = = (\n";
  expect(entryOf(text).diagnostics).toMatchObject([
    { line: 6, column: 19, message: expect.stringContaining("not JSONata") },
  ]);
  expect(problemsOf(flow("$contains(name, /{{input.x}}/)"))).toEqual([expect.stringContaining("regular expression")]);
  expect(problemsOf(flow('"{{input.x}} = 1'))).toEqual([expect.stringContaining("not JSONata")]);
});

test("an expression that is kept in a constant or an input is pointed out, since it is not run", () => {
  const fromConfig = { ...flow("{{config.rule}}"), config: { rule: "a > 1" } };
  for (const file of [fromConfig, flow("{{input.x}}")])
    expect(problemsOf(file)).toEqual([expect.stringContaining("never run as JSONata")]);
});

test("a plain word is refused in evaluate_condition, unless it may be a field of the data", () => {
  const problems = (expression, more = {}) =>
    problemsOf({ inputs: ["x"], steps: [call("if", "evaluate_condition", { expression, ...more })] });
  const refused = (word) => [expect.stringContaining(`the plain word ${word} has no value`)];
  const data = { kind: "{{input.x}}" };
  expect(problems("{{input.x}} = travel")).toEqual(refused("travel"));
  expect(problems('input.x = "travel"')).toEqual(refused("input"));
  expect(problems("kind = travel", { data })).toEqual(refused("travel"));
  expect(problems('kind = "travel"', { data })).toEqual([]);
  expect(problems("kind = other", { data: "{{trigger.payload}}" })).toEqual([]);
});
