import type { Place } from "../document/place.js";
import type { Arguments, Input, Plan } from "../plan.js";
import { doubleBraces, loneReference } from "../references.js";
import type { Unit } from "./unit.js";

const ADD_CHECKOUT = 'give the workflow an input of type repo, and checkout: "{{input.repo}}"';

/** A checkout is made before any step has run, so it names a repository or an input, and nothing else. */
export function readCheckout(root: Place, inputs: Input[]): Plan["checkout"] {
  const place = root.get("checkout");
  if (!place.text?.trim()) return undefined;
  refuseOtherWorkspace(root);
  const pieces = doubleBraces(place, undefined).map((piece) => (typeof piece === "string" ? piece : piece.reference));
  if (pieces.every((piece) => typeof piece === "string")) return { repo: place.text.trim() };
  const reference = loneReference(pieces);
  const input = reference?.root === "input" && inputs.find(({ name }) => name === reference.path.join("."));
  if (input && input.type === "repo") return { input: input.name };
  const hint = input ? `give the input "${input.name}" type: repo` : ADD_CHECKOUT;
  place.error('"checkout" must be one input of type repo, or a name from `repos` in cuegate.yaml', hint);
  // With a checkout all the same, the steps that need one add no errors of their own.
  return { repo: "" };
}

function refuseOtherWorkspace(root: Place): void {
  const why = "each run works in a checkout of its own";
  const [workspace, concurrency, mode] = [root.get("workspace"), root.get("concurrency"), root.get("mode")];
  if (workspace.exists) workspace.key.error(`"workspace" does not go with "checkout": ${why}`, "remove one of them");
  if (concurrency.exists && concurrency.text !== "parallel")
    concurrency.error(`runs never wait for one another here: ${why}`, 'remove "concurrency"');
  if (mode.text === "session") root.get("checkout").key.error("a session has no checkout", "give it a workspace");
}

export function requireCheckout(unit: Unit, place: Place, user: string, written?: string): void {
  if (!unit.checkout) place.error(`${user} needs a checkout`, ADD_CHECKOUT, written);
}

/** A child is part of its parent's run, and works in that run's checkout. It must not be promised another. */
export function checkChildCheckout(unit: Unit, place: Place, passed: Arguments, { name, checkout }: Plan): void {
  const own = unit.checkout;
  if (!checkout) return;
  requireCheckout(unit, place, name);
  const given = "repo" in checkout ? { literal: checkout.repo } : passed[checkout.input];
  if (!own || !given) return;
  const reference = "template" in given ? loneReference(given.template) : undefined;
  const isSame =
    "repo" in own
      ? "literal" in given && given.literal === own.repo
      : reference?.root === "input" && reference.path[0] === own.input;
  if (!isSame) place.error(`${name} works in this workflow's checkout, and cannot have another repository`);
}
