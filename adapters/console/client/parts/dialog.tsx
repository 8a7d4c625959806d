import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { say } from "../preferences.js";
import { useAction } from "../use-action.js";
import { useSettled } from "../use-settled.js";
import { ProblemNote } from "./problem.js";

interface DialogProps {
  title: string;
  /** The words on the button that goes ahead. */
  confirm: string;
  isDangerous?: boolean;
  /** If it rejects, the dialog says why and stays open with what was typed. */
  onConfirm(form: FormData): Promise<unknown>;
  onClose(): void;
  children: ComponentChildren;
}

/** A modal form. The browser keeps the focus inside it. Escape closes it, but asks first if something was entered. */
export function Dialog({ title, confirm, isDangerous, onConfirm, onClose, children }: DialogProps) {
  const words = say();
  const dialog = useRef<HTMLDialogElement>(null);
  const footer = useRef<HTMLElement>(null);
  const heading = useId();
  const { isBusy, problem, perform } = useAction();
  // The second click of a double click must not land on a button that was not there for the first.
  const { isSettled, check } = useSettled(dialog, dialog);
  const [state, setState] = useState<"untouched" | "filled" | "leaving">("untouched");
  useLayoutEffect(() => dialog.current?.showModal(), []);
  useLayoutEffect(() => {
    if (state === "leaving") footer.current?.querySelector("button")?.focus();
  }, [state]);
  const close = (): void => dialog.current?.close();

  function leave(event: Event): void {
    event.preventDefault();
    if (state === "untouched") close();
    else setState(state === "filled" ? "leaving" : "filled");
  }

  return (
    <dialog
      ref={dialog}
      aria-labelledby={heading}
      onClose={onClose}
      // A browser lets `cancel` be refused only once in a row, so the key is taken before it gets there.
      onKeyDown={(event) => event.key === "Escape" && !event.isComposing && leave(event)}
      onCancel={(event) => event.target === dialog.current && leave(event)}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          const form = new FormData(event.currentTarget);
          if (!isDangerous || check()) perform(() => onConfirm(form).then(close));
        }}
        onInput={() => setState("filled")}
        onKeyDown={submitOnControlEnter}
      >
        <h2 id={heading}>{title}</h2>
        {children}
        <ProblemNote problem={problem} />
        {state === "leaving" ? (
          <footer ref={footer} class="row">
            <span role="alert">{words.discardEntered}</span>
            <button key="back" type="button" onClick={() => setState("filled")}>
              {words.keepEditing}
            </button>
            <button type="button" class="danger" onClick={(event) => event.detail < 2 && close()}>
              {words.discard}
            </button>
          </footer>
        ) : (
          <footer class="row">
            <button key="back" type="button" onClick={leave}>
              {words.back}
            </button>
            <button
              type="submit"
              class={isDangerous ? "danger solid" : "primary"}
              aria-disabled={isBusy || (isDangerous && !isSettled)}
            >
              {confirm}
            </button>
          </footer>
        )}
      </form>
    </dialog>
  );
}

export function submitOnControlEnter(event: KeyboardEvent & { currentTarget: HTMLFormElement }): void {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  event.currentTarget.requestSubmit();
}
