import type { Wait } from "../api.js";
import { dateOf } from "../format.js";
import { When } from "../parts/status.js";
import { say } from "../preferences.js";

/** What steps wait for, where that is no person. */
export function WaitNotes({ waits }: { waits: Wait[] }) {
  const words = say();
  return waits.map(({ kind, token, step, event = "", match = {}, expiresAt }) => {
    if (kind === "gate" || kind === "permission" || kind === "question") return null;
    return (
      <p key={token} class="note">
        <strong>{step}</strong> {words.waitsFor[kind]} {kind === "event" && <code>{event}</code>}{" "}
        {Object.keys(match).length > 0 && <code>{JSON.stringify(match)}</code>}{" "}
        {expiresAt !== undefined && (
          <span class="muted">
            {words.until(dateOf(expiresAt))} · <When time={expiresAt} />
          </span>
        )}
      </p>
    );
  });
}
