import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { quotingOf } from "../../src/definition/dialects/shell-quoting.js";
import { renderText } from "../../src/definition/render.js";
import { invocationOf } from "../../src/steps/script/variables.js";
import { openCatalog } from "../support/catalog.js";
import { agent } from "../support/steps.js";

const scale = Number(process.env.CUEGATE_SOAK_SCALE ?? 1);
const runs = (count) => ({ seed: 7, numRuns: count * scale });
const pieces = (...some) => fc.array(fc.constantFrom(...some), { maxLength: 14 }).map((parts) => parts.join(""));
const hostile = pieces(
  "'",
  '"',
  "`",
  "$(",
  ")",
  "${",
  "}",
  "\\",
  "\n",
  " ",
  ";",
  "*",
  "#",
  "{{input.v}}",
  "{inputs.v}",
  "<<E",
  "E",
  "周",
  "-n",
  "%s",
);

test("a damaged definition of any dialect gives a plan or a placed problem, and never throws", () => {
  const catalog = openCatalog();
  const samples = [
    ...catalog.list().map(({ file }) => [file, readFileSync(file, "utf8")]),
    [
      "a.json",
      JSON.stringify(
        {
          steps: [
            {
              type: "map",
              name: "m",
              over: { range: "{inputs.n}" },
              as: "i",
              do: [{ type: "sandbox", run: "echo {i}" }],
            },
            { type: "gate", revise_to: "m" },
          ],
        },
        null,
        1,
      ),
    ],
    [
      "b.json",
      JSON.stringify([{ id: "a", trigger: { type: "cron", cron: "0 9 * * *" }, config: { keywords: "a" } }], null, 1),
    ],
    [
      "c.yaml",
      "roles:\n  a: { identity: x }\nconditions:\n  c: { expression: 'true' }\ngraph:\n  $START: [{ role: a }]\n  a:\n    - { role: a, condition: c }\n    - { role: $END }\n",
    ],
  ];
  const junk = fc.constantFrom(
    "",
    "null",
    "[]",
    "{}",
    "3",
    "true",
    '""',
    "[[1]]",
    '{"a": null}',
    '"__proto__"',
    '"constructor"',
    '"{{steps.}}"',
    '"{{item.a}}"',
  );
  const damage = fc.record({ line: fc.nat(), junk, how: fc.constantFrom("value", "drop", "twice") });
  fc.assert(
    fc.property(
      fc.constantFrom(...samples),
      fc.array(damage, { minLength: 1, maxLength: 3 }),
      ([file, text], damages) => {
        const lines = text.split("\n");
        for (const { line, junk: value, how } of damages) {
          const at = line % lines.length;
          lines.splice(
            at,
            1,
            ...(how === "drop"
              ? []
              : how === "twice"
                ? [lines[at], lines[at]]
                : [lines[at].replace(/: .*?(,?)$/, `: ${value}$1`)]),
          );
        }
        for (const { plan, diagnostics } of catalog.check(lines.join("\n"), file)) {
          expect(plan === undefined).toBe(diagnostics.some(({ severity }) => severity === "error"));
          for (const { line, column } of diagnostics) expect(Math.min(line, column)).toBeGreaterThan(0);
        }
      },
    ),
    runs(400),
  );
});

test("escaped text comes through a template as it is, and so does any value", () => {
  const catalog = openCatalog();
  fc.assert(
    fc.property(pieces("{", "}", "{{", "}}", "input.v", "steps.a", " ", "\\n", "周", "."), hostile, (text, value) => {
      const prompt = `<${text.replaceAll("{{", "\\{{").replaceAll("\\{{{", "\\{{ {")}>{{input.v}}`;
      const [{ plan }] = catalog.check(JSON.stringify({ inputs: ["v"], steps: [agent("a", prompt)] }), "f.yaml");
      expect(renderText(plan.steps[0].prompt, () => value)).toBe(prompt.slice(0, -11).replaceAll("\\{{", "{{") + value);
    }),
    runs(200),
  );
});

test("the quoting scanner covers any command", () => {
  fc.assert(
    fc.property(hostile, (command) => quotingOf(command).length >= command.length),
    runs(1000),
  );
});

test("any value is one word in a real shell, in any quoting", () => {
  const catalog = openCatalog();
  const spots = ["{inputs.v}", '"{inputs.v}"', "'{inputs.v}'", `"'"'"'{inputs.v}`, '\\""{inputs.v}"'];
  const [{ plan }] = catalog.check(
    JSON.stringify({ steps: [{ type: "sandbox", run: `printf '%s\\0' ${spots.join(" ")}` }] }),
    "f.json",
  );
  fc.assert(
    fc.property(hostile, (v) => {
      const task = {
        run: { id: "r", workspace: catalog.home, trigger: {} },
        plan,
        step: plan.steps[0],
        inputs: { v },
        values: { inputs: { v }, config: {}, runKey: "r", steps: {} },
        upstream: [],
      };
      const { command, variables } = invocationOf(task, () => "");
      const words = execFileSync("/bin/sh", ["-c", command], {
        env: variables,
        cwd: catalog.home,
        encoding: "utf8",
      }).split("\0");
      expect(words).toEqual([v, v, v, `'"${v}`, `"${v}`, ""]);
    }),
    runs(40),
  );
});
