import { expect, it } from "vitest";
import { leaseTerms } from "../../src/engine/lease.js";

const ANY = {
  lease: ["mine", "free", "other", "orphaned"],
  intent: ["claim", "update", "take-over"],
  hasClaimed: [true, false],
  process: ["executing", "commands-only", "closing"],
};
const unheld = ["free", "orphaned"];

/** What is left out of a row does not matter to it. The first row that fits applies. */
const TABLE = [
  [{ lease: ["other"] }, "unchanged", "starts nothing"],
  [{ lease: ["mine"], process: ["closing"] }, "this-process", "starts nothing"],
  [{ lease: ["mine"], hasClaimed: [true] }, "this-process", "starts steps"],
  [{ lease: ["mine"], intent: ["claim"], process: ["executing"] }, "this-process", "starts steps"],
  [{ lease: ["mine"] }, "this-process", "starts nothing"],
  [{ lease: unheld, process: ["commands-only", "closing"] }, "nobody", "starts nothing"],
  [{ lease: unheld, intent: ["take-over"] }, "nobody", "starts nothing"],
  [{ lease: unheld, intent: ["update"] }, "this-process", "starts nothing"],
  [{ lease: unheld, intent: ["claim"] }, "this-process", "starts steps"],
];

const everyCase = Object.entries(ANY).reduce(
  (cases, [fact, values]) => cases.flatMap((facts) => values.map((value) => ({ ...facts, [fact]: value }))),
  [{}],
);

it("the lease goes by the table in every case", () => {
  expect(everyCase).toHaveLength(72);
  for (const facts of everyCase) {
    const [, ...wanted] = TABLE.find(([row]) =>
      Object.entries(row).every(([fact, some]) => some.includes(facts[fact])),
    );
    const { holder, startsSteps } = leaseTerms(facts);
    expect([holder, startsSteps ? "starts steps" : "starts nothing"], JSON.stringify(facts)).toEqual(wanted);
  }
});
