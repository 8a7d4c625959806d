import { setImmediate as nextTurn } from "node:timers/promises";
import type { Computation, Computed } from "../core/computation-port.js";
import type { RunEvent, World } from "../core/event.js";
import { lookupOf } from "../core/lookup.js";
import type { Machine } from "../core/machine.js";
import type { Run } from "../core/state.js";
import { type Transition, transition } from "../core/transition.js";
import { holds } from "../definition/expressions/expression.js";
import { messageOf } from "../system/log.js";
import { readLength, readTime } from "../system/read-time.js";
import { quoted } from "../system/shorten.js";

/** A large map may ask for thousands in a row, and chat must not wait for them all. */
const LONGEST_STRETCH_MS = 20;

/** Lets a rehearsal put another answer in place of the one that was worked out. */
export type Amend = (computation: Computation, computed: Computed) => Computed;

/** Runs the scheduler, working out whatever it asks for on the way. All of it goes into one commit. */
export async function transitionFully(
  machine: Machine,
  events: RunEvent[],
  world: World,
  timezone: string | undefined,
  amend?: Amend,
): Promise<Extract<Transition, { computations?: undefined }>> {
  let result = transition(machine, events, world);
  for (let since = performance.now(); result.computations; ) {
    const answers: RunEvent[] = [];
    for (const [key, computation] of result.computations) {
      const computed = await workOut(computation, machine.run, timezone);
      answers.push({ type: "computed", key, computed: amend?.(computation, computed) ?? computed });
    }
    if (performance.now() - since > LONGEST_STRETCH_MS) since = await nextTurn().then(() => performance.now());
    result = transition(machine, answers, world);
  }
  return result;
}

async function workOut(computation: Computation, run: Run, timezone: string | undefined): Promise<Computed> {
  try {
    switch (computation.kind) {
      case "condition":
        return { value: await holds(computation.expression, lookupOf({ run, values: computation.values })) };
      case "length": {
        const value = readLength(computation.text);
        const shown = quoted(computation.text);
        return value === undefined ? { error: `${shown} is not a length of time, such as 90s, 2h or 7d` } : { value };
      }
      case "time": {
        const reading = readTime(computation.text, computation.saidAt, timezone);
        return "problem" in reading ? { error: reading.problem } : { value: reading.at };
      }
    }
  } catch (error) {
    return { error: messageOf(error) };
  }
}
