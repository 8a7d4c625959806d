import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { say } from "../preferences.js";
import { useAction } from "../use-action.js";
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

/** A modal form. The browser keeps the focus inside it, and Escape closes it. */
export function Dialog({ title, confirm, isDangerous, onConfirm, onClose, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const { isBusy, problem, perform } = useAction();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = (): void => dialog.current?.close();
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          const form = new FormData(event.currentTarget);
          perform(() => onConfirm(form).then(close));
        }}
        onKeyDown={submitOnControlEnter}
      >
        <h2 id={heading}>{title}</h2>
        {children}
        <ProblemNote problem={problem} />
        <footer class="row">
          <button type="button" onClick={close}>
            {say().back}
          </button>
          <button type="submit" class={isDangerous ? "danger solid" : "primary"} aria-disabled={isBusy}>
            {confirm}
          </button>
        </footer>
      </form>
    </dialog>
  );
}

export function submitOnControlEnter(event: KeyboardEvent & { currentTarget: HTMLFormElement }): void {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  event.currentTarget.requestSubmit();
}
