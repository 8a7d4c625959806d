import { useState } from "preact/hooks";
import { type Gate, path } from "../api.js";
import { nameOf } from "../format.js";
import { say } from "../preferences.js";
import { Failures } from "../run/step-output.js";
import { useData } from "../use-data.js";
import { GateSummary, SinceLastRound, Warnings } from "./gate-content.js";
import { GateControls } from "./gate-controls.js";
import { type CardProps, WaitCard } from "./wait-card.js";

/** One round of a gate or an ask. */
export function GateCard({ gate, ...card }: CardProps & { gate: Gate }) {
  const words = say();
  const { run, round, approvers, edited } = gate;
  const rounds = useData<Gate[]>(round > 1 ? path`/api/runs/${run}/gates` : undefined, { follows: "nothing" });
  const before = rounds.data?.findLast((one) => one.step === gate.step && one.round < round);
  const [showsChanges, setShowsChanges] = useState(false);
  const facts = (
    <>
      {round > 1 && <span>{words.round(round)}</span>}
      {approvers && <span>{words.forApprovers(approvers.join(", "))}</span>}
    </>
  );
  const tools = before && (
    <div class="segments">
      <button type="button" aria-pressed={!showsChanges} onClick={() => setShowsChanges(false)}>
        {words.summary}
      </button>
      <button type="button" aria-pressed={showsChanges} onClick={() => setShowsChanges(true)}>
        {words.changes}
      </button>
    </div>
  );
  return (
    <WaitCard
      {...{ ...card, facts, tools }}
      wait={gate}
      title={gate.title}
      icon={gate.asks ? "ask" : "gate"}
      controls={(controls) => <GateControls gate={gate} {...controls} />}
    >
      {before?.decision?.feedback && (
        <p class="feedback">
          <strong>{words.askedFor(nameOf(before.decision.by))}</strong> {before.decision.feedback}
        </p>
      )}
      {edited && <p class="feedback">{words.editedFields(nameOf(edited.by), edited.fields.join(", "))}</p>}
      <Warnings gate={gate} />
      {before && showsChanges ? <SinceLastRound before={before} gate={gate} /> : <GateSummary gate={gate} />}
      <Failures list={gate.failures} count={gate.failureCount} />
    </WaitCard>
  );
}
