import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { call, type Gate, path } from "../api.js";
import { nameOf } from "../format.js";
import { Dialog, submitOnControlEnter } from "../parts/dialog.js";
import { Fields, readFields } from "../parts/fields.js";
import { Icon } from "../parts/icon.js";
import { say } from "../preferences.js";
import type { Controls } from "./wait-card.js";

type Action = Gate["actions"][number];
type Said = { feedback?: string; values?: object; attachments?: object[] };

/** No field can have this name, which keeps feedback apart from edits. */
const FEEDBACK = " feedback";
const ICONS = { approve: "check", revise: "repeat", edit: "edit", reject: "cross" } as const;

export function GateControls({ gate, isHeld, guard, decide, typed, setTyped }: Controls & { gate: Gate }) {
  const words = say();
  const { actions, needsOverride, asks, editable = [] } = gate;
  const [chosen, setForm] = useState<"revise" | "edit" | undefined>(
    FEEDBACK in typed ? "revise" : Object.keys(typed).length > 0 ? "edit" : undefined,
  );
  const [confirming, setConfirming] = useState<{ choice: Action; read(): Promise<Said> }>();

  async function send(choice: Action, said: Said): Promise<void> {
    const body = { gate: gate.step, round: gate.round, override: needsOverride, ...said };
    if (choice === "answer") await call("POST", path`/api/runs/${gate.run}/answers`, body);
    else await call("POST", path`/api/runs/${gate.run}/decisions`, { choice, ...body });
  }

  /** Text that was typed in another of the card's forms, and put aside. */
  const dropsTyped = (choice: Action): boolean =>
    choice !== "answer" && Object.keys(typed).some((name) => choice !== (name === FEEDBACK ? "revise" : "edit"));

  function choose(choice: Action, read = async (): Promise<Said> => ({})): void {
    if (needsOverride || choice === "reject" || dropsTyped(choice)) guard(() => setConfirming({ choice, read }));
    else decide(async () => send(choice, await read()));
  }

  const form = (choice: Action, label: string, read: (data: FormData) => Promise<Said>, fields: ComponentChildren) => (
    <form
      class="stack"
      onKeyDown={submitOnControlEnter}
      onSubmit={(event) => {
        event.preventDefault();
        const data = new FormData(event.currentTarget);
        choose(choice, () => read(data));
      }}
    >
      {fields}
      <div class="row">
        <button type="submit" class="primary" aria-disabled={isHeld}>
          {label}
        </button>
        {!asks && (
          <button type="button" onClick={() => setForm(undefined)}>
            {words.back}
          </button>
        )}
      </div>
    </form>
  );
  const filling = (choice: "answer" | "edit", label: string, fields: typeof editable) =>
    form(
      choice,
      label,
      (data) => readFields(fields, typed, data),
      <Fields fields={fields} typed={typed} onType={setTyped} takesFocus={choice === "edit"} />,
    );
  const { [FEEDBACK]: feedback = "", ...edits } = typed;
  const revision = (
    <label class="field">
      <span>{words.whatShouldChange}</span>
      <textarea
        required
        ref={focus}
        value={String(feedback)}
        onInput={({ currentTarget: { value } }) => setTyped(value ? { ...edits, [FEEDBACK]: value } : edits)}
      />
    </label>
  );
  const choices = (
    <div class="row">
      {(["approve", "revise", "edit", "reject"] as const)
        .filter((choice) => actions.includes(choice))
        .map((choice) => {
          const opensForm = choice === "revise" || choice === "edit";
          return (
            <button
              key={choice}
              type="button"
              class={{ approve: "primary", reject: "danger", revise: "", edit: "" }[choice]}
              aria-disabled={!opensForm && isHeld}
              onClick={() => (opensForm ? setForm(choice) : choose(choice))}
            >
              <Icon name={ICONS[choice]} /> {words.choices[choice]}
            </button>
          );
        })}
    </div>
  );

  return (
    <>
      {asks && actions.includes("answer") && filling("answer", words.choices.answer, asks)}
      {!asks && chosen === "edit" && filling("edit", words.saveEdits, editable)}
      {!asks &&
        chosen === "revise" &&
        form("revise", words.sendBack, async () => ({ feedback: String(feedback) }), revision)}
      {!asks && chosen === undefined && choices}
      <Approvals gate={gate} />
      {confirming && (
        <Confirmation
          gate={gate}
          choice={confirming.choice}
          dropsTyped={dropsTyped(confirming.choice)}
          onConfirm={async (reason) => {
            await send(confirming.choice, { feedback: reason, ...(await confirming.read()) });
            setTyped({});
          }}
          onClose={() => setConfirming(undefined)}
        />
      )}
    </>
  );
}

function Approvals({ gate: { approvals = 1, approvedBy = [] } }: { gate: Gate }) {
  if (approvals === 1) return null;
  return (
    <p class="meta" role="status">
      <span>{say().approvalsSoFar(approvedBy.length, approvals)}</span>
      {approvedBy.length > 0 && <span>{approvedBy.map(({ by }) => nameOf(by)).join(", ")}</span>}
    </p>
  );
}

interface ConfirmationProps {
  gate: Gate;
  choice: Action;
  dropsTyped: boolean;
  onConfirm(reason: string | undefined): Promise<void>;
  onClose(): void;
}

function Confirmation({ gate, choice, dropsTyped, onConfirm, onClose }: ConfirmationProps) {
  const words = say();
  const { title, run, step, needsOverride, approvers } = gate;
  const label = words.choices[choice];
  const item = /^.*\[\d+\]/.exec(step)?.[0];
  return (
    <Dialog
      title={words.confirmChoice(label, title)}
      confirm={needsOverride ? words.overrideAnd(label) : label}
      isDangerous
      onConfirm={(form) => onConfirm(String(form.get("reason") ?? "") || undefined)}
      onClose={onClose}
    >
      {needsOverride && <p>{words.overrideWarning(approvers?.join(", "))}</p>}
      {dropsTyped && <p>{words.typedIsDropped}</p>}
      {choice === "reject" && (
        <>
          <p>{item ? words.rejectItemWarning(item, run) : words.rejectWarning(run)}</p>
          <label class="field">
            <span>
              {words.reason} <i>{words.optional}</i>
            </span>
            <textarea name="reason" rows={1} />
          </label>
        </>
      )}
    </Dialog>
  );
}

const focus = (element: HTMLElement | null): void => element?.focus();
