import fc from "fast-check";
import { expect, it } from "vitest";
import { LongTexts, StoredJson } from "../../src/store/stored-json.js";
import { LOST_SECRET } from "../../src/system/lost-secret.js";

const SECRET = 'sk-"live"-4711';
const codec = new StoredJson(() => [SECRET]);

function store(value) {
  const apart = new LongTexts("flow-0001");
  const row = codec.stringify(value, apart);
  return { row, blobs: apart.blobs, read: async (hash) => apart.blobs.find((blob) => blob.hash === hash).bytes };
}

it("any data comes back as it was, and no secret is written", async () => {
  const piece = fc.constantFrom("", "\0", '\0{"hash":"x"}', SECRET, "\ud800", "周报", "y".repeat(70_000));
  const text = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(""));
  const data = fc.oneof(text, fc.array(text), fc.dictionary(fc.constantFrom("a", "b", SECRET, "\0a"), fc.array(text)));
  const property = fc.asyncProperty(data, async (value) => {
    const { row, blobs, read } = store(value);
    expect([row, ...blobs.map(({ bytes }) => String(bytes))].join()).not.toContain("4711");
    for (const reader of [codec, new StoredJson(() => [SECRET])]) expect(await reader.parse(row, read)).toEqual(value);
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

it("a long text is written once, and a reader that leaves it there is told so", async () => {
  const text = "x".repeat(1_000_000);
  const { row, blobs } = store({ result: text, outputs: [text] });
  expect([row.length < 1000, blobs.length]).toEqual([true, 1]);
  expect((await codec.parse(row)).result).toMatch(/^\[the first 300 of 1000000 characters\]\nx{300}…$/);
});

it("a secret that is no longer configured is marked as lost", async () => {
  expect(await new StoredJson(() => []).parse(store(`key ${SECRET}`).row)).toBe(`key ${LOST_SECRET}`);
});

it("any file comes back as it was, and no secret is written", () => {
  const texts = [SECRET, "\0sealed\0", "周报"].flatMap((text) => [Buffer.from(text), Buffer.from(text, "utf16le")]);
  const file = fc.array(fc.oneof(fc.uint8Array(), fc.constantFrom(...texts))).map((pieces) => Buffer.concat(pieces));
  const property = fc.property(file, (bytes) => {
    const stored = Buffer.from(codec.sealFile(bytes));
    expect(stored.toString("latin1").replaceAll(/\0|\\u0000/g, "")).not.toContain("4711");
    expect(Buffer.from(codec.unsealFile(stored))).toEqual(bytes);
  });
  fc.assert(property, { seed: 1 });
});
