import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { TurnRecord } from "../../adapters/agents/acp/turn-record.js";
import { AnswerReader, withoutReasoning } from "../../src/agent/answer-reader.js";
import { textCallsIn } from "../../src/agent/text-calls.js";
import { readReport } from "../../src/steps/typed-outputs.js";
import { hostAgent, runSteps } from "./harness.js";

describe("reasoning", () => {
  test.each([
    "<think>\nMUSING\n</think>\n\nYes.",
    "\n <thinking>MUSING ``` </thinking>Yes.",
    "<thought>MUSING</thought><think>MUSING</think>Yes.",
    "<seed:think>MUSING</seed:think>Yes.",
    "<reasoning>MUSING</reasoning>Yes.",
    "[THINK]MUSING[/THINK]Yes.",
    "◁think▷MUSING◁/think▷Yes.",
    "<|channel>thought\nMUSING<channel|>Yes.",
    "<|channel|>analysis<|message|>MUSING<|end|><|start|>assistant<|channel|>final<|message|>Yes.<|return|>",
    "MUSING, with no opening tag.\n</think>\n\nYes.",
    "MUSING.</think>Yes.<|im_end|>",
    "Yes.\n<think>MUSING that is never closed",
  ])("is left out of %j", (message) => {
    expect(withoutReasoning(message)).toBe("Yes.");
  });

  test.each([
    "Qwen writes <think> and then </think> around it.",
    "It ends at `</think>`.",
    "```xml\n<think>\nAn example\n</think>\n```\nLike so.",
    "<case>\n<reasoning>The court held so.</reasoning>\n</case>",
    "a < b, [c] and ~d",
  ])("is not found in %j", (message) => {
    expect(withoutReasoning(message)).toBe(message);
  });

  test("however a message is cut into pieces, the answer and what is shown are the same", () => {
    const parts = [
      "<think>",
      "</think>",
      "\n",
      "```",
      "word ",
      "<",
      "[THINK]",
      "[/THINK]",
      "<tool_call>",
      "x".repeat(50),
    ];
    const message = fc.array(fc.constantFrom(...parts), { maxLength: 20 }).map((list) => list.join(""));
    const property = fc.property(message, fc.integer({ min: 1, max: 30 }), (text, size) => {
      const read = (pieces) => {
        let shown = "";
        const reader = new AnswerReader((more) => (shown += more));
        for (const piece of pieces) reader.add(piece);
        const answer = reader.end();
        return [answer, reader.beganInReasoning || shown];
      };
      expect(read(text.match(new RegExp(`[^]{1,${size}}`, "g")) ?? [])).toEqual(read([text]));
    });
    fc.assert(property, { seed: 5, numRuns: 1500 });
  });

  test("nothing is shown early for a model that is known to begin inside its reasoning", () => {
    const shown = [];
    const reader = new AnswerReader((text) => shown.push(text), true);
    for (const piece of ["MUSING ", "on.</think>", "Yes."]) reader.add(piece);
    reader.end();
    expect(shown.join("")).toBe("Yes.");
  });
});

describe("a call written as text", () => {
  const json = '{"name": "read_file", "arguments": {"path": "a.txt"}}';
  const invoke = (space) =>
    `<${space}invoke name="read_file">\n<${space}parameter name="path">a.txt</${space}parameter>\n</${space}invoke>`;

  test.each([
    `<tool_call>\n${json}\n</tool_call>`,
    `<tool_call>${json}`,
    "<tool_call>\n<function=read_file>\n<parameter=path>\na.txt\n</parameter>\n</function>\n</tool_call>",
    '<function=read_file>{"path": "a.txt"}</function>',
    "<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a.txt</arg_value>\n</tool_call>",
    `<minimax:tool_call>\n${invoke("")}\n</minimax:tool_call>`,
    `<｜DSML｜function_calls>\n${invoke("｜DSML｜")}\n</｜DSML｜function_calls>`,
    `[TOOL_CALLS][${json}]`,
    '[TOOL_CALLS]read_file[ARGS]{"path": "a.txt"}',
    '<|python_tag|>{"name": "read_file", "parameters": {"path": "a.txt"}}',
    json,
    `\`\`\`json\n${json}\n\`\`\``,
  ])("is read from %j", (message) => {
    expect(textCallsIn(message, ["read_file"]).calls).toEqual([{ name: "read_file", input: { path: "a.txt" } }]);
  });

  test.each([
    "<tool_call>\n<function=write_file>\n<parameter=content>\nHalf of <b>",
    '<tool_call>{"name": "write_file", "arguments": {"content": "Half',
    "<|tool_calls_section_begin|><|tool_call_begin|>functions.a:0<|tool_call_argument_begin|>{}<|tool_call_end|>",
  ])("is seen but not read in %j", (message) => {
    expect(textCallsIn(message).calls).toEqual([]);
  });

  test.each([
    `Like this:\n\`\`\`\n<tool_call>${json}</tool_call>\n\`\`\``,
    `Qwen writes <tool_call>${json}</tool_call> for a call.`,
    "The <tool_call> tag starts one.",
    '{"name": "Ada", "arguments": {}}',
  ])("is not found in %j", (message) => {
    expect(textCallsIn(message, ["read_file"])).toBeUndefined();
  });
});

test.each([
  "<tool_call>",
  "<tool_call><function=a>",
  "<think>\n",
  "`",
  "```\n",
  "<function=a><parameter=b></function>",
])("a flood of %j is read to its end", (piece) => {
  const message = `Yes.\n${piece.repeat(50_000)}`;
  expect(withoutReasoning(message)).toMatch(/^Yes\./);
  expect(textCallsIn(message, ["a"])?.words ?? "Yes.").toMatch(/^Yes\./);
});

