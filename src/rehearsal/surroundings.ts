import type { Chore, Outcome, StepTask } from "../core/task.js";
import { awaitedText, type Wait } from "../core/wait.js";
import type { Place } from "../definition/document/place.js";
import type { AgentSteps } from "../steps/agent/agent-steps.js";
import { describeStep, type Rehearsed } from "./describe-step.js";
import { answersOfGiven, filesOfGiven, outcomeOfGiven, TIMEOUT, valueOfGiven } from "./given.js";
import { placeholderAnswers, placeholderOf, placeholderOfChore, type Signatures } from "./placeholders.js";
import type { Surroundings } from "./rehearse.js";
import { namesOfKey } from "./step-names.js";

export interface Setting {
  capabilities: Signatures;
  preview: AgentSteps["preview"];
  /** By the name that a case has for a step. */
  given?: Map<string, Place>;
  /** For a case with real steps. It is handed what would be pretended, and says what comes of the task. */
  stage?(task: StepTask | Chore, pretended: Outcome, isGiven: boolean): Promise<Outcome>;
}

/** Answers with what is given, and with placeholders for the rest. `path` gets each step as it is carried out. */
export function surroundingsOf({ capabilities, preview, given, stage }: Setting, path: Rehearsed[]): Surroundings {
  const timesUsed = new Map<Place, number>();
  const hadLastValue = new Set<string>();
  const givenFor = (key: string): Place | undefined => namesOfKey(key).flatMap((name) => given?.get(name) ?? [])[0];

  /** The last value of a list holds from then on. A revision or an edit would never end, so each gate gets it once. */
  function nextFor(key: string, isGate = false): Place | undefined {
    const place = givenFor(key);
    if (!place) return undefined;
    const used = timesUsed.get(place) ?? 0;
    timesUsed.set(place, used + 1);
    const values = place.items();
    if (used < values.length - 1) return values[used];
    const last = values.at(-1);
    const goesRound = isGate && (last?.get("revise").exists || last?.get("edit").exists);
    if (goesRound && hadLastValue.has(key)) return undefined;
    hadLastValue.add(key);
    return last;
  }

  function noteWait({ step }: Wait, wave: number, more: Partial<Rehearsed>): void {
    path.push({ id: step, kind: "wait", wave, status: "pending", ...more });
  }

  async function performStep(task: StepTask, wave: number): Promise<Outcome> {
    const place = nextFor(task.key);
    const value = place?.exists ? valueOfGiven(place, task.step, capabilities) : undefined;
    const placeholder = placeholderOf(task, capabilities);
    const pretended = value === undefined ? placeholder : outcomeOfGiven(value, placeholder);
    const outcome = (await stage?.(task, pretended, value !== undefined)) ?? pretended;
    const described = describeStep(task, preview);
    const ending = outcome.ok ? undefined : `failed: ${outcome.error}`;
    path.push({ id: task.key, kind: task.step.kind, wave, status: "pending", ...described, ending });
    return outcome;
  }

  return {
    async perform(task, wave) {
      if (task.kind === "step") return performStep(task, wave);
      const files = task.kind === "expand" ? givenFor(task.key)?.json() : undefined;
      const pretended = files === undefined ? await placeholderOfChore(task) : filesOfGiven(files);
      return (await stage?.(task, pretended, files !== undefined)) ?? pretended;
    },
    decide(gate, wave) {
      const place = nextFor(gate.step, !gate.asks);
      const answers = place ? answersOfGiven(place, gate) : placeholderAnswers(gate);
      const { title, summary, asks } = gate;
      const ending = answers[0]?.choice ?? TIMEOUT;
      noteWait(gate, wave, { kind: asks ? "ask" : "gate", title, summary, ending });
      return answers;
    },
    awaited(wait, wave) {
      const place = nextFor(wait.step);
      const isLate = place?.text === TIMEOUT;
      noteWait(wait, wave, { waitsFor: awaitedText(wait), ending: isLate ? TIMEOUT : undefined });
      return isLate ? undefined : (place?.json() ?? {});
    },
    paused(wait, wave) {
      noteWait(wait, wave, { waitsFor: new Date(wait.expiresAt ?? 0).toISOString() });
    },
  };
}
