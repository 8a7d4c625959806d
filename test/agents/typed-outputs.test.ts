import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { checkOutputs, readOutputs } from "../../src/steps/typed-outputs.js";

const schema = {
  type: "object",
  properties: { verdict: { type: "string", enum: ["yes", "no"] }, note: { type: "string" }, n: { type: "integer" } },
  required: ["verdict"],
};
const yes = { verdict: "yes" };

test.each([
  ["bare JSON", '{"verdict":"yes"}', ""],
  ["a fence", 'Work.\n\n```json\n{"verdict": "yes"}\n```', "Work."],
  ["a sentence", 'So {"verdict": "yes"} it is.', 'So {"verdict": "yes"} it is.'],
  ["the last of several", 'Not {"verdict":"no"} but:\n{"verdict":"yes"}', 'Not {"verdict":"no"} but:'],
  ["JSON before an unrelated object", '{"verdict":"yes"}\nSee {"a":1}', 'See {"a":1}'],
  ["JSON after code with braces", 'if (a) { b("}") }\n{"verdict":"yes"}', 'if (a) { b("}") }'],
  ["JSON after a quoted word and a colon", 'For "a":\n{"verdict":"yes"}', 'For "a":'],
  ["frontmatter", "---\nverdict: yes\n---\nWork.\n\n---\nMore.", "Work.\n\n---\nMore."],
  ["frontmatter with CRLF", "---\r\nverdict: yes\r\n---\r\nWork.", "Work."],
  ["fenced frontmatter", "```yaml\n---\nverdict: yes\n---\n```\nWork.", "Work."],
  ["frontmatter below a line of prose", "Here:\n---\nverdict: yes\n---\nWork.", "Here:\nWork."],
])("the report is found in %s", (_name, text, rest) => {
  expect(readOutputs(text, schema)).toEqual({ ok: true, outputs: yes, rest });
});

test.each([
  ["prose", "Yes.", "no JSON object or YAML frontmatter with the fields verdict, note, n"],
  ["an object that was cut short", '{"a": {"verdict":"yes"}, "b": "unfini', "no JSON object"],
  ["a list", '[{"verdict":"yes"}, {"verdict":"no"}]', "no JSON object"],
  ["a value outside the enum", '{"verdict":"maybe"}', "verdict: "],
  ["a wrong type", '{"verdict":"yes","n":1.5}', "n: "],
  ["a missing field", '{"n":1}', '"verdict"'],
  ["YAML that refers to itself", "---\nverdict: &a [*a]\n---\n", "no JSON object"],
])("%s is refused with the reason", (_name, text, reason) => {
  expect(readOutputs(text, schema)).toEqual({ ok: false, error: expect.stringContaining(reason) });
});

test("frontmatter keeps the spelling of a number where text is wanted", () => {
  expect(readOutputs("---\nverdict: no\nnote: 1.10\n---\n", schema).outputs).toEqual({ verdict: "no", note: "1.10" });
});

test("a report given as data must be an object, and errors read as sentences", () => {
  expect(checkOutputs([yes], schema)).toEqual({ ok: false, error: "the report must be an object of fields" });
  expect(checkOutputs({ verdict: "maybe", n: "1" }, schema).error).toBe(
    'verdict: it does not match any of ["yes","no"]; n: its type "string" is invalid. Expected "integer"',
  );
});

test("a schema that cannot be applied is named, and nothing is thrown", () => {
  for (const note of [{ $ref: "#/nowhere" }, { pattern: "(" }]) {
    const reading = readOutputs('{"note":"a"}', { type: "object", properties: { note } });
    expect(reading).toEqual({ ok: false, error: expect.stringContaining("schema") });
  }
});

const pieces = fc.constantFrom(
  "{",
  "}",
  '"',
  "\\",
  "[",
  "]",
  ":",
  ",",
  "\n",
  "---\n",
  "```",
  "verdict",
  " ",
  "yes",
  '{"',
  "&a",
  "*a",
  "周",
);
const awkward = fc
  .array(fc.oneof(pieces, fc.string({ maxLength: 4 })), { maxLength: 40 })
  .map((parts) => parts.join(""));

test("any report comes back whole from any wrapping", () => {
  const report = fc.record(
    { verdict: fc.constantFrom("yes", "no"), note: awkward, n: fc.integer() },
    { noNullPrototype: true },
  );
  const prose = fc.lorem({ mode: "sentences" });
  const wrappings = fc.constantFrom(
    (value, words) => `${words}\n${JSON.stringify(value)}\n${words}`,
    (value, words) => `${words} ${JSON.stringify(value)} ${words}`,
    (value, words) => `${words}\n\`\`\`json\n${JSON.stringify(value, null, 2)}\n\`\`\`\n`,
    (value, words) => `---\n${stringify(value)}---\n${words}`,
  );
  const property = fc.property(report, prose, wrappings, (value, words, wrap) => {
    expect(readOutputs(wrap(value, words), schema)).toMatchObject({
      ok: true,
      outputs: value,
      rest: expect.stringContaining(words),
    });
  });
  fc.assert(property, { seed: 3, numRuns: 1000 });
});

test("no text makes it throw or pass a report that breaks the schema", () => {
  const property = fc.property(
    awkward,
    fc.constantFrom("", '{"verdict":"yes"}', "---\nverdict: "),
    awkward,
    (...parts) => {
      const reading = readOutputs(parts.join(""), schema);
      expect(reading.ok ? reading.outputs.verdict : reading.error).toMatch(reading.ok ? /^(yes|no)$/ : /\w/);
    },
  );
  fc.assert(property, { seed: 3, numRuns: 2000 });
});

test("a report that is cut short anywhere is never taken", () => {
  const whole = JSON.stringify(
    { verdict: "yes", parts: [{ verdict: "no" }, { verdict: "no" }], inner: { verdict: "no" } },
    null,
    2,
  );
  for (let end = 0; end < whole.length; end++) expect(readOutputs(whole.slice(0, end), schema).ok).toBe(false);
});

test.each(['{"', '{"a" ', '{"a"}', "---\n", "{}"])("a flood of %j ends in a refusal", (piece) => {
  expect(readOutputs(piece.repeat(100_000), schema).ok).toBe(false);
});
