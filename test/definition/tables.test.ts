import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { BUILT_INS } from "../../src/capabilities/table.js";
import { STEP_KINDS } from "../../src/definition/step-kinds/table.js";
import { openCatalog } from "../support/catalog.js";
import { call } from "../support/steps.js";

test("the manual has every step kind and every built-in capability", () => {
  const manual = readFileSync("docs/format.md", "utf8");
  expect(Object.keys(STEP_KINDS).filter((kind) => !manual.includes(`\n| [\`${kind}\`](`))).toEqual([]);
  const page = readFileSync("docs/capabilities.md", "utf8");
  expect(Object.keys(BUILT_INS).filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});

test("a capability's signature gives its arguments, its outputs, and whether it is idempotent for those arguments", () => {
  const request = {
    required: ["url"],
    optional: ["method"],
    outputs: { status: { type: "integer" } },
    isIdempotent: ({ method }) => !method || method.literal === "GET",
  };
  const catalog = openCatalog({}, { capabilities: { request } });
  const load = (...steps) => catalog.check(JSON.stringify({ steps }), "flow.json")[0];
  const { plan } = load(
    call("get", "request", { url: "u" }),
    call("post", "request", { url: "{{steps.get.status}}", method: "POST" }),
    call("keyed", "request", { url: "u", method: "POST" }, { idempotent: true }),
  );
  expect(plan.steps.map(({ idempotent }) => idempotent)).toEqual([true, false, true]);
  const { diagnostics } = load(call("a", "request", {}), call("b", "request", { url: "{{steps.a.body}}" }));
  expect(diagnostics.map(({ message }) => message)).toEqual([
    'request needs "url"',
    'the step "a" has no output "body"',
  ]);
});
