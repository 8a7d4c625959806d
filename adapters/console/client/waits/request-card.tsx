import { call, path, type Wait } from "../api.js";
import { submitOnControlEnter } from "../parts/dialog.js";
import { Markdown } from "../parts/markdown.js";
import { say } from "../preferences.js";
import { type CardProps, type Controls, WaitCard } from "./wait-card.js";

/** An agent's question, or its request for permission. */
export function RequestCard({ wait, ...card }: CardProps & { wait: Wait }) {
  const words = say();
  const who = wait.title ?? wait.step;
  if (wait.kind === "question") {
    return (
      <WaitCard {...card} wait={wait} icon="ask" title={words.agentAsks(who)} controls={(to) => answering(wait, to)}>
        <Markdown text={wait.question ?? ""} />
      </WaitCard>
    );
  }
  return (
    <WaitCard
      {...card}
      wait={wait}
      icon="agent"
      title={words.agentRequests(who)}
      controls={(to) => permitting(wait, to)}
    >
      <pre>{wait.request}</pre>
      {wait.isForAdmins && <p class="note warn">{words.noSandbox}</p>}
      <p class="muted">{words.allowRunCovers(wait.scope?.only ?? words.scopes[wait.scope?.calls ?? "same"])}</p>
    </WaitCard>
  );
}

function permitting({ run, token }: Wait, { isHeld, decide }: Controls) {
  return (
    <div class="row">
      {(["allow", "allow-run", "deny"] as const).map((choice) => (
        <button
          key={choice}
          type="button"
          class={{ allow: "primary", "allow-run": "", deny: "danger" }[choice]}
          aria-disabled={isHeld}
          onClick={() => decide(() => call("POST", path`/api/runs/${run}/permissions`, { token, choice }))}
        >
          {say().permit[choice]}
        </button>
      ))}
    </div>
  );
}

function answering({ run, token, options = [] }: Wait, { isHeld, decide, typed, setTyped }: Controls) {
  const words = say();
  const answer = (text: string) =>
    decide(() => call("POST", path`/api/runs/${run}/messages`, { text, question: token }));
  const text = String(typed.answer ?? "");
  return (
    <form
      class="stack"
      onKeyDown={submitOnControlEnter}
      onSubmit={(event) => {
        event.preventDefault();
        answer(text);
      }}
    >
      <div class="row options">
        {options.map((option) => (
          <button
            key={option}
            type="button"
            disabled={text !== ""}
            aria-disabled={isHeld}
            onClick={() => answer(option)}
          >
            {option}
          </button>
        ))}
      </div>
      <div class="row compose">
        <textarea
          required
          rows={1}
          aria-label={words.yourAnswer}
          placeholder={words.yourAnswer}
          value={text}
          onInput={({ currentTarget: { value } }) => setTyped(value ? { answer: value } : {})}
        />
        <button type="submit" class="primary" aria-disabled={isHeld}>
          {words.choices.answer}
        </button>
      </div>
    </form>
  );
}
