import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Gate, Wait } from "../api.js";
import { draftOf } from "../drafts.js";
import { Icon, type IconName } from "../parts/icon.js";
import { ProblemNote } from "../parts/problem.js";
import { When } from "../parts/status.js";
import { say } from "../preferences.js";
import { runLink } from "../route.js";
import { useAction } from "../use-action.js";
import { useSettled } from "../use-settled.js";
import { Outcome } from "./outcome.js";

/** What has been typed on a card, by field. */
export type Typed = Record<string, string | string[]>;

export function waitOfDraft(name: string): { token: string; run: string } | undefined {
  const [, token, run] = /^wait (\S+) (.+)$/.exec(name) ?? [];
  return token && run ? { token, run } : undefined;
}

/** What a card gives to its controls. */
export interface Controls {
  /** For `aria-disabled` on whatever decides. */
  isHeld: boolean;
  /** Does nothing unless the card has been in its place long enough to be read. */
  guard(work: () => void): void;
  /** Sends a decision, under the same condition. What was typed is dropped once it has been accepted. */
  decide(send: () => Promise<unknown>): void;
  typed: Typed;
  setTyped(typed: Typed): void;
}

export interface CardProps {
  isOpen: boolean;
  linksToRun: boolean;
  onDismiss(): void;
}

interface Props extends CardProps {
  wait: Gate | Wait;
  title: string;
  icon: IconName;
  facts?: ComponentChildren;
  tools?: ComponentChildren;
  controls(controls: Controls): ComponentChildren;
  children: ComponentChildren;
}

/** The frame of anything that a person decides. Every decision passes through its `decide`. */
export function WaitCard(props: Props) {
  const words = say();
  const { wait, title, isOpen } = props;
  const [card, footer] = [useRef<HTMLElement>(null), useRef<HTMLElement>(null)];
  const { isSettled, check } = useSettled(card, footer);
  const { isBusy, problem, perform } = useAction();
  const [typed, keep] = draftOf<Typed>(`wait ${wait.token} ${wait.run}`);
  // The outcome takes at least the room that the controls had, so that nothing below moves up.
  const openHeight = useRef(0);
  useLayoutEffect(() => {
    if (isOpen) openHeight.current = footer.current?.offsetHeight ?? 0;
  });

  const guard: Controls["guard"] = (work) => check() && work();
  const controls: Controls = {
    isHeld: isBusy || !isSettled,
    guard,
    decide: (send) => guard(() => perform(() => send().then(() => keep(undefined)))),
    typed: typed ?? {},
    setTyped: (next) => keep(Object.keys(next).length > 0 ? next : undefined),
  };
  const unsent = !isOpen && !isBusy && typed;
  return (
    <article ref={card} class={isOpen ? "card gate" : "card gate closed"} aria-label={title}>
      <header>
        <span class="cue">
          <Icon name={props.icon} />
        </span>
        <div>
          <h2>{title}</h2>
          <p class="meta">
            {props.linksToRun && <a href={runLink(wait.run)}>{wait.run}</a>}
            <span>{wait.step}</span>
            {props.facts}
            {wait.expiresAt !== undefined && (
              <span class={isOpen ? undefined : "spent"}>
                {words.expires} <When time={wait.expiresAt} />
              </span>
            )}
          </p>
        </div>
        {props.tools}
      </header>
      <div class="body stack">{props.children}</div>
      <footer ref={footer} class="stack" style={{ minHeight: isOpen ? undefined : `${openHeight.current}px` }}>
        {isOpen ? (
          props.controls(controls)
        ) : (
          <div class="row outcome">
            <Outcome of={wait} />
            <button
              type="button"
              aria-disabled={!isSettled}
              onClick={() =>
                guard(() => {
                  keep(undefined);
                  props.onDismiss();
                })
              }
            >
              {unsent ? words.discardTyped : words.dismiss}
            </button>
          </div>
        )}
        {unsent && (
          <p class="feedback">
            <strong>{words.notSent}</strong> {Object.values(unsent).flat().join("\n")}
          </p>
        )}
        <ProblemNote problem={problem} />
      </footer>
    </article>
  );
}
