import { describe, expect, test } from "vitest";
import { spellingsOf } from "../../src/config/secrets.js";
import { StreamedText } from "../../src/engine/streamed-text.js";
import { LongTexts, StoredJson } from "../../src/store/stored-json.js";
import { fileWithoutSecrets, longestFirst, redact } from "../../src/system/redact.js";
import { openApp, workflow } from "../support/app.js";
import { script } from "../support/steps.js";

/** Its base64 has `+` or `/` however it is aligned. */
const SHORT = "zq7-4471???>>>~~~é-5510klmn";
const LONG = `sk-${"4471abcd9982wxyz".repeat(7)}`;
const secrets = longestFirst([SHORT, LONG].flatMap(spellingsOf));
const encode = (text, alphabet = "base64") => Buffer.from(text).toString(alphabet);
const inLines = (text, width, end) => text.match(new RegExp(`.{1,${width}}`, "g")).join(end);

test.each(["base64", "base64url"])("a secret in %s is blanked, whatever stands before and after it", (alphabet) => {
  for (const before of ["", "a", "a:", "me:", "user:"]) {
    for (const after of ["", "\n", "ab", "abc"]) {
      const shown = redact(encode(before + SHORT + after, alphabet), secrets);
      const [start, end] = shown.split("[redacted]");
      expect(start.length).toBe(Math.ceil((before.length * 4) / 3));
      expect(end.replace(/=+$/, "").length).toBeLessThanOrEqual(Math.ceil((after.length * 4) / 3) + 2);
    }
  }
});

describe.each([
  [76, "\n"],
  [76, "\r\n"],
  [64, "\n"],
  [60, "\\n"],
  [64, "\\r\\n"],
])("in base64 with lines of %i that end in %j, wherever a break falls", (width, end) => {
  const texts = Array.from({ length: 60 }, (_, before) =>
    inLines(encode(`${"#".repeat(before)}${SHORT}\n${LONG}\n`), width, end),
  );

  test("a secret is blanked", () => {
    for (const text of texts) {
      expect(redact(text, secrets).match(/\[redacted\]/g)).toHaveLength(2);
      expect(String(fileWithoutSecrets(Buffer.from(text), secrets))).toBe(redact(text, secrets));
    }
  });

  test("the store holds none of it, and gives the lines back as they were", async () => {
    const codec = new StoredJson(() => secrets);
    for (const text of texts) {
      const row = codec.stringify(text);
      const kept = JSON.parse(JSON.parse(row).slice(1)).map((piece) => (piece.secret ? "[redacted]" : piece));
      expect(kept.join("")).toBe(redact(text, secrets));
      expect(await codec.parse(row)).toBe(text);
      const file = codec.sealFile(Buffer.from(text));
      expect(String(file).match(/"secret"/g)).toHaveLength(2);
      expect(String(codec.unsealFile(file))).toBe(text);
    }
  });

  test.each([1, width + end.length])("a stream that brings %i characters at a time shows none of it", (size) => {
    for (const text of size === 1 ? texts.slice(30, 34) : texts) {
      const stream = new StreamedText(() => secrets);
      const pieces = text.match(new RegExp(`.{1,${size}}`, "gs"));
      expect(pieces.map((piece) => stream.add(piece)).join("") + stream.end()).toBe(redact(text, secrets));
    }
  });
});

test("a stream does not hold back an ordinary line that ends as a secret begins", () => {
  expect(new StreamedText(() => secrets).add("on to the next task\n")).toBe("on to the next task\n");
});

test("base64 without a secret keeps its lines, even as many as a script may print", () => {
  const text = `${encode("nothing to hide ".repeat(4)).slice(0, 76)}\n`.repeat(210_000);
  expect(redact(text, secrets) === text).toBe(true);
});

test("the store holds no base64 of a secret, and gives back exactly what it was given", async () => {
  const codec = new StoredJson(() => secrets);
  const value = [`Basic ${encode(`me:${SHORT}`)}`, encode(`a${SHORT}`, "base64url"), inLines(encode(LONG), 76, "\n")];
  const row = codec.stringify(value, new LongTexts("run"));
  for (const text of value) expect(row).not.toContain(text.slice(14, 30));
  expect(await codec.parse(row)).toEqual(value);
});

test("what a script prints in base64 reaches the next step whole, and people blanked", async () => {
  const steps = [
    script("a", 'printf "me:%s" "$ERP_KEY" | base64', { secrets: ["ERP_KEY"] }),
    script("b", 'printf "%s\\n" "$WF_STEP_A_RESULT" | tee seen | base64 -d | wc -c; cat seen', { dependsOn: "a" }),
  ];
  const app = await openApp({ ...workflow("flow", steps), ".env": `ERP_KEY=${LONG}` });
  const { result } = await app.run("flow");
  expect(app.operations.withoutSecrets(result)).toMatch(/^118\nbWU6\[redacted\].==$/);
});
