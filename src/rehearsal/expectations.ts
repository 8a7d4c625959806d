import { itemCount, itemPrefix } from "../core/tree.js";
import type { CaseReport } from "../operations/tests-port.js";
import { shorten } from "../system/shorten.js";
import type { TestCase, Wording } from "./case-file.js";
import type { Rehearsed } from "./describe-step.js";
import type { Rehearsal } from "./rehearse.js";
import { itemsIn, namesOfKey } from "./step-names.js";

const SHOWN_LENGTH = 400;

type PathRow = CaseReport["rows"][number];

/** How a finished rehearsal differs from what was expected. */
export function judge(
  testCase: TestCase,
  rehearsal: Rehearsal,
  path: Rehearsed[],
): Pick<CaseReport, "failures" | "rows"> {
  const { expect } = testCase;
  const { run, begun } = rehearsal;
  const ran = new Set([...begun].flatMap(namesOfKey));
  const missing = expect.ran.filter((name) => !ran.has(name));
  const status = expect.status === "failed" ? "partial-failed" : expect.status;
  const failures = [
    status &&
      status !== run.status &&
      `it ended ${run.status}, and not ${expect.status}${run.error ? ` (${run.error})` : ""}`,
    ...absentItems(testCase, rehearsal),
    ...missing.map((name) => `${name} did not run`),
    ...expect.skipped.filter((name) => ran.has(name)).map((name) => `${name} ran, and should have been skipped`),
    expect.result !== undefined && mismatch("the result", [run.result ?? ""], expect.result),
    ...expect.prompts.map(([name, wanted]) => {
      const texts = path.filter(({ id }) => namesOfKey(id).includes(name)).map(textOf);
      return texts.length > 0
        ? mismatch(`what ${name} was given`, texts, wanted)
        : `${name} was given nothing, as it did not run`;
    }),
  ];
  const rows = path.map(({ id, ending }): PathRow => {
    const isListed = (names: string[]): boolean => namesOfKey(id).some((name) => names.includes(name));
    const isWrong = isListed(expect.skipped);
    const expected = isWrong ? `not ${id}` : isListed(expect.ran) ? id : "";
    return { taken: ending ? `${id}: ${ending}` : id, expected, isWrong };
  });
  return {
    failures: failures.filter((failure) => typeof failure === "string"),
    rows: [
      ...rows,
      ...missing.map((name) => ({ taken: "", expected: name, isWrong: true })),
      {
        taken: `→ ${run.status}`,
        expected: expect.status ? `→ ${expect.status}` : "",
        isWrong: Boolean(status && status !== run.status),
      },
    ],
  };
}

/** What is given to an item past a map's end would be dropped. To expect that one is skipped says there is none. */
function absentItems({ given, real }: TestCase, { items, begun }: Rehearsal): string[] {
  const keys = [...begun];
  return [...given.keys(), ...real].flatMap((name) =>
    itemsIn(name).flatMap(({ map, index }) => {
      const list = items.get(map);
      // The list may have been longer in an earlier round.
      if (!list || index < itemCount(list) || keys.some((key) => key.startsWith(itemPrefix(map, index)))) return [];
      return `${name} names no item: ${map} has ${itemCount(list)}, counted from 0`;
    }),
  );
}

/** A step may have run several times. One of those has to fit. */
function mismatch(subject: string, texts: string[], wanted: Wording): string | undefined {
  const fits = (text: string): boolean =>
    typeof wanted === "string" ? text.trim() === wanted.trim() : wanted.contains.every((part) => text.includes(part));
  if (texts.some(fits)) return undefined;
  const last = texts.at(-1) ?? "";
  const shown = JSON.stringify(shorten(last, SHOWN_LENGTH));
  if (typeof wanted === "string") return `${subject} is ${shown}, and not ${JSON.stringify(wanted)}`;
  const lacking = wanted.contains.find((part) => !last.includes(part));
  return `${subject} lacks ${JSON.stringify(lacking)}. It is ${shown}`;
}

/** An agent's prompts, a script's variables, a capability's arguments, or a card's text. */
function textOf({ prompts = [], variables = {}, stdin, with: args = {}, title, summary, waitsFor }: Rehearsed): string {
  const texts = [
    ...prompts.flatMap(({ system, prompt }) => [system, prompt]),
    ...Object.entries(variables).map(([name, value]) => `${name}=${value}`),
    ...Object.entries(args).map(
      ([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
    ),
  ];
  return [...texts, stdin, title, summary, waitsFor].filter(Boolean).join("\n");
}
