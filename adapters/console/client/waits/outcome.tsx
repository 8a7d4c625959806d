import type { Gate, PastDecision, Wait } from "../api.js";
import { nameOf } from "../format.js";
import { StatusDot, type StatusName } from "../parts/status.js";
import { say } from "../preferences.js";

type Decision = NonNullable<PastDecision["decision"]>;

const LOOKS: Record<string, StatusName> = { revise: "revised", edit: "revised", reject: "rejected", deny: "rejected" };

export const lookOfDecision = ({ choice }: Decision): StatusName => LOOKS[choice] ?? "done";

export function decisionText({ choice, by, override }: Decision): string {
  const words = say();
  const decided = words.decided[choice]?.(nameOf(by)) ?? choice;
  return override ? `${decided} (${words.overridden})` : decided;
}

function decisionOf(wait: Gate | Wait): Decision | undefined {
  const answer = "answer" in wait ? wait.answer : undefined;
  return answer ? { ...answer, choice: "answer", feedback: answer.text } : wait.decision;
}

export function outcomeText(wait: Gate | Wait): string {
  const decision = decisionOf(wait);
  return decision ? decisionText(decision) : say().gateStatus[wait.status];
}

/** How a wait ended. For a moment after it has, only the fact is known. */
export function Outcome({ of: wait }: { of: Gate | Wait }) {
  const decision = decisionOf(wait);
  return (
    <p role="status">
      {wait.status !== "open" && (
        <>
          <StatusDot of={decision ? lookOfDecision(decision) : "expired"} />
          <span>
            <strong>{outcomeText(wait)}</strong> <span class="muted">{decision?.feedback}</span>
          </span>
        </>
      )}
    </p>
  );
}
