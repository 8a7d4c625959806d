import type { Gate } from "../core/wait.js";
import type { Field, Json } from "../definition/plan.js";
import { asText } from "../definition/render.js";
import type { DecideCommand, InputProblem, Refusal } from "../engine/command.js";
import { refuse } from "../engine/refusal.js";
import { BLANK, withoutSecrets } from "../system/redact.js";
import { fieldsOf } from "./run-view.js";

type Given = Pick<DecideCommand, "values">;

/**
 * People fill in a card on which secrets are blanked. A value that they send back as it was offered stands for the real
 * one. A blank in a changed value is refused: as text it would corrupt the value, and filled in it would let them move
 * a secret to where they can read it.
 */
export function withRealValues(gate: Gate, given: Given["values"], secrets: readonly string[]): Given | Refusal {
  if (!given) return {};
  const values = { ...given };
  const problems: InputProblem[] = [];
  for (const field of fieldsOf(gate)) {
    const { name } = field;
    const blanked = blankedOffers(field, secrets);
    const value = Object.hasOwn(given, name) ? given[name] : undefined;
    if (value === undefined || blanked.size === 0) continue;
    const real = (one: Json): Json => blanked.get(asText(one)) ?? one;
    const whole = real(value);
    values[name] = Array.isArray(whole) ? whole.map(real) : whole;
    if (!asText(values[name]).includes(BLANK)) continue;
    const message = `"${name}" has ${BLANK} where a secret was, which an edit cannot keep. Take that out, or leave it unchanged`;
    problems.push({ input: name, problem: "invalid", message });
  }
  if (problems.length === 0) return { values };
  const message = `"${gate.title}" is still open: ${problems.map((one) => one.message).join("; ")}.`;
  return refuse("bad-answer", message, { run: gate.run, gates: [gate], problems });
}

/** The offered values that hold a secret, by how they were shown. */
function blankedOffers({ default: offered, options = [] }: Field, secrets: readonly string[]): Map<string, Json> {
  const offers = [...options, offered ?? null, ...(Array.isArray(offered) ? offered : [])];
  const shown = offers.map((offer) => [asText(withoutSecrets(offer, secrets)), offer] as const);
  return new Map(shown.filter(([text, offer]) => text !== asText(offer)));
}
