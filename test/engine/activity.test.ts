import fc from "fast-check";
import { expect, it, onTestFinished, vi } from "vitest";
import { ActivityBuffer } from "../../src/engine/activity-buffer.js";

const task = { run: { id: "flow-0001" }, key: "a", round: 1, attempt: 1 };

function open(secrets = []) {
  const commits = [];
  const buffer = new ActivityBuffer({
    now: () => 1,
    secrets: () => secrets,
    write: (_, entries) => commits.push(entries),
  });
  return { commits, buffer, writer: buffer.open(task) };
}

it("a secret is blanked however its text is cut into pieces and commits", () => {
  const secrets = ["abcabd-key", "key-xyz123"];
  const pieces = fc.array(fc.constantFrom("abcabd-key ", "key-xyz123 ", "abc", "key ", "a"), { maxLength: 8 });
  const property = fc.property(pieces, fc.array(fc.integer({ min: 1, max: 12 })), (words, sizes) => {
    const { commits, buffer, writer } = open(secrets);
    let rest = words.join("");
    for (const size of [...sizes, rest.length]) {
      writer.emit({ type: "text", text: rest.slice(0, size) });
      buffer.flush();
      rest = rest.slice(size);
    }
    writer.close();
    buffer.flush();
    const logged = commits.flat().map(({ text }) => text);
    expect(logged.join("")).toBe(words.join("").replace(/abcabd-key|key-xyz123/g, "[redacted]"));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

const textsOf = (entries) => entries.map(({ type, text }) => text ?? type);

it("last letters that could begin a secret come before the next tool call, and not after it", () => {
  const { buffer, writer } = open(["sk-4471abcd"]);
  writer.emit({ type: "text", text: "Let me ask" });
  writer.emit({ type: "tool-call", id: "1", name: "ask", input: {} });
  writer.emit({ type: "text", text: "Done." });
  writer.close();
  expect(textsOf(buffer.take(task.run.id))).toEqual(["Let me ask", "tool-call", "Done."]);
});

it.each([
  ["Reading files", " now", "Reading files", " now"],
  ["key sk", "-4471abcd sent", "key sk", "[redacted] sent"],
  ["key s", "sk-4471abcd", "key s", "[redacted]"],
  ["key s", "k-4", "key s", "k-4"],
  ["key sk-", "4471abcd", "key ", "[redacted]"],
])("a stream that pauses after %j and goes on with %j shows %j, then %j", (first, second, ...shown) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const { commits, buffer, writer } = open(["sk-4471abcd"]);
  writer.emit({ type: "output", stream: "stdout", text: first });
  vi.advanceTimersByTime(1000);
  const inPause = textsOf(commits.flat()).join("");
  writer.emit({ type: "output", stream: "stdout", text: second });
  writer.close();
  expect([inPause, textsOf(buffer.take(task.run.id)).join("")]).toEqual(shown);
});

it("a thousand lines are one entry of one commit", () => {
  const { commits, buffer, writer } = open();
  for (let line = 0; line < 1000; line++) writer.emit({ type: "output", stream: "stdout", text: "x\n" });
  buffer.flush();
  expect(commits).toMatchObject([[{ type: "output", step: "a", text: "x\n".repeat(1000) }]]);
});

it("an attempt that passes the limit is said to have, once", () => {
  const { buffer, writer } = open();
  for (let line = 0; line < 3; line++) writer.emit({ type: "text", text: "x".repeat(700_000) });
  expect(buffer.take(task.run.id).map(({ type, text }) => [type, text?.length])).toEqual([
    ["text", 1_000_000],
    ["truncated", undefined],
  ]);
});