describe("a report's values", () => {
  const properties = {
    n: { type: "integer" },
    ok: { type: "boolean" },
    tags: { type: "array", items: { type: "number" } },
    id: { type: "string" },
    verdict: { enum: ["yes", "no"] },
  };
  const read = (report) => readReport({ text: "", report }, { type: "object", properties });

  test.each([
    [
      { n: "41", ok: "False", tags: '["1.5"]', id: 7, verdict: " Yes" },
      { n: 41, ok: false, tags: [1.5], id: "7", verdict: "yes" },
    ],
    [{ n: 1, id: null }, { n: 1 }],
    [{ report: { n: "1" } }, { n: 1 }],
    [{ name: "submit_result", arguments: '{"n": 1}' }, { n: 1 }],
  ])("%j are read as %j", (report, outputs) => {
    expect(read(report).outputs).toEqual(outputs);
  });

  test.each([
    { n: "1,000" },
    { n: "" },
    { n: "007" },
    { n: "1.5" },
    { n: "9007199254740993" },
    { ok: "no" },
    { id: 1.1 },
    { tags: "1, 2" },
  ])("%j are not guessed at", (report) => expect(read(report).ok).toBe(false));
});

describe("the work of any agent", () => {
  async function work(replies, { traits, ...step } = {}) {
    const { agents, turns } = hostAgent(() => replies.shift(), traits);
    return { turns, ...(await runSteps({ prompt: "Go.", ...step }, { agents })) };
  }

  test.each([
    [["Let me look.", "The total is 41."], "Anything else?", "The total is 41.\n\nAnything else?"],
    [["我来看看。", "Reading the file…"], "41.", "41."],
    [["Un instant.", "Bien.", "Encore un.", "Presque.", "Voilà."], "41.", "41."],
    [["It is 41. I'll save that."], "Saved.", "It is 41. I'll save that.\n\nSaved."],
    [["The total is 41."], "As I said: The total is 41.", "As I said: The total is 41."],
    [["<think>Hm.</think>"], "<think>Hm.</think>41.", "41."],
  ])("said as %j and then %j is %j", async (earlier, text, result) => {
    expect((await work([{ earlier, text }])).step.result).toBe(result);
  });

  test.each([
    ["the whole of it", "# Report\n\nAll of it, at last.", "# Report\n\nAll of it, at last."],
    ["a mere remark", "See above.", "# Report\n\nAll of it.\n\nThere."],
  ])("for a file is asked for in one piece, and nothing is lost if the agent gives %s", async (_name, again, saved) => {
    const { run } = await work([{ earlier: ["# Report\n\nAll of it."], text: "There." }, again], { out: "a.md" });
    expect(readFileSync(join(run.workspace, "a.md"), "utf8")).toBe(saved);
  });

  test.each(["", "<think>The answer is 41.</think>", '<tool_call>{"name":"a","arguments":{}}</tool_call>'])(
    "is asked for again after %j, but only of an agent that would not start over",
    async (lapse) => {
      expect((await work([lapse, "41."])).step).toMatchObject({ result: "41.", attempt: 1 });
      const { step, turns } = await work([lapse, "41."], { traits: {} });
      expect([step.status, turns.length]).toEqual(["failed", 1]);
    },
  );

  test("is asked for once more after a promise to act, and not after an answer that starts like one", async () => {
    expect((await work(["Sure, let me read the file.", "41."])).step.result).toBe("41.");
    expect((await work(["Let me check that. It is 41."])).turns).toHaveLength(1);
  });

  test("keeps a report that it only quotes, and a file keeps its own frontmatter", async () => {
    const quoting = 'The form says:\n{"ok": true}';
    const { step } = await work([quoting, '{"ok": false}'], { outputs: { ok: "bool" } });
    expect(step).toMatchObject({ result: quoting, outputs: { ok: false } });
    const post = "---\ntitle: Plums\n---\nRipe.";
    const saved = await work([post, '{"title": "Plums"}'], { outputs: { title: "str" }, out: "a.md" });
    expect(saved.step.result).toBe(post);
  });
});

test("an ACP agent's text, calls and results are given out as they happen, and its reasoning is not", () => {
  const events = [];
  const record = new TurnRecord((event) => events.push(event));
  const chunk = (text, sessionUpdate = "agent_message_chunk") => ({ sessionUpdate, content: { type: "text", text } });
  const update = (fields) => ({ sessionUpdate: "tool_call_update", toolCallId: "1", ...fields });
  for (const one of [
    chunk("MUSING", "agent_thought_chunk"),
    chunk("<thi"),
    chunk("nk>MUSING</think>One."),
    update({ sessionUpdate: "tool_call", title: "Terminal", status: "pending", rawInput: {} }),
    update({ title: "npm test", rawInput: { command: "npm test" } }),
    update({ status: "failed", content: [{ type: "content", content: { type: "text", text: "1 failed" } }] }),
    chunk("Two."),
  ])
    record.add(one);
  expect(record.end()).toEqual({ earlier: ["One."], text: "Two." });
  expect(events).toEqual([
    { type: "text", text: "One." },
    { type: "tool-call", id: "1", name: "npm test", input: { command: "npm test" } },
    { type: "tool-result", id: "1", name: "npm test", output: "1 failed", isError: true },
    { type: "text", text: "\n\nTwo." },
  ]);
});
