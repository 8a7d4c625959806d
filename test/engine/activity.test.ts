import fc from "fast-check";
import { expect, it } from "vitest";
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
