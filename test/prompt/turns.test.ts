import fc from "fast-check";
import { expect, test } from "vitest";
import { renderRepair, renderTurns } from "../../src/prompt/turns.js";

const ALL = { session: true, systemPrompt: true, tools: true, structuredOutput: true, history: true };
const bare = { stages: {}, guidance: [], task: "TASK", skills: [], lacking: [], history: [], images: [] };
const full = {
  ...bare,
  identity: "IDENTITY",
  stages: { prepare: "PREPARE", execute: "EXECUTE", report: "REPORT" },
  guidance: ["GLOBAL", "LOCAL"],
  skills: [{ name: "style", description: "ABOUT", text: "SKILLTEXT" }],
  schema: { type: "object", properties: { FIELD: { type: "string" } } },
};
const markers = ({ prompt }) => prompt.match(/\b(?!JSON|YAML)[A-Z]{4,}\b/g);

test("an agent with a session gets a turn for each stage, with the identity as its system prompt", () => {
  const turns = renderTurns(full, ALL);
  expect(turns.map((turn) => [turn.stage, turn.system, turn.schema, markers(turn)])).toEqual([
    ["prepare", "IDENTITY", undefined, ["PREPARE", "ABOUT"]],
    ["execute", "IDENTITY", undefined, ["EXECUTE", "GLOBAL", "LOCAL", "TASK"]],
    ["report", "IDENTITY", full.schema, ["REPORT", "FIELD"]],
  ]);
  expect(turns[2].prompt).toContain("submit_result");
});

test("without a system prompt the identity heads every turn", () => {
  const turns = renderTurns(full, { session: true });
  expect(turns.map((turn) => [turn.system, markers(turn)[0]])).toEqual(Array(3).fill([undefined, "IDENTITY"]));
});

test("a one-shot agent gets one prompt, with skills inline and a request for frontmatter", () => {
  const turns = renderTurns(full, {});
  expect(turns.map(markers)).toEqual([
    ["IDENTITY", "PREPARE", "SKILLTEXT", "EXECUTE", "GLOBAL", "LOCAL", "TASK", "REPORT", "FIELD"],
  ]);
  expect(turns[0].prompt).toContain("frontmatter");
});

test("a role with only a system prompt costs one turn, and a bare task is sent as written", () => {
  expect(renderTurns({ ...bare, identity: "IDENTITY" }, ALL)).toEqual([
    { stage: "execute", system: "IDENTITY", prompt: "TASK" },
  ]);
});

test("a repair asks for the report alone, and shows a one-shot agent its answer", () => {
  const fault = { answer: "ANSWER", problem: "PROBLEM" };
  expect(markers(renderRepair(full, ALL, fault))).toEqual(["PROBLEM", "FIELD"]);
  expect(markers(renderRepair(full, {}, fault))).toEqual(["IDENTITY", "ANSWER", "PROBLEM", "FIELD"]);
});

test("whatever the traits and stages, every part reaches the agent once and one turn does the work", () => {
  const traits = fc.record(Object.fromEntries(Object.keys(ALL).map((name) => [name, fc.boolean()])));
  const stages = fc.subarray(Object.entries(full.stages)).map(Object.fromEntries);
  const extras = {
    previous: "PREVIOUS",
    feedback: "FEEDBACK",
    lastError: "LASTERROR",
    lacking: ["LACKING"],
    out: "OUTFILE",
  };
  const history = [{ user: "EARLIER", assistant: "ANSWERED" }];
  const property = fc.property(traits, stages, (traits, stages) => {
    const turns = renderTurns({ ...full, ...extras, stages, history }, traits);
    const sent = [...turns.flatMap(markers), ...turns.flatMap((turn) => turn.history?.flatMap(Object.values) ?? [])];
    const parts = [...Object.values(stages), ...Object.values(extras).flat(), traits.tools ? "ABOUT" : "SKILLTEXT"];
    // Without a report stage, the task's turn names the fields that will be asked for.
    if (traits.session && traits.structuredOutput && !stages.report) parts.push("FIELD");
    const expected = [...parts, "GLOBAL", "LOCAL", "TASK", "FIELD", "EARLIER", "ANSWERED"];
    expect(sent.filter((one) => one !== "IDENTITY").sort()).toEqual(expected.sort());
    expect(turns.filter(({ stage }) => stage === "execute")).toHaveLength(1);
  });
  fc.assert(property, { seed: 4, numRuns: 300 });
});
